#include <string>
#include <utility>
#include <vector>

#include "tests/support/fixture.h"

namespace waypost::test {
namespace {

using PatternForms = GatewayTest;

TEST_F(PatternForms, GiveTheirPartsToRedirects) {
  gateway.start(R"toml(
    route = [
      { path = ["/a", "/b/:id"], redirect.to = "/to?id=${param.id}" },
      { path = "/help*", redirect.to = "/docs/${param.rest}" },
      { path = "/img/*name.:ext(png|gif)", redirect.to = "/${param.ext}/${param.name}" },
      { prefix = "/api", path_regex = '/api/(?P<n>[1-9]\d*)/.*', redirect.to = "/${param.n}${rest}" },
      { prefix = ["/old", "/older"], redirect = { to = "/new${rest}", keep_query = true } },
      { prefix = "/own", redirect = { to = "/new?a=1#top", keep_query = true } },
      { prefix = "/once", redirect = { to = "/new?${query}", keep_query = true } },
      { prefix = "/strip", redirect = { to = "${rest}", keep_query = true } },
    ]
  )toml");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"/a", "/to?id="},
      {"/b/7?dropped", "/to?id=7"},
      {"/helpers/a%20b", "/docs/ers/a%20b"},
      {"/help../x", "400"},
      {"/img/a/b.c%2Egif", "/gif/a/b.c"},
      {"/api/%312/x", "/%312/%312/x"},
      {"/api/0/x", "404"},
      {"/old", "/new"},
      {"/older/a%2Fb/?c=%20&d", "/new/a%2Fb/?c=%20&d"},
      {"/own?b=2", "/new?a=1&b=2#top"},
      {"/once?b=2", "/new?b=2"},
      {"/strip?b=2", "/?b=2"},
      {"/strip//elsewhere.test", "400"},
  };
  Connection client = gateway.connect();
  for (const auto& [target, expected] : cases) {
    const Message answer = client.get(target);
    EXPECT_EQ(answer.status == 308 ? std::string(answer.headers["Location"])
                                   : std::to_string(answer.status),
              expected)
        << target;
  }
}

TEST_F(PatternForms, ARouteWithAListIsOneRouteToTheAdminPort) {
  const auto table = [](const std::string& paths) {
    return "route = { name = 'r', path = " + paths + R"(, upstream = "echo", plugins = "ops" }
      plugin.ops = { type = "authorize", deny = [{ consumers = "ann", claims.plan = "free" }] })";
  };
  gateway.start(table("['/a', '/b']"));
  EXPECT_EQ(get("/a").status, 200);
  EXPECT_EQ(get("/b").status, 200);
  EXPECT_TRUE(eventually([&] {
    return gateway.metric("waypost_requests_total", {{"route", "r"}}) == 2;
  }));
  EXPECT_EQ(gateway.metric("waypost_routes"), 1);
  const std::string status = gateway.admin("GET", "/status?search=/b").body;
  EXPECT_THAT(status, HasSubstr(R"("routes":1})"));
  EXPECT_THAT(status, HasSubstr(R"("found":1,)"));
  EXPECT_THAT(status, HasSubstr(R"("match":"/a /b")"));
  EXPECT_THAT(status, Not(HasSubstr(R"("requests":4)")));
  EXPECT_EQ(json_member(gateway.admin("GET", "/explain?url=/b&consumer=ann&claim=plan=free").body,
                        "status"),
            "403");

  EXPECT_THAT(gateway.reload(table("['/b', '/a']")).body, Not(HasSubstr("1 route")));
  EXPECT_THAT(gateway.reload(table("['/c', '/b', '/a']")).body, HasSubstr("changed 1 route"));
  EXPECT_EQ(get("/c").status, 200);
}

TEST_F(PatternForms, AProxyCanDropTheQueryAndStartItsPathWithAGroup) {
  gateway.start(R"toml(
    route = [
      { prefix = "/plain", keep_query = false, upstream = "echo" },
      { path = "/own", rewrite = "/in?a=1", keep_query = false, upstream = "echo" },
      { path_regex = '/cut(?P<tail>.*)', rewrite = "${param.tail}", upstream = "echo" },
    ]
  )toml");
  Connection client = gateway.connect();
  EXPECT_EQ(client.get("/plain/x?b=2").headers["Echo-Target"], "/plain/x");
  EXPECT_EQ(client.get("/own?b=2").headers["Echo-Target"], "/in?a=1");
  EXPECT_EQ(client.get("/cut/x?b=2").headers["Echo-Target"], "/x?b=2");
  EXPECT_EQ(client.get("/cutx").status, 400);
}

}  // namespace
}  // namespace waypost::test
