// Nobody gets someone else's answer.

#include <future>
#include <random>

#include "tests/integration/cache/fixture.h"

namespace waypost::test {
namespace {

using CachePrivacy = CacheTest;

const std::string kKeys = R"(
  [plugin.keys]
  type = "api_key"
  keys = { ann = "key-of-ann", bob = "key-of-bob" })";
const Lines kAnn = {"X-Api-Key: key-of-ann"};
const Lines kBob = {"X-Api-Key: key-of-bob"};

TEST_F(CachePrivacy, PluginsThatAreListedAfterTheCacheRunOnAHit) {
  gateway.start(table("origin", "", kKeys + R"(
    [plugin.stamp]
    type = "headers"
    response.set = { x-for = "${consumer}" })",
                      R"("keys", "stamp")"));
  origin.answer_with_fields({"Cache-Control: public, max-age=60", "X-Request-Id: first"});
  EXPECT_EQ(get("/", kAnn).body, "1");
  EXPECT_EQ(get("/").status, 401);
  const Message hit = get("/", {kBob[0], "X-Request-Id: second"});
  EXPECT_EQ(hit.body, "1");
  EXPECT_EQ(hit.headers["x-for"], "bob");
  EXPECT_EQ(hit.headers["X-Request-Id"], "second");
}

TEST_F(CachePrivacy, AnIdentifiedCallersAnswerIsStoredOnlyUnderAKeyThatHoldsTheConsumer) {
  gateway.start(table("origin", "", kKeys, R"("keys")"));
  EXPECT_FALSE(is_stored("/", kAnn));
  EXPECT_THAT(get("/", kAnn).headers["Cache-Status"], HasSubstr("detail=credentials"));

  const Message reloaded =
      gateway.reload(table("origin", R"(key = "${consumer}")", kKeys, R"("keys")"));
  EXPECT_THAT(reloaded.body, Not(HasSubstr("warning")));
  EXPECT_TRUE(is_stored("/", kAnn));
  EXPECT_NE(get("/", kAnn).body, get("/", kBob).body);
  EXPECT_NE(get("/", {kAnn[0], "Authorization: Bearer x"}).body,
            get("/", {kAnn[0], "Authorization: Bearer y"}).body);
}

TEST_F(CachePrivacy, CredentialsCountThoughNoConsumerIsNamedOrAPluginRemovesThem) {
  gateway.start(table("origin", R"(key = "${consumer}")", R"(
    [plugin.strip]
    type = "headers"
    request.remove = ["Authorization"]
    [plugin.session]
    type = "forward_auth"
    upstream = "echo"
    if = { prefix = "/guarded" })",
                      R"("strip", "session")"));
  EXPECT_FALSE(is_stored("/a", {"Authorization: Bearer x"}));
  EXPECT_FALSE(is_stored("/guarded"));
  EXPECT_TRUE(is_stored("/a"));
  EXPECT_NE(get("/a", {"Authorization: Bearer x"}).body, get("/a").body);
}

TEST_F(CachePrivacy, DefaultTtlKeepsRequestsWithCookiesApartUnlessTheKeyHasThemAll) {
  start("default_ttl = \"1m\"");
  EXPECT_TRUE(is_stored("/stated", {"Cookie: a=1"}));
  origin.answer_with_fields({});
  EXPECT_FALSE(is_stored("/", {"Cookie: session=ann"}));
  EXPECT_TRUE(is_stored("/"));
  EXPECT_NE(get("/", {"Cookie: session=ann"}).body, get("/").body);
  gateway.reload(table("origin", "default_ttl = \"1m\"\nkey = \"${cookie.session}\""));
  EXPECT_TRUE(is_stored("/", {"Cookie: session=ann"}));
  EXPECT_FALSE(is_stored("/", {"Cookie: session=ann; other=1"}));
  EXPECT_NE(get("/", {"Cookie: session=ann; session=bob"}).body,
            get("/", {"Cookie: session=ann"}).body);
}

TEST_F(CachePrivacy, TheValuesOfAKeyDoNotRunTogetherAndMayBeWithheldFields) {
  gateway.start(
      table("origin", R"(key = "${header.a}${header.b}${header.x-api-key}")", kKeys, R"("keys")"));
  origin.answer_with_fields({"Cache-Control: public, max-age=60"});
  EXPECT_NE(get("/", {kAnn[0], "a: xy", "b: z"}).body, get("/", {kAnn[0], "a: x", "b: yz"}).body);
  EXPECT_NE(get("/", kAnn).body, get("/", kBob).body);
  for (const char* more : {"X_Api_Key: x", "b: 2"})
    EXPECT_NE(get("/", {kAnn[0], "b: 1", more}).body, get("/", {kAnn[0], "b: 1"}).body) << more;
}

TEST_F(CachePrivacy, OneConsumersRequestsStayApartIfTheUpstreamIsToldOtherThingsOfThem) {
  gateway.start(table("origin", R"(key = "${consumer}")", kKeys + R"(
    [plugin.tell]
    type = "headers"
    request.set = { x-user = "${consumer}@${header.x-tenant}" })",
                      R"("keys", "tell")"));
  EXPECT_TRUE(is_stored("/", {kAnn[0], "X-Tenant: a"}));
  EXPECT_EQ(get("/", {kAnn[0], "X-Tenant: b"}).body, "2");
}

TEST_F(CachePrivacy, AGetWithABodyNeitherReadsNorFillsTheCache) {
  start();
  EXPECT_EQ(ask("GET", "/", {}, "x=evil").headers["Cache-Status"],
            "waypost; fwd=bypass; detail=request_body");
  EXPECT_EQ(origin.last_request().body, "x=evil");
  EXPECT_EQ(get("/").body, "2");
  EXPECT_EQ(ask("GET", "/", {}, "x=evil").body, "3");
}

TEST_F(CachePrivacy, ClientsBehindATrustedProxyShareAnswers) {
  gateway.start(table("origin", "", "[server]\ntrusted_proxies = \"127.0.0.1\""));
  get("/", {"X-Forwarded-For: 192.0.2.1", "Forwarded: for=192.0.2.1;proto=https"});
  EXPECT_EQ(
      get("/", {"X-Forwarded-For: 192.0.2.2", "Forwarded: for=\"[2001:db8::1]\";proto=https"}).body,
      "1");
}

// The model: an answer is a function of the request as the upstream gets it, and of how often the
// cache has been purged. Whatever comes through the cache must be what that function gives.
class CacheModel : public CacheTest, public testing::WithParamInterface<unsigned> {
 protected:
  static constexpr std::array kKinds = {"shared", "vary",  "coded", "private",
                                        "cookie", "stale", "cors"};

  static std::string reflect(const Message& asked, const std::string& upstream) {
    std::string text = upstream + ' ' + asked.target + ' ' + asked.body;
    Lines read = {"Host",
                  "X-Forwarded-Host",
                  "X-Forwarded-Proto",
                  "X-Forwarded-Port",
                  "X_Forwarded_Host",
                  "X-Original-URL",
                  "X-HTTP-Method-Override",
                  "Forwarded",
                  "Authorization",
                  "X-User",
                  "X-Version"};
    const auto is = [&asked](const char* kind) {
      return asked.target.find(kind) != std::string::npos;
    };
    if (is("vary")) read.insert(read.end(), {"X-Tenant", "X_Tenant"});
    if (is("coded")) read.emplace_back("Accept-Encoding");
    if (is("cors")) read.emplace_back("Origin");
    if (is("private") || is("cookie")) read.emplace_back("Cookie");
    for (const std::string& name : read)
      text += '|' + (asked.headers.has(name) ? '=' + asked.headers[name] : "");
    return text;
  }

  std::string answer(const Message& asked, const std::string& upstream) {
    const std::string path = asked.target.substr(0, asked.target.find('?'));
    const std::lock_guard lock(mutex_);

    const std::string body = reflect(asked, upstream) + '#' + std::to_string(generation_);
    Lines fields = {path.ends_with("private") ? "Cache-Control: private" : kFresh[0]};
    if (path.ends_with("vary")) fields.emplace_back("Vary: X-Tenant");
    if (path.ends_with("coded")) fields.emplace_back("Content-Encoding: whatever");
    if (path.ends_with("cors")) fields.emplace_back("Access-Control-Allow-Origin: null");
    if (path.ends_with("cookie")) fields.emplace_back("Set-Cookie: a=1");
    if (!path.ends_with("stale")) return response(200, body, fields);
    const std::string tag = '"' + std::to_string(std::hash<std::string>()(body)) + '"';
    const bool is_same = asked.headers["If-None-Match"] == tag;
    return response(is_same ? 304 : 200, is_same ? "" : body,
                    {"Cache-Control: no-cache", "ETag: " + tag});
  }

  std::mutex mutex_;
  unsigned generation_ = 0;
};

std::string model_table() {
  return R"(
    [server]
    workers = 2
    trusted_proxies = "127.0.0.1"
    [log]
    access = "off"
    [plugin.shared]
    type = "cache"
    size = "128KiB"
    [plugin.personal]
    type = "cache"
    key = "${consumer}"
    [plugin.tell]
    type = "headers"
    request.set = { x-user = "${consumer}", x-version = "${version}" }
    [[group]]
    split = [{ upstream = "origin", weight = 1 }, { upstream = "canary", weight = 1 }]
    split_on = "${header.x-side}"
    [[group.route]]
    prefix = "/open"
    version = "1.0.0"
    plugins = [@shared@"tell"]
    [[group.route]]
    prefix = "/open"
    version = "2.0.0"
    plugins = [@shared@"tell"]
    [[group.route]]
    prefix = "/guarded"
    plugins = [@shared@"keys", "tell"]
    [[group.route]]
    prefix = "/mine"
    plugins = [@personal@"keys", "tell"])" +
         kKeys;
}

TEST_P(CacheModel, EveryAnswerIsTheOneThatAGatewayWithNoCacheGives) {
  Origin canary;
  origin.answer_with([this](const Message& asked, size_t) { return answer(asked, "stable"); });
  canary.answer_with([this](const Message& asked, size_t) { return answer(asked, "canary"); });
  Gateway plain;
  for (Gateway* each : {&gateway, &plain}) {
    each->add_upstream("origin", origin.address());
    each->add_upstream("canary", canary.address());
    for (const std::string name : {"shared", "personal"})
      each->define(name, each == &plain ? "" : '"' + name + "\", ");
    each->start(model_table());
  }

  const auto visit = [&](unsigned seed) {
    const std::vector<Lines> choices = {
        {"Host: b.test", "Host: a.test:81"},
        {"Accept-Version: 1"},
        {"X-Forwarded-Host: evil.test"},
        {"X_Forwarded_Host: evil.test", "X-Forwarded-Port: 1", "X-Forwarded-Proto: https",
         "X-Original-URL: /x", "X-HTTP-Method-Override: DELETE", "Forwarded: host=evil.test"},
        {"Authorization: Bearer x", "Authorization: Bearer y"},
        {"Cookie: s=1", "Cookie: s=2"},
        {"X-Tenant: a", "X-Tenant: b", "X-Tenant: ", "X_Tenant: a"},
        {"Accept-Encoding: br", "Accept-Encoding: gzip"},
        {"Origin: http://a.test"},
        {"Cache-Control: no-cache", "Cache-Control: no-store"}};
    std::mt19937 random(seed);
    const auto one_of = [&random](const auto& list) { return list[random() % list.size()]; };
    Connection cached = gateway.connect();
    Connection direct = plain.connect();
    for (int i = 0; i < 100; ++i) {
      const std::string target =
          one_of(Lines{"/open/", "/open/", "/guarded/", "/mine/"}) + one_of(kKinds);
      Lines fields = {one_of(Lines{kAnn[0], kBob[0]}),
                      one_of(Lines{"X-Side: 1", "X-Side: 2", "X-Side: 3", "X-Side: 4"})};
      for (const Lines& choice : choices) {
        if (random() % 8 == 0) fields.push_back(one_of(choice));
      }
      const std::string body = random() % 20 == 0 ? "fat" : "";
      const Message expected = direct.ask("GET", target, fields, body);
      ASSERT_EQ(expected.status, 200) << expected.body;
      ASSERT_EQ(cached.ask("GET", target, fields, body).body, expected.body)
          << testing::PrintToString(fields);
    }
  };
  for (unsigned round = 0; round < 3; ++round) {
    std::vector<std::future<void>> clients;
    clients.reserve(4);
    for (unsigned i = 0; i < 4; ++i)
      clients.push_back(std::async(std::launch::async, visit, GetParam() * 100 + round * 4 + i));
    for (auto& client : clients) client.get();
    const std::lock_guard lock(mutex_);
    ++generation_;
    purge("prefix=/");
  }
  EXPECT_GT(count_of("hit"), 100);
  EXPECT_GT(count_of("revalidated"), 0);
  plain.stop();
}

INSTANTIATE_TEST_SUITE_P(Seeds, CacheModel, testing::Values(1, 2, 3));

}  // namespace
}  // namespace waypost::test
