#include "waypost/cache/store/store.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace waypost::cache {
namespace {

constexpr size_t kMiB = size_t{1} << 20U;

TEST(CachePool, NeverGivesOutAByteTwiceAndIsWholeAgainAtTheEnd) {
  std::atomic<int64_t> used = 0;
  Pool pool(kMiB, used);
  std::mt19937 random(1);
  std::vector<std::pair<Pool::Extent, char>> held;
  for (int step = 0; step < 20'000 || !held.empty(); ++step) {
    if (step < 20'000 && random() % 5 < 3) {
      const size_t size = 1 + random() % (size_t{1} << (random() % 16));
      const size_t unit = random() % 8 == 0 ? page_size() : Pool::kGrain;
      const Pool::Extent extent =
          step % 7 == 0 ? pool.take_between(1, size) : pool.take(size, unit);
      if (step % 7 != 0) {
        ASSERT_TRUE(extent.empty() || extent.size() >= size);
        ASSERT_EQ(reinterpret_cast<uintptr_t>(extent.data()) % unit, 0);
      }
      std::ranges::fill(extent, static_cast<char>(step));
      held.emplace_back(extent, static_cast<char>(step));
    } else if (!held.empty()) {
      std::swap(held[random() % held.size()], held.back());
      const auto [extent, mark] = held.back();
      held.pop_back();
      ASSERT_EQ(std::string_view(extent.data(), extent.size()).find_first_not_of(mark),
                std::string::npos);
      pool.give_back(extent);
    }
    if (step % 1000 == 0) pool.drop_free_pages();
  }
  EXPECT_EQ(used, 0);
  EXPECT_EQ(pool.take(pool.size()).size(), pool.size());
}

struct CacheStore : testing::Test {
  static Key key_of(std::string_view url) { return {url, url.size(), hash_of(url)}; }

  bool put(const std::string& url, std::string_view body) {
    Entry::Content content{.key = key_of(url), .facts = {.terms = {.has_validator = true}}};
    {
      Store::Intake intake(store, body.size(), kMiB);
      intake.append(body);
      if (!intake.body() || !body.empty()) return false;
      content.body = intake.body();
      content.body->shrink();
    }
    return store.put(content);
  }

  static std::string text_of(const Body& body) {
    std::string text;
    for (Body::Reader reader; text.size() < body.size();)
      text += reader.read(body, text.size(), body.size());
    return text;
  }

  telemetry::CacheStats stats{1};
  Store store{4 * kMiB, stats};
};

TEST_F(CacheStore, AMillionColdUrlsLeaveTheHotOnesAlone) {
  const std::string body(1000, 'x');
  constexpr int kHot = 2000;
  for (int i = 0; i < kHot; ++i) {
    ASSERT_TRUE(put("/hot/" + std::to_string(i), body));
    store.find(key_of("/hot/" + std::to_string(i)));
  }
  for (int i = 0; i < 1'000'000; ++i) ASSERT_TRUE(put("/cold/" + std::to_string(i), body));
  for (int i = 0; i < kHot; ++i) ASSERT_TRUE(store.find(key_of("/hot/" + std::to_string(i)))) << i;
  EXPECT_GT(stats.evictions, 990'000);
}

TEST_F(CacheStore, ANewHotSetTakesThePlaceOfAnOldOne) {
  const std::string body(10'000, 'x');
  for (const std::string set : {"/old/", "/new/"}) {
    int hits = 0;
    for (int pass = 0; pass < 6; ++pass) {
      hits = 0;
      for (int i = 0; i < 300; ++i) {
        const std::string url = set + std::to_string(i);
        if (store.find(key_of(url))) {
          ++hits;
        } else {
          ASSERT_TRUE(put(url, body));
        }
      }
    }
    EXPECT_EQ(hits, 300) << set;
  }
}

TEST_F(CacheStore, LargeBodiesFitBetweenSmallOnesThatStay) {
  for (int i = 0; i < 3000; ++i) ASSERT_TRUE(put('/' + std::to_string(i), std::string(1000, 's')));
  store.purge_if([](const Entry& entry) { return entry.url().back() != '0'; });
  std::string large;
  for (int i = 0; large.size() < kMiB - 10; ++i) large += std::to_string(i);
  for (const char* url : {"/a", "/b", "/c"}) ASSERT_TRUE(put(url, large));
  EXPECT_TRUE(text_of(*store.find(key_of("/a"))->body) == large);
  EXPECT_EQ(stats.evictions, 0);
}

TEST_F(CacheStore, WhatIsBeingReadCountsUntilItsReaderLetsGo) {
  const std::string body(kMiB, 'x');
  std::vector<Shared<Entry>> readers;
  for (const char* url : {"/a", "/b", "/c"}) {
    ASSERT_TRUE(put(url, body));
    readers.push_back(store.find(key_of(url)));
  }
  store.purge_url("/a");
  EXPECT_FALSE(put("/d", body));
  EXPECT_TRUE(text_of(*readers.front()->body) == body);
  readers.clear();
  EXPECT_TRUE(put("/d", body));
}

TEST_F(CacheStore, ThreadsThatFillReadAndPurgeSeeOnlyWholeBodiesOfTheRightKey) {
  const auto work = [this](unsigned seed) {
    std::mt19937 random(seed);
    for (int i = 0; i < 3000; ++i) {
      const size_t number = random() % 200;
      const std::string url = '/' + std::to_string(number);
      const std::string body(number * number * 3, static_cast<char>(number));
      if (const Shared<Entry> entry = store.find(key_of(url))) {
        ASSERT_TRUE(text_of(*entry->body) == body);
      } else {
        put(url, body);
      }
      if (i % 50 == 0) store.purge_url(url);
    }
  };
  {
    const std::jthread first(work, 1);
    const std::jthread second(work, 2);
    work(3);
  }
  store.shed(1);
  EXPECT_EQ(stats.bytes, 0);
  EXPECT_EQ(stats.entries, 0);
}

}  // namespace
}  // namespace waypost::cache
