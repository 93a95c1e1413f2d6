// What is stored, for how long, and what is served of it.

#include "tests/integration/cache/fixture.h"
#include "tests/support/eventually.h"
#include "tests/support/http2/connection.h"

namespace waypost::test {
namespace {

using testing::MatchesRegex;
using CacheFreshness = CacheTest;

// An answer that is stale as it arrives, and can be asked about.
const Lines kStale = {"Cache-Control: max-age=10", "Age: 20", "ETag: \"a\""};

TEST_F(CacheFreshness, ASecondRequestIsAHitWithAnAgeAndEachSaysSoInTheLog) {
  gateway.start(table("origin", "", "log.format = \"json\""));
  origin.answer_with_fields({"Cache-Control: max-age=600", "Age: 100", "X-Own: 1", "X-Own: 2"});
  EXPECT_EQ(get("/a").headers["Cache-Status"], "waypost; fwd=uri-miss; fwd-status=200; stored");
  EXPECT_THAT(gateway.access_line("/a"), HasSubstr(R"("cache":"miss","upstream":"origin")"));

  const Message hit = get("/a");
  EXPECT_EQ(hit.body, "1");
  EXPECT_THAT(hit.headers["Cache-Status"], MatchesRegex("waypost; hit; ttl=4[0-9][0-9]"));
  EXPECT_THAT(hit.headers["Age"], MatchesRegex("1[0-9][0-9]"));
  EXPECT_THAT(hit.headers.all("X-Own"), ElementsAre("1", "2"));
  EXPECT_TRUE(eventually(
      [&] { return gateway.process().out().find(R"("cache":"hit")") != std::string::npos; }));
  EXPECT_EQ(get("/a?x").body, "2");
  EXPECT_FALSE(get("/b").headers["Cache-Status"].empty());
}

TEST_F(CacheFreshness, WhatIsNotStoredIsPassedOnWithTheReason) {
  gateway.start(table("origin", "max_object = \"1KiB\"", "log.format = \"json\""));
  const std::vector<std::tuple<std::string, int, Lines>> cases = {
      {"no_freshness", 200, {"ETag: \"a\"", "Last-Modified: Sun, 06 Nov 1994 08:49:37 GMT"}},
      {"no_store", 200, {"Cache-Control: max-age=60", "Cache-Control: No-Store"}},
      {"no_store", 200, {"Cache-Control: max-age=60", "CDN-Cache-Control: no-store"}},
      {"private", 200, {"Cache-Control: max-age=60; private"}},
      {"private",
       200,
       {"Cache-Control: x=\", max-age=60, private", "Expires: Sun, 06 Nov 2094 08:49:37 GMT"}},
      {"private", 200, {"Cache-Control: private", "Surrogate-Control: max-age=60"}},
      {"set_cookie", 200, {"Cache-Control: public, max-age=60", "Set-Cookie: a=1"}},
      {"vary", 200, {"Cache-Control: max-age=60", "Vary: Accept, *"}},
      {"expired", 200, {"Cache-Control: max-age=60", "Age: 60"}},
      {"expired", 200, {"Cache-Control: max-age=60", "Date: Sun, 06 Nov 1994 08:49:37 GMT"}},
      {"expired", 200, {"Expires: 0"}},
      {"status", 400, kFresh},
      {"status", 429, kFresh},
      {"status", 500, {}},
  };
  for (size_t i = 0; i < cases.size(); ++i) {
    const auto& [reason, status, fields] = cases[i];
    const std::string path = '/' + std::to_string(i) + "/x";
    origin.answer_with_fields(fields, status);
    const Message answer = get(path);
    EXPECT_EQ(answer.status, status);
    EXPECT_THAT(answer.headers["Cache-Status"], testing::EndsWith("; detail=" + reason)) << i;
    EXPECT_THAT(gateway.access_line(path), HasSubstr(R"("cache_reason":")" + reason + '"'));
    EXPECT_FALSE(is_stored(path)) << i;
  }
  origin.answer_with(
      [](const Message&, size_t) { return response(200, std::string(1025, 'x'), kFresh); });
  EXPECT_THAT(get("/large").headers["Cache-Status"], HasSubstr("detail=too_large"));
  EXPECT_FALSE(is_stored("/large"));
}

TEST_F(CacheFreshness, DefaultTtlIsForAnswersThatSayNothing) {
  start("default_ttl = \"10m\"");
  origin.answer_with_fields({});
  EXPECT_TRUE(is_stored("/plain"));
  origin.answer_with_fields({}, 404);
  EXPECT_TRUE(is_stored("/missing"));
  origin.answer_with_fields({}, 503);
  EXPECT_FALSE(is_stored("/failing"));
  origin.answer_with_fields({"Cache-Control: max-age=0"});
  EXPECT_FALSE(is_stored("/said"));
  origin.answer_with_fields({"X-Accel-Expires: 0"});
  EXPECT_FALSE(is_stored("/declined"));
}

TEST_F(CacheFreshness, CdnCacheControlTakesThePlaceOfCacheControlUnlessItIsMalformed) {
  start();
  origin.answer_with_fields({"Cache-Control: no-store", "CDN-Cache-Control: max-age=60"});
  EXPECT_TRUE(is_stored("/a"));
  EXPECT_EQ(get("/a").headers["Cache-Control"], "no-store");
  origin.answer_with_fields({"Cache-Control: no-store", "CDN-Cache-Control: max-age=\"60\""});
  EXPECT_FALSE(is_stored("/b"));
}

TEST_F(CacheFreshness, AnAnswerGoesStaleWithTime) {
  start("default_ttl = \"200ms\"");
  origin.answer_with_fields({});
  EXPECT_EQ(get("/").body, "1");
  EXPECT_TRUE(eventually([&] { return get("/").body == "2"; }));
}

TEST_F(CacheFreshness, AStaleAnswerIsRevalidatedAndTakesTheNewFields) {
  start();
  origin.answer_with_fields(kStale);
  get("/");
  origin.answer_with_fields({"Cache-Control: max-age=600", "X-New: 1"}, 304);
  const Message renewed = get("/", {"If-None-Match: \"other\""});
  EXPECT_EQ(origin.last_request().headers["If-None-Match"], "\"a\"");
  EXPECT_EQ(renewed.status, 200);
  EXPECT_EQ(renewed.body, "1");
  EXPECT_EQ(renewed.headers["Cache-Status"], "waypost; fwd=stale; fwd-status=304; stored");
  EXPECT_EQ(get("/").headers["X-New"], "1");
  EXPECT_EQ(origin.requests(), 2);
}

TEST_F(CacheFreshness, A304WithAnotherTagRenewsNothing) {
  start();
  origin.answer_with_fields(kStale);
  get("/");
  origin.answer_with([](const Message& asked, size_t) {
    const bool is_conditional = asked.headers.has("If-None-Match");
    return response(is_conditional ? 304 : 200, is_conditional ? "" : "new",
                    {kFresh[0], "ETag: \"b\""});
  });
  EXPECT_EQ(get("/").body, "new");
  EXPECT_TRUE(is_stored("/"));
}

TEST_F(CacheFreshness, ACookieThatComesWithA304GoesToItsOwnClientAlone) {
  start();
  origin.answer_with_fields(kStale);
  get("/");
  origin.answer_with_fields({"Cache-Control: max-age=600", "Set-Cookie: session=ann"}, 304);
  const Message own = get("/");
  EXPECT_EQ(own.body, "1");
  EXPECT_EQ(own.headers["Set-Cookie"], "session=ann");
  origin.answer_with_fields(kFresh);
  EXPECT_FALSE(get("/").headers.has("Set-Cookie"));
}

TEST_F(CacheFreshness, ConditionsRangesAndHeadAreAnsweredFromTheStore) {
  start();
  origin.answer_with([](const Message&, size_t) {
    return response(200, "0123456789",
                    {kFresh[0], "ETag: \"a\"", "Content-Type: text/plain",
                     "Last-Modified: Sun, 06 Nov 1994 08:49:37 GMT"});
  });
  EXPECT_EQ(get("/", {"If-None-Match: \"a\""}).status, 304);
  EXPECT_FALSE(origin.last_request().headers.has("If-None-Match"));
  EXPECT_EQ(get("/", {"If-None-Match: W/\"a\""}).status, 304);
  EXPECT_EQ(get("/", {"If-None-Match: \"b\""}).body, "0123456789");
  EXPECT_EQ(get("/", {"If-Modified-Since: Sunday, 06-Nov-94 08:49:37 GMT"}).status, 304);
  EXPECT_EQ(get("/", {"If-Modified-Since: Sun Nov  6 08:49:37 1994"}).status, 304);
  EXPECT_EQ(get("/", {"If-Modified-Since: Sun, 06 Nov 1994 08:49:36 GMT"}).status, 200);

  const Message part = get("/", {"Range: bytes=2-4"});
  EXPECT_EQ(part.status, 206);
  EXPECT_EQ(part.body, "234");
  EXPECT_EQ(part.headers["Content-Range"], "bytes 2-4/10");
  EXPECT_EQ(get("/", {"Range: bytes=-2", "If-Range: \"a\""}).body, "89");
  EXPECT_EQ(get("/", {"Range: bytes=-2", "If-Range: \"b\""}).body, "0123456789");
  EXPECT_EQ(get("/", {"Range: bytes=10-"}).headers["Content-Range"], "bytes */10");

  Connection client = gateway.connect();
  client.send(request("HEAD", "/"));
  EXPECT_EQ(client.read_head().headers["Content-Length"], "10");
  EXPECT_EQ(client.get("/").body, "0123456789");
  EXPECT_EQ(origin.requests(), 1);
}

TEST_F(CacheFreshness, AConditionIsHonouredThoughTheAnswerProvesUnstorable) {
  start();
  origin.answer_with_fields({"Cache-Control: private", "ETag: \"a\""});
  Connection client = gateway.connect();
  EXPECT_EQ(client.get("/", {"If-None-Match: \"a\""}).status, 304);
  EXPECT_EQ(client.get("/", {"If-None-Match: \"b\""}).body, "2");
  EXPECT_EQ(origin.last_request().headers["If-None-Match"], "\"b\"") << "now that it is known";
}

TEST_F(CacheFreshness, ARangeThatMissesGoesOnAsItIsAndTheWholeIsFetchedIfItFits) {
  start("max_object = 10");
  origin.answer_with([](const Message& asked, size_t) {
    if (!asked.headers.has("Range")) return response(200, "0123456789", kFresh);
    return response(206, "01", {kFresh[0], "Content-Range: bytes 0-1" + asked.target});
  });
  EXPECT_EQ(get("/11", {"Range: bytes=0-1"}).body, "01");
  EXPECT_EQ(get("/10", {"Range: bytes=0-1"}).body, "01");
  EXPECT_EQ(get("/10", {"Range: bytes=8-"}).body, "89");
  EXPECT_EQ(get("/10").body, "0123456789");
  EXPECT_EQ(origin.requests(), 3);
}

TEST_F(CacheFreshness, StaleWhileRevalidateServesAtOnceAndAsksOnce) {
  gateway.start(table("scripted"));
  Dialogue first = begin(request("GET", "/"));
  first.server.send(
      response(200, "old", {"Cache-Control: s-maxage=10, stale-while-revalidate=600", "Age: 20"}));
  first.client.read_message();
  for (int i = 0; i < 3; ++i) {
    const Message stale = get("/");
    EXPECT_EQ(stale.body, "old");
    EXPECT_THAT(stale.headers["Cache-Status"], StartsWith("waypost; hit; ttl=-"));
  }
  first.server.answer(response(200, "new", kFresh));
  EXPECT_TRUE(eventually([&] { return get("/").body == "new"; }));
  EXPECT_FALSE(scripted.has_caller());
}

TEST_F(CacheFreshness, StaleIfErrorCoversErrorsAndFailuresOnlyWhereItIsAllowed) {
  gateway.start(table("origin", "stale_if_error = \"1h\"",
                      "[upstream.origin]\nservers = \"@origin@\"\neject = false"));
  for (const auto& [path, control] : std::map<std::string, std::string>{
           {"/own", "s-maxage=10, stale-if-error=600"},
           {"/default", "max-age=10"},
           {"/past", "max-age=10, stale-if-error=5"},
           {"/strict", "max-age=10, must-revalidate, stale-if-error=600"}}) {
    origin.answer_with_fields({"Cache-Control: " + control, "Age: 20", "ETag: \"a\""});
    get(path);
  }
  for (const bool is_broken : {false, true}) {
    origin.answer_with_fields(kFresh, 503);
    if (is_broken) origin.answer_with([](const Message&, size_t) { return "nonsense\r\n\r\n"; });
    EXPECT_EQ(get("/own").status, 200);
    EXPECT_THAT(get("/default").headers["Cache-Status"], HasSubstr("fwd=stale"));
    EXPECT_EQ(get("/default").status, 200);
    EXPECT_GE(get("/past").status, 502);
    EXPECT_GE(get("/strict").status, 502);
  }
  EXPECT_EQ(count_of("stale"), 6);
}

TEST_F(CacheFreshness, ARequestCanAskForFresherOrOnlyForWhatIsStored) {
  start();
  EXPECT_EQ(get("/", {"Cache-Control: only-if-cached"}).status, 504);
  EXPECT_EQ(get("/", {"Cache-Control: no-store"}).body, "1");
  EXPECT_EQ(get("/").body, "2");
  EXPECT_THAT(get("/", {"Cache-Control: no-cache"}).headers["Cache-Status"],
              HasSubstr("fwd=request"));
  EXPECT_EQ(get("/", {"Cache-Control: max-age=0"}).body, "4");
  EXPECT_EQ(get("/", {"Cache-Control: only-if-cached"}).body, "4");

  origin.answer_with_fields({}, 403);
  EXPECT_EQ(get("/", {"Cache-Control: no-cache"}).status, 403);
  EXPECT_EQ(get("/").body, "4") << "one client's refusal clears nothing";
}

TEST_F(CacheFreshness, LargeAndEmptyAnswersComeWholeOverBothProtocols) {
  start();
  std::string large;
  for (int i = 0; large.size() < 3'000'000; ++i) large += std::to_string(i);
  origin.answer_with([&](const Message& asked, size_t) {
    if (asked.target != "/chunked")
      return response(200, asked.target == "/empty" ? "" : large, kFresh);
    return "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n" + kFresh[0] + "\r\n\r\n" +
           chunk(large) + kLastChunk;
  });
  Http2Connection client(gateway.connect(), Http2Connection::Role::kClient);
  for (const std::string path : {"/sized", "/chunked", "/empty"}) {
    const std::string expected = path == "/empty" ? "" : large;
    EXPECT_TRUE(get(path).body == expected);
    EXPECT_TRUE(get(path).body == expected);
    EXPECT_TRUE(client.get(path).body == expected);
  }
  EXPECT_TRUE(get("/chunked", {"Range: bytes=1000001-2000000"}).body ==
              large.substr(1'000'001, 1'000'000));
  EXPECT_EQ(origin.requests(), 3);
}

TEST_F(CacheFreshness, BadSettingsAreNamed) {
  start();
  gateway.write_table(table("origin", "key = \"$http_x_tenant\""));
  EXPECT_THAT(run({waypost_binary(), "check", gateway.table_path()}).err,
              HasSubstr("has no variable"));
  EXPECT_THAT(gateway.reload(table("origin", "size = 100")).body, HasSubstr("\"size\""));
  EXPECT_THAT(gateway.reload(table("origin", "size = \"1MiB\"\nmax_object = \"2MiB\"")).body,
              HasSubstr(R"("max_object" cannot be more than)"));
}

}  // namespace
}  // namespace waypost::test
