#include "tests/support/http2/fixture.h"

namespace waypost::test {
namespace {

using RouteOptions = Http2Test;

TEST_F(RouteOptions, TheNearestErrorPageServes) {
  gateway.start(R"(
    [errors]
    404 = { body = "table" }
    502 = { body = "table" }

    [[group]]
    hosts = "shop.test"
    prefix = "/shop"
    errors = { 404 = { body = "group" }, 405 = { body = "group" }, 502 = { body = "group" } }

    [[group.route]]
    path = "/own/:id"
    upstream = "refused"
    errors = { 502 = { body = "route ${param.id}" } }

    [[group.route]]
    path = "/plain"
    methods = "GET"
    upstream = "refused"

    [[route]]
    path = "/outside"
    upstream = "refused"
  )");
  for (const auto& [method, host, target, page] :
       {std::tuple{"GET", "shop.test", "/shop/own/7", "502 route 7"},
        {"GET", "shop.test", "/shop/plain", "502 group"},
        {"PUT", "shop.test", "/shop/plain", "405 group"},
        {"GET", "shop.test", "/shop/none", "404 group"},
        {"GET", "shop.test", "/shopping", "404 table"},
        {"GET", "other.test", "/shop/none", "404 table"},
        {"GET", "shop.test", "/outside", "502 table"}}) {
    const Message answer = ask(method, target, {std::string("Host: ") + host});
    EXPECT_EQ(std::to_string(answer.status) + ' ' + answer.body, page) << target;
  }
}

TEST_F(RouteOptions, OnlyTheListedErrorsOfAnUpstreamAreIntercepted) {
  gateway.start(R"(
    [[route]]
    prefix = "/"
    upstream = "scripted"
    intercept_errors = [401, 503]
    errors = { 503 = { body = "Back soon" }, 500 = { body = "unused" } }
  )");
  Http2Connection client = connect();
  const auto relayed = [&](int status, const std::string& field) {
    const uint32_t id = client.open(request_fields("GET", "/"));
    scripted.accept().answer(response(status, "trace", {field, "X-Inner: 1", "Connection: close"}));
    return client.read_message(id);
  };
  const Message page = relayed(503, "Retry-After: 9");
  EXPECT_EQ(page.status, 503);
  EXPECT_EQ(page.body, "Back soon");
  EXPECT_EQ(page.headers["Retry-After"], "9");
  EXPECT_FALSE(page.headers.has("X-Inner"));
  const Message challenge = relayed(401, "WWW-Authenticate: Bearer");
  EXPECT_THAT(challenge, is_problem(401));
  EXPECT_EQ(challenge.headers["WWW-Authenticate"], "Bearer");
  EXPECT_EQ(relayed(500, "Retry-After: 9").body, "trace");

  // The page waits for the end of neither body.
  auto [uploader, server, forwarded] = begin(request("POST", "/", {"Content-Length: 9"}) + "part");
  server.send("HTTP/1.1 503 Busy\r\nContent-Length: 9\r\n\r\npart");
  EXPECT_EQ(uploader.read_message().body, "Back soon");
}

TEST_F(RouteOptions, LogKeepsAllErrorsOrNothing) {
  gateway.start(R"(
    route = [
      { path = "/quiet", log = false, upstream = "refused" },
      { path = "/well", log = "errors", upstream = "echo" },
      { path = "/ill", log = "errors", respond = { status = 403 } },
      { path = "/last", respond = {} },
    ]
  )");
  Connection client = gateway.connect();
  for (const char* path : {"/quiet", "/well", "/ill", "/last"}) client.get(path);
  gateway.access_line("/last");
  EXPECT_THAT(lines_of(gateway.process().out()),
              ElementsAre(HasSubstr("/ill"), HasSubstr("/last")));
  EXPECT_EQ(gateway.metric("waypost_requests_total"), 4);
}

TEST_F(RouteOptions, TheRequestIdIsTrustedAndReturnedAsTheTableSays) {
  const std::string route = "[[route]]\npath = '/'\nupstream = 'echo'\n";
  gateway.start(route);
  EXPECT_FALSE(get("/", {"X-Request-Id: mine"}).headers.has("X-Request-Id"));
  EXPECT_EQ(echo.last_request().headers["X-Request-Id"], "mine");

  ASSERT_EQ(
      gateway.reload(route + "[server]\nrequest_id = { trust = false, respond = true }").status,
      200);
  const std::string id = get("/", {"X-Request-Id: mine"}).headers["X-Request-Id"];
  EXPECT_THAT(id, Not(AnyOf("", "mine")));
  EXPECT_EQ(echo.last_request().headers["X-Request-Id"], id);
  const Message miss = connect().get("/none");
  EXPECT_EQ(miss.headers["X-Request-Id"], json_member(miss.body, "request_id"));
}

}  // namespace
}  // namespace waypost::test
