#include "tests/support/fixture.h"

namespace waypost::test {
namespace {

using HeadersPlugin = GatewayTest;

TEST_F(HeadersPlugin, SetsAddsAndRemovesFieldsBothWays) {
  gateway.start(R"(
    [plugin.edit]
    type = "headers"
    request = { set = { X-Set = "${param.id}" }, add = { X-Add = "new" }, remove = ["x-drop"] }
    response = { set = { X-Set = "${method}" }, add = { X-Add = "new" }, remove = ["x-drop"] }

    [[route]]
    path = "/:id"
    upstream = "scripted"
    plugins = ["edit"]
  )");
  const Lines fields = {"X-Set: old", "X-Set: older", "X-Add: old", "X-Drop: 1", "X-Drop: 2"};
  auto [client, server, forwarded] = begin(request("GET", "/7", fields));
  EXPECT_EQ(forwarded.headers["X-Set"], "7");
  EXPECT_EQ(forwarded.headers["X-Add"], "old, new");
  EXPECT_FALSE(forwarded.headers.has("X-Drop"));

  server.send(response(200, "", fields));
  const Message answer = client.read_message();
  EXPECT_EQ(answer.headers["X-Set"], "GET");
  EXPECT_EQ(answer.headers["X-Add"], "old, new");
  EXPECT_FALSE(answer.headers.has("X-Drop"));
}

TEST_F(HeadersPlugin, ChangesOnlyTheResponsesThatMeetItsConditions) {
  gateway.start(R"(
    [server]
    plugins = ["images", "own"]

    [plugin.images]
    type = "headers"
    response.add.X-Met = "images"
    response.when.status = ["2xx", 404]
    response.when.headers = { content-type = { regex = 'image/.*' }, cache-control = false }

    [plugin.own]
    type = "headers"
    response = { when = { proxied = false }, add = { X-Met = "own" } }

    [[route]]
    path = "/"
    upstream = "scripted"
    intercept_errors = [503]
  )");
  for (const auto& [status, type, other, met] : {std::tuple{201, "image/png", "X-A", "images"},
                                                 {404, "image/png", "X-A", "images"},
                                                 {403, "image/png", "X-A", ""},
                                                 {200, "text/html", "X-A", ""},
                                                 {200, "image/png", "Cache-Control", ""},
                                                 {503, "image/png", "X-A", "own"}}) {
    auto [client, server, forwarded] = begin(request("GET", "/"));
    server.send(response(
        status, "",
        {std::string("Content-Type: ") + type, other + std::string(": a"), "Connection: close"}));
    EXPECT_EQ(client.read_message().headers["X-Met"], met) << status << type << other;
  }
  EXPECT_EQ(get("/none").headers["X-Met"], "own");
}

TEST_F(HeadersPlugin, OmitsEmptyValuesAndCompletesCookies) {
  start_proxy_to("scripted", R"(
    [server]
    plugins = ["edit"]

    [plugin.edit]
    type = "headers"
    request = { omit_empty = true, set = { X-A = "${query.a}", X-B = "${query.b}" } }
    cookies = { secure = true, http_only = true, same_site = "lax" }
  )");
  auto [client, server, forwarded] = begin(request("GET", "/?a=1", {"X-B: forged"}));
  EXPECT_EQ(forwarded.headers["X-A"], "1");
  EXPECT_FALSE(forwarded.headers.has("X-B"));
  server.send(response(200, "",
                       {"Set-Cookie: secure=httponly; Path=/secure;",
                        "Set-Cookie: b=;SECURE ; samesite = None; Expires=Thu, 01 Jan 1970"}));
  EXPECT_THAT(client.read_message().headers.all("Set-Cookie"),
              ElementsAre("secure=httponly; Path=/secure; Secure; HttpOnly; SameSite=Lax",
                          "b=;SECURE ; samesite = None; Expires=Thu, 01 Jan 1970; HttpOnly"));
}

constexpr const char* kTwoPlugins = R"(
  [server]
  plugins = ["outer"]

  [plugin.outer]
  type = "headers"
  request = { add = { X-Trail = "outer" } }
  response = { add = { X-Trail = "outer" } }

  [plugin.inner]
  type = "headers"
  request = { add = { X-Trail = "inner" } }
  response = { add = { X-Trail = "inner" } }

  [[route]]
  path = "/proxied"
  upstream = "echo"
  plugins = ["inner"]

  [[route]]
  path = "/inline"
  respond = { body = "inline" }
  plugins = ["inner"]

  [[route]]
  path = "/down"
  upstream = "refused"
  plugins = ["inner"]
)";

TEST_F(HeadersPlugin, RunsInOrderForTheRequestAndInReverseForTheResponse) {
  gateway.start(kTwoPlugins);
  EXPECT_EQ(get("/proxied").headers["X-Trail"], "inner, outer");
  EXPECT_EQ(echo.last_request().headers["X-Trail"], "outer, inner");
}

TEST_F(HeadersPlugin, RunsOnTheGatewaysOwnAnswers) {
  gateway.start(kTwoPlugins);
  EXPECT_EQ(get("/inline").headers["X-Trail"], "inner, outer");
  EXPECT_EQ(get("/down").headers["X-Trail"], "inner, outer");
  EXPECT_EQ(get("/missing").headers["X-Trail"], "outer");
}

TEST_F(HeadersPlugin, AControlCharacterForAFieldIs400) {
  start_proxy_to("echo", R"(
    [server]
    plugins = ["copy"]

    [plugin.copy]
    type = "headers"
    request = { set = { X-Note = "${query.note}" } }
  )");
  EXPECT_THAT(get("/?note=a%0D%0AX-Other:1"), is_problem(400));
  EXPECT_EQ(echo.requests(), 0);
}

TEST_F(GatewayTest, AHeadersPluginRemovesARequestFieldInEitherSpelling) {
  start_proxy_to("echo",
                 "[server]\nplugins = 'drop'\n[plugin.drop]\ntype = 'headers'\nrequest = { remove "
                 "= 'X_User' }");
  EXPECT_EQ(get("/", {"X-User: a", "x_user: b"}).status, 200);
  EXPECT_THAT(echo.last_request().head, Not(AnyOf(HasSubstr("X-User"), HasSubstr("x_user"))));
}

}  // namespace
}  // namespace waypost::test
