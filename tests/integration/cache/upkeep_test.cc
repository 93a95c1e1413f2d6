// How answers leave a cache: by writes, purges, reloads and eviction.

#include <nlohmann/json.hpp>

#include "tests/integration/cache/fixture.h"
#include "tests/support/eventually.h"

namespace waypost::test {
namespace {

using CacheUpkeep = CacheTest;

TEST_F(CacheUpkeep, AWriteOnAnyRouteOutdatesEveryVariantOfItsUrlAndOfItsLocation) {
  gateway.start(table("origin", "",
                      "[[route]]\nprefix = \"/\"\nmethods = [\"POST\"]\nupstream = \"origin\""));
  origin.answer_with_fields({kFresh[0], "Vary: X-A"});
  for (const char* target : {"/a/1", "/a/2", "/a/3", "/a/4"}) get(target);
  get("/a/1", {"X-A: 1"});
  origin.answer_with_fields({}, 409);
  ask("POST", "/a/1");
  EXPECT_EQ(gateway.metric("waypost_cache_entries"), 5);
  origin.answer_with_fields({"Location: http://other.test/a/3", "Content-Location: ../a/2"}, 201);
  ask("POST", "/a/1");
  EXPECT_EQ(gateway.metric("waypost_cache_entries"), 2);
  EXPECT_EQ(get("/a/3").body, "3");
  EXPECT_EQ(gateway.metric("waypost_cache_purged_total"), 3);
}

TEST_F(CacheUpkeep, APurgeTakesAUrlAPrefixOrATag) {
  start();
  origin.answer_with([](const Message& asked, size_t) {
    return response(200, "",
                    {kFresh[0], asked.target == "/t1" ? "Surrogate-Key: red  blue"
                                                      : "Cache-Tag: x, " + asked.target});
  });
  for (const char* target : {"/a?x=1&y=2", "/a", "/items/1", "/items/2", "/t1", "/t2", "/%70"})
    get(target);
  for (const char* target : {"/items/1", "/p"}) get(target, {"Host: other.test"});
  const auto purged = [this](const std::string& query) {
    return nlohmann::json::parse(purge(query)).at("purged");
  };
  EXPECT_EQ(purged("url=http://GATEWAY.test/a?x=1%26y=2"), 1);
  EXPECT_EQ(purged("prefix=https://gateway.test/items/"), 2);
  EXPECT_EQ(purged("prefix=/items"), 1);
  EXPECT_EQ(purged("url=/p"), 2);
  EXPECT_EQ(purged("tag=re"), 0);
  EXPECT_EQ(purged("tag=blue"), 1);
  EXPECT_EQ(purged("tag=/t2"), 1);
  EXPECT_EQ(gateway.metric("waypost_cache_entries"), 1);

  for (const std::string query : {"", "url=", "url=a", "url=/a&tag=b", "urls=/a", "url=/a?x=1&y=2"})
    EXPECT_THAT(gateway.admin("POST", "/cache/purge?" + query), is_problem(400)) << query;
  EXPECT_EQ(gateway.admin("GET", "/cache/purge?prefix=/").status, 405);
  EXPECT_EQ(gateway.admin("POST", "/cache/purge?prefix=/", {"Origin: http://evil.test"}).status,
            403);
}

TEST_F(CacheUpkeep, EntriesOutlastAReloadUnlessItCouldChangeThem) {
  start();
  get("/");
  const auto after = [this](const std::string& text) {
    const Message reloaded = gateway.reload(text);
    EXPECT_EQ(reloaded.status, 200) << reloaded.body;
    return get("/").body;
  };
  EXPECT_EQ(
      after(table("origin", "max_object = 100", "[[route]]\npath = \"/new\"\nupstream = \"echo\"")),
      "1");
  EXPECT_EQ(after(table("origin", "",
                        "[plugin.l]\ntype = \"rate_limit\"\nlimit = 100\nper = \"1s\"", "\"l\"")),
            "1");
  EXPECT_EQ(after(table("origin", "", "[upstream.origin]\nservers = [\"@origin@\", \"@echo@\"]")),
            "1");
  EXPECT_EQ(
      after(table("origin", "", "[plugin.h]\ntype = \"headers\"\nrequest.set.x = \"1\"", "\"h\"")),
      "2");
  EXPECT_EQ(after(table("origin", "", "[upstream.origin]\nservers = \"@echo@\"")), "");
  EXPECT_EQ(after(table("origin", "size = \"1MiB\"")), "3");
  EXPECT_TRUE(eventually([&] { return gateway.metric("waypost_cache_entries") == 1; }));
  EXPECT_EQ(gateway.metric("waypost_cache_size_bytes"), 1 << 20);
}

TEST_F(CacheUpkeep, StalledReadersCannotPushItPastItsSizeNorGetAnothersBytes) {
  constexpr size_t kSize = size_t{4} << 20U;
  constexpr size_t kBody = size_t{1} << 20U;
  start("size = \"4MiB\"");
  const auto body_of = [](const std::string& target) { return std::string(kBody, target.back()); };
  origin.answer_with(
      [&](const Message& asked, size_t) { return response(200, body_of(asked.target), kFresh); });
  std::map<std::string, Connection> stalled;
  for (char name = 'a'; name <= 'p'; ++name) {
    const std::string target = {'/', name};
    EXPECT_TRUE(get(target).body == body_of(target));
    stalled.emplace(target, send_get(target));
    EXPECT_LE(gateway.metric("waypost_cache_bytes"), kSize);
    if (name % 3 == 0) purge("prefix=/");
  }
  for (auto& [target, client] : stalled)
    EXPECT_TRUE(client.read_message().body == body_of(target)) << target;
  purge("prefix=/");
  EXPECT_TRUE(eventually([&] { return gateway.metric("waypost_cache_bytes") == 0; }));
}

TEST_F(CacheUpkeep, ItGivesMemoryBackBeforeTheGatewayRunsShort) {
  gateway.start(table("origin", "", "limits.memory = \"64MiB\"\nlog.access = \"off\""));
  if (gateway.process().has_sanitizer()) GTEST_SKIP() << "a sanitizer's own memory would count";
  origin.answer_with([](const Message&, size_t) {
    return response(200, std::string(size_t{1} << 20U, 'x'), kFresh);
  });
  for (int i = 0; gateway.metric("waypost_cache_evictions_total") == 0; ++i) {
    ASSERT_LT(i, 200);
    get('/' + std::to_string(i));
  }
  EXPECT_TRUE(eventually([&] { return is_stored("/again") && get("/again").status == 200; }));
}

TEST_F(CacheUpkeep, TheStatusHasItsFigures) {
  start();
  for (int i = 0; i < 3; ++i) get("/");
  ASSERT_TRUE(eventually([&] { return count_of("hit") == 2; }));
  const auto cache = nlohmann::json::parse(gateway.admin("GET", "/status").body).at("caches").at(0);
  EXPECT_EQ(cache.at("name"), "store");
  EXPECT_EQ(cache.at("entries"), 1);
  EXPECT_EQ(cache.at("requests").at("miss"), 1);
  EXPECT_EQ(cache.at("bytes"), gateway.metric("waypost_cache_bytes"));
}

}  // namespace
}  // namespace waypost::test
