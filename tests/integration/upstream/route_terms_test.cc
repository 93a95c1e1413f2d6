#include "tests/integration/upstream/upstream_fixture.h"

namespace waypost::test {
namespace {

using RouteTerms = UpstreamTest;

TEST_F(RouteTerms, HostGoesBeforeTheUpstreams) {
  gateway.start(R"(
    route = [
      { path = "/usual", upstream = "u" },
      { path = "/fixed", upstream = "u", host = "inner.example:81" },
      { path = "/asked", upstream = "u", host = "${query.site}" },
    ]
    upstream.u = { servers = "@echo@", host = "usual.example" }
  )");
  for (const auto& [target, host] : {std::pair{"/usual", "usual.example"},
                                     {"/fixed", "inner.example:81"},
                                     {"/asked?site=a.example", "a.example"},
                                     {"/asked", "usual.example"}}) {
    EXPECT_EQ(get(target).status, 200);
    EXPECT_EQ(echo.last_request().headers["Host"], host);
  }
  for (const std::string site : {"a/b", "a%20b", "a%0D%0AX:1", "user@a"})
    EXPECT_THAT(get("/asked?site=" + site), is_problem(400)) << site;
}

TEST_F(RouteTerms, RetryGoesBeforeTheUpstreams) {
  gateway.start(R"(
    route = [
      { path = "/usual", upstream = "u" },
      { path = "/never", upstream = "u", retry = false },
      { path = "/keen", upstream = "u", retry = { attempts = 3 } },
      { path = "/other", upstream = "u", retry = { statuses = [500] } },
    ]
    upstream.u = { servers = "@scripted@", retry = { statuses = [503] }, eject = false }
  )");
  for (const auto& [path, attempts] :
       {std::pair{"/usual", 2}, {"/never", 1}, {"/keen", 3}, {"/other", 1}}) {
    Connection client = gateway.connect();
    client.send(request("GET", path));
    for (int i = 1; i <= attempts; ++i)
      scripted.accept().answer(response(503, std::to_string(i), {"Connection: close"}));
    EXPECT_EQ(client.read_message().body, std::to_string(attempts)) << path;
  }
}

TEST_F(RouteTerms, EachMirrorGetsItsOwnShare) {
  const EchoBackend all;
  const EchoBackend few;
  gateway.add_upstream("all", all.address());
  gateway.add_upstream("few", few.address());
  gateway.start(R"(
    [[route]]
    prefix = "/"
    upstream = "echo"
    host = "inner.example"
    mirror = [
      { upstream = "few", percent = 0.9 },
      { upstream = "scripted", percent = 0 },
      { upstream = "refused" },
      { upstream = "all" },
    ]
  )");
  Connection client = gateway.connect();
  size_t sent = 0;
  ASSERT_TRUE(eventually([&] {
    for (int i = 0; i < 20; ++i, ++sent) EXPECT_EQ(client.ask("PUT", "/", {}, "body").body, "body");
    return sent >= 100 && few.requests() > 0;
  }));
  EXPECT_TRUE(eventually([&] { return all.requests() == sent; }));
  EXPECT_LT(few.requests(), sent / 5);
  EXPECT_EQ(all.last_request().body, "body");
  EXPECT_EQ(all.last_request().headers["Host"], "gateway.test");
  EXPECT_FALSE(scripted.has_caller());
}

TEST_F(RouteTerms, ABranchsPluginsRunOnItAloneAndAfterTheRoutes) {
  const EchoBackend canary;
  gateway.add_upstream("canary", canary.address());
  gateway.start(R"(
    plugin.all = { type = "headers", response = { add = { X-Trail = "all" } } }
    plugin.tag = { type = "headers", response = { add = { X-Trail = "tag" } } }

    [[route]]
    prefix = "/"
    plugins = ["all"]
    split = [{ upstream = "echo", weight = 1 }, { upstream = "canary", weight = 1, plugins = ["tag"] }]
  )");
  Connection client = gateway.connect();
  for (int i = 0; i < 60; ++i) {
    const Fields fields = client.get("/").headers;
    EXPECT_EQ(fields["X-Trail"], fields["Echo-Server"] == canary.address() ? "tag, all" : "all");
  }
  EXPECT_GT(canary.requests(), 0U);
  EXPECT_GT(echo.requests(), 0U);
}

TEST_F(RouteTerms, ADrainingServerFinishesItsRequestsAndGetsNoMore) {
  const std::string draining = "servers = [{ address = '@scripted@', drain = true }";
  gateway.start(table_with("servers = '@scripted@'"));
  auto [client, server, forwarded] = begin(request("GET", "/"));
  ASSERT_EQ(gateway.reload(table_with(draining + ", '@echo@']")).status, 200);
  expect_served(6);
  EXPECT_EQ(json_member(report_on(scripted.address()), "state"), "draining");
  EXPECT_EQ(json_member(report_on(scripted.address()), "in_flight"), "1");
  server.send(response(200, "done", {"Connection: close"}));
  EXPECT_EQ(client.read_message().body, "done");
  EXPECT_TRUE(eventually(
      [this] { return json_member(report_on(scripted.address()), "in_flight") == "0"; }));

  // It is not even a last resort.
  ASSERT_EQ(gateway.reload(table_with(draining + ", '@refused@']")).status, 200);
  EXPECT_THAT(get("/"), is_problem(502));
  ASSERT_EQ(gateway.reload(table_with(draining + "]")).status, 200);
  EXPECT_THAT(get("/none"), is_problem(503));
  EXPECT_EQ(json_member(gateway.access_line("/none"), "error"), "no_healthy_server");
  EXPECT_FALSE(scripted.has_caller());

  ASSERT_EQ(gateway.reload(table_with("servers = '@scripted@'")).status, 200);
  EXPECT_EQ(begin(request("GET", "/back")).forwarded.target, "/back");
}

TEST_F(RouteTerms, HealthStatusesSayWhatPasses) {
  const auto passing = [](const std::string& statuses) {
    return table_with("servers = '@echo@'\nhealth = { interval = '10ms', statuses = " + statuses +
                      " }");
  };
  gateway.start(passing("[204]"));
  EXPECT_TRUE(becomes(echo.address(), "down"));
  ASSERT_EQ(gateway.reload(passing("[200, 401]")).status, 200);
  EXPECT_TRUE(becomes(echo.address(), "up"));
}

}  // namespace
}  // namespace waypost::test
