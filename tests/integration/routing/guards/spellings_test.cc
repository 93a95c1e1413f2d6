#include "tests/integration/routing/guards/fixture.h"

namespace waypost::test {
namespace {

using Spellings = GuardTest;

const std::string kOpen = "prefix = '/'";

TEST_F(Spellings, ARouteThatBlocksIsAGuard) {
  start({kOpen, "prefix = '/api/status', respond = { status = 403 }",
         "prefix = '/api/hello', respond = { status = 200 }"});
  expect_status(400, {"/api/status%2Fconfig", "/api/status;x", "/API/status", "/api%5Cstatus",
                      "/API;v=1/Status%2fconfig/"});
  expect_status(200, {"/API/hello", "/api/statuses", "/API/other;x"});
  EXPECT_EQ(echo.requests(), 3);
}

TEST_F(Spellings, EveryPluginThatMayRefuseIsAGuard) {
  start({kOpen, "path = '/a', plugins = 'office'", "path = '/b', plugins = 'closed'",
         "path = '/c', plugins = 'ask'", "path = '/d', plugins = ['tag', 'zip', 'web']"},
        R"(
    [plugin]
    office = { type = "ip_filter", allow = "10.0.0.0/8" }
    closed = { type = "respond", status = 503 }
    ask = { type = "forward_auth", upstream = "refused" }
    tag = { type = "headers", request = { set = { X-Tag = "1" } } }
    zip = { type = "compress" }
    web = { type = "cors", origins = "https://app.example" }
  )");
  expect_status(400, {"/A", "/a/", "/B", "/C"});
  expect_status(200, {"/D", "/d/", "/d;x"});
}

TEST_F(Spellings, ReadingsAreTriedApartAsWellAsTogether) {
  start({kOpen, "path = '/a/:x', plugins = 'key'", "path = '/s', plugins = 'key'",
         "path = '/t/:x/u', plugins = 'key'"});
  // Only one escape as a slash; a suffix that goes before its escape, or after, or ends the path.
  expect_status(400, {"/a%2Fb%5Cc", "/a%5Cb%2Fc", "/a;x/b%2Fc", "/t;x%2Fy/z/u", "/t;x%2Fy/u",
                      "/s;x/y", "/a%2F;b"});
}

TEST_F(Spellings, APathRegexIsReadWithAnEscapedSlashInsideItsSegmentToo) {
  Lines routes = {kOpen};
  // Enough of them to be indexed.
  for (int i = 0; i < 16; ++i)
    routes.push_back("path_regex = '/r" + std::to_string(i) + "/[^/]+', plugins = 'key'");
  start(routes);
  expect_status(401, {"/r7/a", "/r7%2Fa"});
  expect_status(400, {"/r7/a%2Fb", "/R7/a", "/r7/a/", "/r7;x/a"});
  expect_status(200, {"/r7/a/b", "/other/a%2Fb"});
}

TEST_F(Spellings, ConstraintsAndMixedSegmentsAreReadInAnyCaseToo) {
  start({kOpen, "path = '/e/:kind(users|roles)', plugins = 'key'",
         "path = '/c/:id([a-f0-9]+)', plugins = 'key'", "path = '/r/:id(ad.*n)', plugins = 'key'",
         "path = '/m/v:n.json', plugins = 'key'", "path = '/w/*rest', plugins = 'key'",
         "path = '/o/:id?', plugins = 'key'"});
  expect_status(400, {"/e/USERS", "/c/12AB", "/r/ADMIN", "/m/V1.JSON", "/w", "/o/", "/O/1"});
  expect_status(200, {"/e/OTHER", "/c/12AG", "/r/ADMINS", "/m/V1.XML"});
}

TEST_F(Spellings, LettersBeyondAsciiHaveCasesToo) {
  start({kOpen, "prefix = '/café', plugins = 'key'", "prefix = '/kiosk', plugins = 'key'",
         "prefix = '/yönetıcı', plugins = 'key'", "path = '/x/:a.kit', plugins = 'key'"});
  // The Kelvin sign, the dotless i and the long s are what some backends make k, i and s of.
  expect_status(400, {"/CAF%C3%89", "/%E2%84%AAiosk", "/k%C4%B1osk", "/kio%C5%BFk",
                      "/Y%C3%96NETICI", "/x/1.%E2%84%AAit"});
  expect_status(200, {"/cafe", "/caf%C3", "/caf%C3%A8"});
}

TEST_F(Spellings, IgnoreCaseCoversLettersBeyondAscii) {
  start({"path = '/café'", "path = '/Ωmega/:n.é'", "path = '/sır'", "path = '/é'", "path = '/É'"},
        "[routing]\nignore_case = true");
  expect_status(200, {"/caf%C3%89", "/CAF%C3%A9", "/%CF%89MEGA/1.%C3%89", "/S%C4%B1R", "/%C3%89"});
  expect_status(404, {"/cafe", "/sir"});
}

TEST_F(Spellings, OneThatTheTableNamesIsServed) {
  start({kOpen, "prefix = '/admin', plugins = 'key'", "prefix = '/Admin'",
         "path = '/docs', plugins = 'key'", "path = '/docs/'", "path = '/admin;v=1'",
         "path = '/admin/secret', respond = { status = 403 }"});
  expect_status(200, {"/Admin", "/Admin/x", "/docs/", "/admin;v=1"});
  expect_status(401, {"/admin", "/docs"});
  expect_status(400, {"/ADMIN", "/DOCS/", "/admin;v=2", "/Admin/secret"});
}

TEST_F(Spellings, AnOpenRouteUnderAGuardOrABlockKeepsItsRequests) {
  start({"prefix = '/', respond = { status = 404 }", "prefix = '/api', plugins = 'key'",
         "path = '/api/health'", "path = '/users/:name'", "path = '/api/docs/*page'"});
  expect_status(200, {"/api/health", "/users/Alice", "/api/docs/", "/api/docs/Start/"});
  expect_status(401, {"/api/HEALTH", "/api/health/"});
}

TEST_F(Spellings, ARouteHidesAGuardOnlyIfItLeadsToTheSameBackend) {
  start({kOpen, "prefix = '/admin', plugins = 'key'", "path = '/admin/logo'",
         "path = '/admin/health', respond = {}", "path = '/admin/v1', rewrite = '/public'"});
  expect_status(200, {"/ADMIN/logo"});
  expect_status(400, {"/ADMIN/logo/", "/ADMIN/health", "/ADMIN/v1"});
}

TEST_F(Spellings, ARequestThatMeetsTheSameGuardsIsServed) {
  start({"prefix = '/', plugins = 'key'", "prefix = '/admin', plugins = 'key'",
         "prefix = '/ops', plugins = ['key', 'office']"},
        "[plugin.office]\ntype = 'ip_filter'\nallow = '10.0.0.0/8'");
  expect_status(200, {"/ADMIN", "/admin;x"}, {"X-Api-Key: open-sesame"});
  expect_status(400, {"/OPS"}, {"X-Api-Key: open-sesame"});
}

TEST_F(Spellings, AGuardCountsOnlyWhereItsRoutesConditionsHold) {
  start({kOpen, "path = '/a', hosts = 'admin.test', plugins = 'key'",
         "path = '/b', headers = { x-v = '2' }, plugins = 'key'",
         "path = '/c', methods = ['GET', 'PURGE'], plugins = 'key'",
         "path = '/d', version = '2.0.0', plugins = 'key'"});
  expect_status(200, {"/A", "/B"});
  expect_status(400, {"http://admin.test/A", "/B", "/D"}, {"X-V: 2"});
  EXPECT_EQ(ask("HEAD", "/C").status, 400);
  EXPECT_EQ(ask("PURGE", "/C").status, 400);
  EXPECT_EQ(ask("LOCK", "/C").status, 200);
}

TEST_F(Spellings, IfAndUnlessAreReadLooselyToo) {
  start({kOpen}, R"(
    if = [{ prefix = "/admin" }, { path = "/login" }]
    unless = [{ prefix = "/admin/logo" }, { path = "/login;v=1" }]
    [server]
    plugins = "key"
  )");
  expect_status(400, {"/ADMIN/x", "/login/", "/login;x"});
  expect_status(200, {"/admin/logo/X", "/ADMIN/logo", "/Other/", "/login;v=1"});
}

TEST_F(Spellings, SoAreThoseThatDependOnAnEarlierPlugin) {
  start({"prefix = '/a', plugins = ['tag', 'key']", "prefix = '/b/admin', plugins = ['tag', 'key']",
         "prefix = '/b'"},
        R"(
    if = { prefix = "/:app/admin", headers = { x-tag = "1" } }
    [plugin.tag]
    type = "headers"
    request = { set = { X-Tag = "1" } }
  )");
  expect_status(401, {"/a/admin", "/b/admin"});
  expect_status(400, {"/a/ADMIN", "/b/ADMIN"});
}

TEST_F(Spellings, OnlyARequestForAnUpstreamIsRefusedForItsCaseOrLastSlash) {
  start({"path = '/admin', plugins = 'key'", "prefix = '/', redirect = { to = '/home' }"});
  expect_status(308, {"/ADMIN", "/admin/"});
}

TEST_F(Spellings, ExactPathsLeavesOnlyTheSeparators) {
  const Lines routes = {kOpen, "path = '/admin', plugins = 'key'"};
  start(routes, "[routing]\nexact_paths = true");
  expect_status(200, {"/ADMIN", "/admin/", "/ADMIN;x"});
  expect_status(400, {"/admin;x"});

  EXPECT_THAT(gateway.reload(table_of(routes)).body, HasSubstr("routing"));
  expect_status(400, {"/ADMIN"});
}

TEST_F(Spellings, PublicOnlySilencesTheWarning) {
  start({kOpen + ", public = true", "path = '/admin', plugins = 'key'"});
  expect_status(400, {"/ADMIN"});
}

TEST_F(Spellings, HTTP2IsHeldToTheSameRule) {
  start({kOpen, "path = '/admin', plugins = 'key'"});
  EXPECT_THAT(curl({"--http2-prior-knowledge", gateway.url("/ADMIN")}).out, HasSubstr("ambiguous"));
  EXPECT_EQ(echo.requests(), 0);
}

TEST_F(Spellings, ALimitByPathCountsThemTogether) {
  start({kOpen + ", plugins = 'tries'"},
        "[plugin.tries]\ntype = 'rate_limit'\nlimit = 1\nper = '1h'\nkey = '${client_ip} ${path}'");
  expect_status(200, {"/login", "/other"});
  expect_status(429, {"/LOGIN", "/login/", "/Login;x"});
}

}  // namespace
}  // namespace waypost::test
