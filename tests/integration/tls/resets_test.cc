// A reset that arrives together with data, which libevent reports as data alone.

#include <csignal>

#include "tests/integration/tls/tls_fixture.h"

namespace waypost::test {
namespace {

using namespace std::literals;

struct ResetWithData : TlsTest {
  // No timeout can be what ends the connection.
  void start(const std::string& listener_keys) {
    gateway.start("[limits]\nhead_timeout = false\nidle_timeout = false\n" +
                  listener(listener_keys) + route_to("scripted"));
  }

  void expect_to_be_noticed(Connection client, const std::string& bytes) {
    ASSERT_TRUE(eventually([&] { return gateway.metric("waypost_connections_open") == 1; }));
    Process& process = gateway.process();
    process.freeze();
    client.send(bytes);
    client.reset();
    process.signal(SIGCONT);
    EXPECT_TRUE(eventually([&] { return gateway.metric("waypost_connections_open") == 0; }));
  }
};

TEST_F(ResetWithData, InAHandshakeClosesTheConnection) {
  start(kSite);
  expect_to_be_noticed(gateway.connect(), "\x16\3\1\2\0\1\0"s);
}

TEST_F(ResetWithData, BeforeARequestClosesTheConnection) {
  start("");
  expect_to_be_noticed(gateway.connect(), "\r\n");
}

TEST_F(ResetWithData, BetweenRequestsClosesTheConnection) {
  start("");
  auto [client, server, forwarded] = begin(request("GET", "/"));
  server.send(response(200));
  client.read_message();
  expect_to_be_noticed(std::move(client), "\r\n");
}

TEST_F(ResetWithData, ThatEndsAnAnsweredUploadClosesTheConnection) {
  start("");
  auto [client, server, forwarded] = begin(request("POST", "/", {"Content-Length: 4"}));
  server.send(response(401));
  client.read_message();
  expect_to_be_noticed(std::move(client), "body");
}

TEST_F(ResetWithData, ThatEndsASlowUploadCancelsIt) {
  start("");
  auto [client, server, forwarded] = begin(request("POST", "/", {"Content-Length: 4"}));
  // Past the look for a reset that follows the head.
  ASSERT_TRUE(client.silent_for(500ms));
  expect_to_be_noticed(std::move(client), "body");
  EXPECT_EQ(gateway.metric("waypost_requests_total", {{"code", "499"}}), 1);
}

TEST_F(ResetWithData, ThatNeedsNoReplyClosesAnHttp2Connection) {
  start("");
  Connection client = gateway.connect();
  client.send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"s);
  client.read(1);
  expect_to_be_noticed(std::move(client), "\0\0\4\x08\0\0\0\0\0\0\0\0\1"s);
}

TEST_F(ResetWithData, ThatIsAWholeRequestCancelsIt) {
  start("");
  expect_to_be_noticed(gateway.connect(), request("GET", "/"));
  EXPECT_EQ(gateway.metric("waypost_requests_total", {{"code", "499"}}), 1);
}

}  // namespace
}  // namespace waypost::test
