#include "tests/integration/plugins/auth_fixture.h"

namespace waypost::test {
namespace {

struct ForwardAuth : AuthTest {
  static std::string asking(const std::string& upstream, const std::string& more = "") {
    return table("type = 'forward_auth'\npath = '/verify?app=1'\ncopy_headers = ['X-User']\n" +
                 ("upstream = '" + upstream + "'\n") + more);
  }
};

TEST_F(ForwardAuth, DescribesTheRequestAndKeepsItsBody) {
  gateway.start(asking("scripted"));
  const std::string body = noise(30'000);
  auto [client, service, question] =
      begin(request("POST", "/x/../a?b=1",
                    {"Cookie: id=7", "X-Request-Id: r1", "X-Forwarded-Uri: /open",
                     "X-Original-URL: /open", "X-Forwarded-For: 192.0.2.1"},
                    body));
  EXPECT_EQ(question.method, "GET");
  EXPECT_EQ(question.target, "/verify?app=1");
  EXPECT_EQ(question.headers["Cookie"], "id=7");
  EXPECT_EQ(question.headers["X-Forwarded-Method"], "POST");
  EXPECT_EQ(question.headers["X-Forwarded-Proto"], "http");
  EXPECT_EQ(question.headers["X-Forwarded-Host"], "gateway.test");
  EXPECT_EQ(question.headers["X-Forwarded-Uri"], "/a?b=1");
  EXPECT_EQ(question.headers["X-Forwarded-For"], "127.0.0.1");
  EXPECT_EQ(question.headers["X-Request-Id"], "r1");
  for (const char* name : {"Content-Length", "Transfer-Encoding", "X-Original-URL"})
    EXPECT_FALSE(question.headers.has(name)) << name;

  service.send(response(200, "fine", {"X-User: u1", "x-user: u2", "X-Private: 1"}));
  EXPECT_EQ(client.read_message().body, body);
  EXPECT_EQ(echo.last_request().headers["X-User"], "u1, u2");
  EXPECT_FALSE(echo.last_request().headers.has("X-Private"));
}

TEST_F(ForwardAuth, SetsHeadersForTheServiceAlone) {
  gateway.start(
      asking("scripted", "headers = { X-Original-URI = '${uri}', X-Team = '${query.team}' }"));
  auto [client, service, question] =
      begin(request("GET", "/a?b=1", {"X-Original-URI: /open", "X_Team: ops"}));
  EXPECT_EQ(question.headers["X-Original-URI"], "/a?b=1");
  EXPECT_FALSE(question.headers.has("X-Team") || question.headers.has("X_Team"));
  service.send(response(200, ""));
  EXPECT_EQ(client.read_message().status, 200);
  EXPECT_EQ(echo.last_request().headers["X_Team"], "ops");
}

TEST_F(ForwardAuth, LeavesAnExpectationToTheUpstream) {
  gateway.start(asking("scripted"));
  auto [client, service, question] =
      begin(request("PUT", "/", {"Expect: 100-continue", "Content-Length: 4"}));
  EXPECT_FALSE(question.headers.has("Expect"));
  service.send(response(403, "no"));
  EXPECT_EQ(client.read_message().status, 403);
}

TEST_F(ForwardAuth, PassesAnyOtherAnswerToTheClient) {
  gateway.start(asking("scripted"));
  for (const int status : {302, 401, 403, 500, 999}) {
    auto [client, service, question] = begin(request("GET", "/"));
    service.send(response(status, "<p>no</p>",
                          {"Location: /login", "Set-Cookie: a=1", "Set-Cookie: b=2",
                           "Content-Type: text/html", "Connection: close"}));
    const Message answer = client.read_message();
    EXPECT_EQ(answer.status, status);
    EXPECT_EQ(answer.body, "<p>no</p>");
    EXPECT_EQ(answer.headers["Location"], "/login");
    EXPECT_EQ(answer.headers["Content-Type"], "text/html");
    EXPECT_THAT(answer.headers.all("Set-Cookie"), ElementsAre("a=1", "b=2"));
  }
  EXPECT_EQ(echo.requests(), 0);
}

TEST_F(ForwardAuth, FailsClosed) {
  gateway.start(asking("refused"));
  EXPECT_THAT(get("/"), is_problem(502));

  ASSERT_EQ(gateway.reload(asking("scripted")).status, 200);
  auto [client, service, question] = begin(request("GET", "/"));
  service.send("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\ncut");
  service.close();
  EXPECT_THAT(client.read_message(), is_problem(502));

  ASSERT_EQ(gateway.reload(asking("scripted", "timeout = '50ms'")).status, 200);
  EXPECT_THAT(get("/"), is_problem(504));
  EXPECT_EQ(echo.requests(), 0);
}

TEST_F(ForwardAuth, DropsTheQuestionWhenTheClientLeaves) {
  gateway.start(asking("scripted", "timeout = false"));
  for (const char* body : {"", "body"}) {
    auto [client, service, question] = begin(request("POST", "/", {}, body));
    client.reset();
    EXPECT_EQ(service.read_to_end(), "");
  }
  EXPECT_EQ(echo.requests(), 0);
}

TEST_F(ForwardAuth, StillAnswersAClientThatOnlyStopsSending) {
  gateway.start(asking("scripted"));
  auto [client, service, question] = begin(request("POST", "/", {}, "body"));
  client.shutdown_write();
  service.send(response(200));
  EXPECT_EQ(client.read_message().body, "body");
}

TEST_F(ForwardAuth, FinishesUnderTheTableThatItBeganWith) {
  gateway.start(asking("scripted"));
  auto [client, service, question] = begin(request("POST", "/", {}, "body"));
  ASSERT_EQ(gateway.reload("[[route]]\nprefix = '/'\nrespond = { body = 'new' }").status, 200);
  service.send(response(200, "", {"X-User: u1"}));
  EXPECT_EQ(client.read_message().body, "body");
  EXPECT_EQ(echo.last_request().headers["X-User"], "u1");
  EXPECT_EQ(client.get("/").body, "new");
}

TEST_F(ForwardAuth, RemovesTheClientsOwnCopiedFields) {
  gateway.start(asking("scripted", "unless = { path = '/free' }"));
  auto [client, service, question] = begin(spoofed("/", "Cookie: id=7"));
  EXPECT_THAT(question.head, Not(HasSubstr("admin")));
  service.send(response(200));
  EXPECT_EQ(client.read_message().status, 200);
  expect_upstream_saw_user("");

  client.send(spoofed("/free", "Cookie: id=7"));
  EXPECT_EQ(client.read_message().status, 200);
  expect_upstream_saw_user("");
}

TEST_F(ForwardAuth, ReportsBadSettingsWhereTheyStand) {
  const std::string type = "type = 'forward_auth'\n";
  expect_error(type, "1:1", R"("upstream")");
  expect_error(type + "upstream = 'eco'", "3:12", R"(did you mean "echo")");
  expect_error(type + "upstream = 'echo'\npath = 'verify'", "4:8", R"(must begin with "/")");
  expect_error(type + "upstream = 'echo'\ncopy_headers = ['Content-Length']", "4:17",
               "Content-Length");
}

TEST_F(ForwardAuth, ARequestForARetiredVersionKeepsItsParametersOverAReload) {
  gateway.start(R"(
    [server]
    plugins = ["auth", "tag"]

    [plugin.auth]
    type = "forward_auth"
    upstream = "scripted"

    [plugin.tag]
    type = "headers"
    response = { set = { X-Id = "${param.id}" } }

    [[route]]
    path = "/:id"
    version = "1.0.0"
    sunset = 2001-01-01
    respond = {}
  )");
  auto [client, service, question] = begin(request("GET", "/7", {"Accept-Version: 1"}));
  ASSERT_EQ(gateway.reload("[[route]]\nprefix = '/'\nrespond = {}").status, 200);
  service.send(response(200));
  const Message answer = client.read_message();
  EXPECT_EQ(answer.status, 410);
  EXPECT_EQ(answer.headers["X-Id"], "7");
  EXPECT_EQ(answer.headers["Sunset"], "Mon, 01 Jan 2001 00:00:00 GMT");
}

}  // namespace
}  // namespace waypost::test
