// Requests that miss at the same time.

#include <future>

#include "tests/integration/cache/fixture.h"
#include "tests/support/eventually.h"
#include "tests/support/http2/connection.h"

namespace waypost::test {
namespace {

struct CacheCollapse : CacheTest {
  void start_scripted(const std::string& keys = "") {
    gateway.start(table("scripted", keys, "[server]\nworkers = 2"));
  }

  std::vector<Connection> crowd(size_t count, const Lines& fields = {}) const {
    const double before = gateway.metric("waypost_requests_in_flight");
    std::vector<Connection> clients;
    clients.reserve(count);
    for (size_t i = 0; i < count; ++i)
      clients.emplace_back(gateway.connect()).send(request("GET", "/", fields));
    EXPECT_TRUE(eventually([&] {
      return gateway.metric("waypost_requests_in_flight") == before + static_cast<double>(count);
    }));
    return clients;
  }

  static std::string head(const std::string& framing) {
    return "HTTP/1.1 200 OK\r\n" + kFresh[0] + "\r\n" + framing + "\r\n\r\n";
  }
};

TEST_F(CacheCollapse, ACrowdCausesOneRequestAndIsServedAsItStreamsInThoughTheFirstClientLeaves) {
  start_scripted();
  Dialogue first = begin(request("GET", "/"));
  std::vector<Connection> clients = crowd(400);
  first.client.reset();
  ASSERT_TRUE(eventually([&] { return gateway.metric("waypost_requests_in_flight") == 400; }));

  first.server.send(head("Content-Length: 10") + "01234");
  for (Connection& client : clients) {
    EXPECT_THAT(client.read_head().headers["Cache-Status"], HasSubstr("; collapsed"));
    EXPECT_EQ(client.read(5), "01234");
  }
  Connection late = send_get("/");
  first.server.send("56789");
  for (Connection& client : clients) EXPECT_EQ(client.read(5), "56789");
  EXPECT_EQ(late.read_message().body, "0123456789");
  EXPECT_THAT(get("/").headers["Cache-Status"], HasSubstr("; hit"));
  EXPECT_FALSE(scripted.has_caller());
}

TEST_F(CacheCollapse, AFillGoesOnWithNoClientAtAll) {
  start_scripted();
  Dialogue first = begin(request("GET", "/"));
  first.client.reset();
  ASSERT_TRUE(eventually([&] { return gateway.metric("waypost_requests_in_flight") == 0; }));
  first.server.send(response(200, "kept", kFresh));
  EXPECT_EQ(get("/").body, "kept");
}

TEST_F(CacheCollapse, AFillFromAnHttp2UpstreamOutlivesItsHttp2Client) {
  gateway.start(
      table("scripted", "", "[upstream.scripted]\nservers = \"@scripted@\"\nprotocol = \"http2\""));
  std::optional<Http2Connection> client(std::in_place, gateway.connect(),
                                        Http2Connection::Role::kClient);
  client->open(request_fields("GET", "/"));
  Http2Connection server(scripted.accept(), Http2Connection::Role::kServer);
  const uint32_t id = server.accept();
  client->wire().reset();
  ASSERT_TRUE(eventually([&] { return gateway.metric("waypost_requests_in_flight") == 0; }));
  server.send(headers_frames(id, {":status: 200", "cache-control: max-age=60"}, 0));
  server.send_data(id, std::string(200'000, 'x'), kEndStream);
  EXPECT_EQ(get("/").body.size(), 200'000);
}

TEST_F(CacheCollapse, IfItProvesUnstorableAllGoOnAtOnceAndLaterOnesDoNotWait) {
  start_scripted();
  Dialogue first = begin(request("GET", "/"));
  std::vector<Connection> clients = crowd(20);
  first.server.send("HTTP/1.1 200 OK\r\nSet-Cookie: first=1\r\nContent-Length: 5\r\n\r\nfir");
  std::vector<Connection> servers;
  servers.reserve(clients.size() + 2);
  while (servers.size() < clients.size()) servers.push_back(scripted.accept());
  for (Connection& later : crowd(2)) {
    servers.push_back(scripted.accept());
    clients.push_back(std::move(later));
  }
  for (Connection& server : servers)
    server.answer(response(200, "own", {"Cache-Control: private"}));
  for (Connection& client : clients) EXPECT_EQ(client.read_message().body, "own");
  first.server.send("st");
  EXPECT_EQ(first.client.read_message().body, "first");
}

TEST_F(CacheCollapse, EachVariantThatACrowdWantsIsFetchedOnce) {
  start_scripted();
  const Lines varying = {kFresh[0], "Vary: Accept-Language", "Connection: close"};
  Dialogue first = begin(request("GET", "/", {"Accept-Language: en"}));
  std::vector<Connection> english = crowd(5, {"Accept-Language: en"});
  std::vector<Connection> german = crowd(5, {"Accept-Language: de"});
  first.server.send(response(200, "hello", varying));
  EXPECT_EQ(scripted.accept().answer(response(200, "hallo", varying)).headers["Accept-Language"],
            "de");
  for (Connection& client : english) EXPECT_EQ(client.read_message().body, "hello");
  for (Connection& client : german) EXPECT_EQ(client.read_message().body, "hallo");
  EXPECT_FALSE(scripted.has_caller());
}

TEST_F(CacheCollapse, AnAnswerThatMustAlwaysBeValidatedIsNotShared) {
  start_scripted();
  Dialogue first = begin(request("GET", "/"));
  Connection second = send_get("/");
  first.server.send(
      response(200, "first", {"Cache-Control: no-cache", "ETag: \"a\"", "Connection: close"}));
  scripted.accept().answer(response(200, "second"));
  EXPECT_EQ(second.read_message().body, "second");
}

TEST_F(CacheCollapse, AnAnswerThatBreaksOffIsCutShortForAllAndNeverStored) {
  start_scripted();
  for (const std::string& start : {head("Content-Length: 10") + "01234",
                                   head("Transfer-Encoding: chunked") + chunk("01234")}) {
    Dialogue first = begin(request("GET", "/"));
    Connection second = send_get("/");
    first.server.send(start);
    Message heads[] = {first.client.read_head(), second.read_head()};
    first.server.close();
    EXPECT_THROW(first.client.read_body(heads[0]), ConnectionEnded);
    EXPECT_THROW(second.read_body(heads[1]), ConnectionEnded);
    ASSERT_TRUE(eventually([&] { return gateway.metric("waypost_requests_in_flight") == 0; }));
  }
  // With no framing, nothing tells a break from the end.
  Dialogue unframed = begin(request("GET", "/"));
  unframed.server.send(head("Connection: close") + "01234");
  unframed.server.close();
  EXPECT_THAT(unframed.client.read_message().headers["Cache-Status"], HasSubstr("detail=unframed"));
  EXPECT_EQ(gateway.metric("waypost_cache_entries"), 0);
}

TEST_F(CacheCollapse, AFailureThatOneRequestMayHaveCausedIsNotPassedToOthers) {
  gateway.start(
      table("scripted", "", "[upstream.scripted]\nservers = \"@scripted@\"\nretry = false"));
  Dialogue first = begin(request("GET", "/", {"X-Crash: 1"}));
  Connection second = send_get("/");
  first.server.reset();
  EXPECT_EQ(first.client.read_message().status, 502);
  scripted.accept().answer(response(200, "fine"));
  EXPECT_EQ(second.read_message().body, "fine");
}

TEST_F(CacheCollapse, AClientThatReadsNothingHoldsUpNoOther) {
  start_scripted("max_object = \"32MiB\"");
  const std::string body(size_t{24} << 20U, 'x');
  Dialogue first = begin(request("GET", "/"));
  Connection second = send_get("/");
  first.server.send(response(200, body, kFresh));
  EXPECT_TRUE(second.read_message().body == body);
  EXPECT_TRUE(first.client.read_message().body == body);
}

TEST_F(CacheCollapse, AnAnswerThatOutgrowsMaxObjectReachesEachWholeAtItsOwnPace) {
  start_scripted("size = \"1MiB\"\nmax_object = \"100KiB\"");
  std::string body;
  for (int i = 0; body.size() < 12'000'000; ++i) body += std::to_string(i);
  Dialogue first = begin(request("GET", "/"));
  std::vector<Connection> clients = crowd(3);
  Connection stalled = send_get("/");
  std::vector<std::future<std::string>> bodies;
  bodies.reserve(clients.size());
  for (Connection& client : clients)
    bodies.push_back(std::async([&client] { return client.read_message().body; }));
  auto leaving = std::async([&] {
    first.client.read(500'000);
    first.client.reset();
  });
  first.server.send(head("Transfer-Encoding: chunked") + chunk(body) + "0\r\nX-Sum: 1\r\n\r\n");
  for (auto& each : bodies) EXPECT_TRUE(each.get() == body);
  const Message late = stalled.read_message();
  EXPECT_TRUE(late.body == body);
  EXPECT_EQ(late.trailers["X-Sum"], "1");
  EXPECT_EQ(gateway.metric("waypost_cache_entries"), 0);
  EXPECT_TRUE(eventually([&] { return gateway.metric("waypost_cache_bytes") < 1024; }));
}

TEST_F(CacheCollapse, ARangeFarAheadIsServedThoughTheFillRunsOutOfRoom) {
  start_scripted("size = \"1MiB\"");
  const std::string half(480'000, 'x');
  Dialogue hog = begin(request("GET", "/hog"));
  hog.server.send(head("Content-Length: 480001") + half);
  hog.client.read(half.size());
  Dialogue first = begin(request("GET", "/"));
  first.server.send(head("Content-Length: 480003"));
  Connection ranged = send_get("/", {"Range: bytes=480000-"});
  EXPECT_EQ(ranged.read_head().status, 206);
  first.client.reset();
  first.server.send(half + "end");
  EXPECT_EQ(ranged.read(3), "end");
}

TEST_F(CacheCollapse, ARequestThatFollowsAPurgeByTagJoinsNoEarlierFetch) {
  start_scripted();
  Dialogue first = begin(request("GET", "/"));
  purge("tag=a");
  Dialogue second = begin(request("GET", "/"));
  first.server.send(response(200, "old", {kFresh[0], "Cache-Tag: a"}));
  second.server.send(response(200, "new", {kFresh[0], "Cache-Tag: a"}));
  EXPECT_EQ(second.client.read_message().body, "new");
  EXPECT_EQ(get("/").body, "new");
}

TEST_F(CacheCollapse, APurgeOrAWriteStopsAFillThatIsUnderWay) {
  start_scripted();
  const std::string start =
      head("Surrogate-Key: a b\r\nConnection: close\r\nContent-Length: 3") + "o";
  for (const std::string query : {"url=http://gateway.test/x", "prefix=/", "tag=b", ""}) {
    for (const bool has_head : {false, true}) {
      Dialogue fill = begin(request("GET", "/x"));
      if (has_head) {
        fill.server.send(start);
        fill.client.read_head();
      }
      if (query.empty()) {
        Dialogue write = begin(request("DELETE", "/x"));
        write.server.send(response(200, "", {"Connection: close"}));
        write.client.read_message();
      } else {
        EXPECT_EQ(purge(query), "{\"purged\": 0}\n");
      }
      fill.server.send((has_head ? "" : start) + "ld");
      if (!has_head) fill.client.read_head();
      EXPECT_EQ(fill.client.read(3), "old");
      ASSERT_EQ(gateway.metric("waypost_cache_entries"), 0) << query << has_head;
    }
  }
  Dialogue other = begin(request("GET", "/x"));
  purge("tag=c");
  other.server.send(start + "ld");
  other.client.read_message();
  EXPECT_EQ(gateway.metric("waypost_cache_entries"), 1);
}

TEST_F(CacheCollapse, AFillOutlivesTheTableAndTheCacheThatItBeganWith) {
  start_scripted();
  Dialogue first = begin(request("GET", "/"));
  Connection second = send_get("/");
  ASSERT_EQ(
      gateway
          .reload("[server]\nworkers = 2\n[[route]]\nprefix = \"/\"\nrespond = { body = \"new\" }")
          .status,
      200);
  first.client.reset();
  first.server.send(response(200, "old", kFresh));
  EXPECT_EQ(second.read_message().body, "old");
}

}  // namespace
}  // namespace waypost::test
