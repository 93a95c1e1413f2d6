#include "tests/integration/plugins/auth_fixture.h"

namespace waypost::test {
namespace {

struct AccessRules : TokenTest {
  struct Case {
    std::string method;
    std::string target;
    std::string field;
    int status;
  };

  void expect_statuses(const std::vector<Case>& cases) const {
    for (const auto& [method, target, field, status] : cases) {
      EXPECT_EQ(ask(method, target, field.empty() ? Lines() : Lines{field}).status, status)
          << method << ' ' << target << ' ' << field;
    }
  }
};

TEST_F(AccessRules, AKeyInTheQueryReachesNeitherTheUpstreamNorTheLog) {
  gateway.start(
      table("type = 'api_key'\nkeys = { web = 'k+1/secret' }\nquery = 'apikey'\n"
            "claims = { web = { extra = ['a', 1] } }",
            "[[route]]\npath = '/old'\nupstream = 'echo'\nplugins = ['auth']\n"
            "rewrite = '/new${uri}'"));
  for (const auto& [target, forwarded] : {std::pair{"/a?apikey=KEY", "/a"},
                                          {"/a?x=%20&apikey=KEY&y", "/a?x=%20&y"},
                                          {"/a?api%6Bey=KEY&apikey=KEY&apikeys=1", "/a?apikeys=1"},
                                          {"/old?apikey=KEY&x=1", "/new/old?x=1"}}) {
    EXPECT_EQ(get(replaced(target, "KEY", "k%2B1%2Fsecret")).headers["Echo-Target"], forwarded);
  }
  expect_statuses({{"GET", "/?apikey=wrong", "", 401},
                   {"GET", "/?apikey=wrong", "X-Api-Key: k+1/secret", 401},
                   {"GET", "/?apikey=k%2B1/secret", "X-Api-Key: k+1/secret", 200}});
  EXPECT_EQ(get("/who?apikey=k%2B1/secret").body, R"(web|["a",1])");
  gateway.access_line("/who");
  EXPECT_THAT(gateway.process().out(), Not(HasSubstr("secret")));
}

TEST_F(AccessRules, TestClaimsConsumersAndClients) {
  gateway.files().write("s.key", std::string(32, 's'));
  gateway.start(R"(
    [server]
    trusted_proxies = ["127.0.0.1"]

    [plugin.login]
    type = "jwt"
    secret = "${file.s.key}"
    claims = { "realm.name" = "X-Realm" }
    unless = { clients = "10.0.0.0/8" }

    [plugin.rules]
    type = "authorize"
    allow = [
      { claims = { "realm.roles" = "admin" } },
      { consumers = ["ops"], methods = "GET" },
      { clients = "10.1.0.0/16" },
    ]
    deny = [{ claims = { banned = true } }, { prefix = "/vault", consumers = "ops" }]

    [[route]]
    prefix = "/"
    upstream = "echo"
    plugins = ["login", "rules"]
  )");
  const auto with = [this](const std::string& claims) {
    return bearer(sign("s", "HS256", claims));
  };
  const std::string admin = with(R"({"realm":{"name":"r","roles":["a","admin"]},"banned":false})");
  const std::string ops = with(R"({"sub":"ops"})");
  expect_statuses(
      {{"GET", "/", with(R"({"realm":{"roles":["admin"]},"banned":true})"), 403},
       {"GET", "/", with(R"({"realm":{"roles":["admin"]},"realm.roles":"administrator"})"), 403},
       {"GET", "/", ops, 200},
       {"PUT", "/", ops, 403},
       {"GET", "/vault/1", ops, 403},
       {"GET", "/VAULT/1", ops, 400},
       {"GET", "/vault;a/1", ops, 400},
       {"GET", "/vault%2F1", ops, 400},
       {"GET", "/Vaults", ops, 200},
       {"GET", "/", "X-Forwarded-For: 10.1.0.1", 200},
       {"GET", "/", "X-Forwarded-For: 10.2.0.1", 403},
       {"GET", "/", "X-Forwarded-For: 192.0.2.1", 401},
       {"PUT", "/vault/1", admin, 200}});
  EXPECT_EQ(echo.last_request().headers["X-Realm"], "r");
}

TEST_F(AccessRules, AFreePlanHasTenAMinuteAndOnlyAdminsDelete) {
  gateway.start(R"(
    [plugin.keys]
    type = "api_key"
    keys = { hobby = "h", firm = "f" }
    claims = { hobby = { plan = "free" }, firm = { plan = "paid", roles = ["read", "admin"] } }

    [plugin.admins]
    type = "authorize"
    if = { methods = "DELETE" }
    allow = { claims = { roles = "admin" } }

    [plugin.free-plan]
    type = "rate_limit"
    limit = 10
    key = "${consumer}"
    if = { claims = { plan = "free" } }

    [[route]]
    prefix = "/"
    upstream = "echo"
    plugins = ["keys", "admins", "free-plan"]
  )");
  expect_statuses({{"DELETE", "/", "X-Api-Key: h", 403}, {"DELETE", "/", "X-Api-Key: f", 200}});
  for (int i = 0; i < 10; ++i)
    expect_statuses({{"GET", "/", "X-Api-Key: h", 200}, {"GET", "/", "X-Api-Key: f", 200}});
  // A slow run may have earned a token meanwhile.
  EXPECT_TRUE(eventually([this] { return get("/", {"X-Api-Key: h"}).status == 429; }));
  EXPECT_FALSE(get("/", {"X-Api-Key: f"}).headers.has("RateLimit"));
}

// The rules of a hosted backend such as Supabase.
TEST_F(AccessRules, GuardAHostedBackend) {
  gateway.files().write("users", output_of({"htpasswd", "-nbB", "ann", "pw"}));
  gateway.start(R"(
    [plugin.keys]
    type = "api_key"
    header = "apikey"
    query = "apikey"
    forward = true
    keys = { anon = "public", service_role = "private" }
    claims = { anon = { groups = ["anon"] }, service_role = { groups = ["admin"] } }

    [plugin.admins]
    type = "authorize"
    allow = { claims = { groups = "admin" } }

    [plugin.dashboard]
    type = "basic_auth"
    users_file = "users"

    [plugin.downloads]
    type = "headers"
    response.when.headers.content-type = { regex = 'text/html.*' }
    response.set.Content-Disposition = "attachment"

    [[route]]
    prefix = ["/rest/v1", "/auth/v1"]
    upstream = "echo"
    plugins = ["keys"]

    [[route]]
    prefix = ["/pg", "/auth/v1/admin"]
    upstream = "echo"
    plugins = ["keys", "admins"]

    [[route]]
    path = ["/auth/v1/verify", "/auth/v1/callback"]
    upstream = "echo"
    public = true

    [[route]]
    prefix = "/storage/v1"
    upstream = "scripted"
    plugins = ["downloads"]
    public = true

    [[route]]
    prefix = "/api/mcp"
    respond = { status = 403 }

    [[route]]
    prefix = "/"
    upstream = "echo"
    plugins = ["dashboard"]
  )");
  const std::string ann = "Authorization: Basic YW5uOnB3";
  expect_statuses({{"GET", "/rest/v1/Todos", "", 401},
                   {"GET", "/rest/v1/Todos", ann, 401},
                   {"GET", "/rest/v1/Todos", "apikey: public", 200},
                   {"GET", "/pg/tables", "apikey: public", 403},
                   {"GET", "/pg/tables?apikey=private", "", 200},
                   {"GET", "/auth/v1/admin/users?apikey=public", "", 403},
                   {"GET", "/auth/v1/Admin/users?apikey=public", "", 400},
                   {"GET", "/auth/v1/admin%2Fusers?apikey=public", "", 400},
                   {"GET", "/auth/v1/verify?token=1", "", 200},
                   {"GET", "/auth/v1/verify/more", "", 401},
                   {"POST", "/api/mcp", ann, 403},
                   {"POST", "/api/MCP", ann, 400},
                   {"GET", "/project", "apikey: private", 401},
                   {"GET", "/project", ann, 200}});
  EXPECT_EQ(get("/rest/v1/a?apikey=public", {"apikey: public"}).headers["Echo-Target"],
            "/rest/v1/a?apikey=public");
  EXPECT_EQ(echo.last_request().headers["apikey"], "public");

  for (const std::string type : {"text/html; charset=utf-8", "image/png"}) {
    auto [client, server, forwarded] = begin(request("GET", "/storage/v1/object"));
    server.send(response(200, "", {"Content-Type: " + type, "Connection: close"}));
    EXPECT_EQ(client.read_message().headers.has("Content-Disposition"), type != "image/png");
  }
}

}  // namespace
}  // namespace waypost::test
