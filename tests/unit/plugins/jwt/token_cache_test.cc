#include "plugins/jwt/token_cache.h"

#include <gtest/gtest.h>

#include <string>

namespace waypost::plugins::jwt {
namespace {

constexpr uint64_t kCacheSeed = 1;

Identity identity_of(const std::string& subject) {
  return {.claims = std::make_shared<routing::Claims>(1, routing::Claim{"sub", subject})};
}

void use_twice(TokenCache& cache, const std::string& token, const std::string& subject = "") {
  cache.offer(token, identity_of(subject));
  cache.offer(token, identity_of(subject));
}

TEST(TokenCache, KeepsAWholeTokenFromItsSecondUseUntilItIsCleared) {
  TokenCache cache({}, kCacheSeed);
  cache.offer("a.b.c", identity_of("ann"));
  EXPECT_EQ(cache.find("a.b.c"), nullptr);
  cache.offer("a.b.c", identity_of("ann"));
  ASSERT_NE(cache.find("a.b.c"), nullptr);
  EXPECT_EQ(cache.find("a.b.c")->claims->front().text, "ann");
  for (const char* other : {"a.b.", "a.b.d", "a.b.cc", "a.x.c", ""})
    EXPECT_EQ(cache.find(other), nullptr) << other;
  cache.clear();
  EXPECT_EQ(cache.find("a.b.c"), nullptr);
}

TEST(TokenCache, TheLeastRecentlyUsedMakesWay) {
  TokenCache cache({.entries = 2}, kCacheSeed);
  use_twice(cache, "first");
  use_twice(cache, "second");
  ASSERT_NE(cache.find("first"), nullptr);
  use_twice(cache, "third");
  EXPECT_EQ(cache.find("second"), nullptr);
  EXPECT_NE(cache.find("first"), nullptr);
  EXPECT_NE(cache.find("third"), nullptr);
}

TEST(TokenCache, CountsTheBytesOfTokensAndOfClaims) {
  const std::string large(6000, 'x');
  TokenCache cache({.bytes = 10'000}, kCacheSeed);
  use_twice(cache, large);
  use_twice(cache, "small", large);
  EXPECT_EQ(cache.find(large), nullptr);
  use_twice(cache, large + large);
  EXPECT_EQ(cache.find(large + large), nullptr);
  EXPECT_NE(cache.find("small"), nullptr);
}

TEST(TokenCache, TokensThatAreUsedOnceDisplaceNoRegularOne) {
  TokenCache cache({.entries = 100}, kCacheSeed);
  use_twice(cache, "regular");
  for (int i = 0; i < 40'000; ++i) cache.offer(std::to_string(i), {});
  EXPECT_NE(cache.find("regular"), nullptr);
}

}  // namespace
}  // namespace waypost::plugins::jwt
