#include "tests/support/fixture.h"

namespace waypost::test {
namespace {

struct MaskedPaths : GatewayTest {
  void start(const std::string& table) {
    gateway.start(table, {.environment = {"SECRET=Xq7s3cr3tZ", "STAGE=dev", "DEEP=T01/B02/c:d%e",
                                          "WHOLE=/in/:id/k3y", "BASE=/base/"}});
  }

  // What the log has for a request with this line.
  std::string logged(const std::string& target, const std::string& method = "GET",
                     const Lines& fields = {}) {
    const size_t count = lines_of(gateway.process().out()).size();
    gateway.connect().ask(method, target, fields);
    EXPECT_TRUE(eventually([&] { return lines_of(gateway.process().out()).size() > count; }));
    const std::string line = lines_of(gateway.process().out()).back();
    return json_member(line, "status") + ' ' + json_member(line, "path");
  }
};

TEST_F(MaskedPaths, ASecretIsHiddenWhicheverRouteOrRefusalWins) {
  start(R"(
    route = [
      { path = "/hook/${env.SECRET}", methods = "POST", respond = {} },
      { path = "/host/${env.SECRET}", hosts = "other.example", respond = {} },
      { path = "/old/${env.SECRET}", sunset = 2020-01-01, respond = {} },
      { path = "/both/${env.SECRET}", headers = { x = true }, respond = {} },
      { prefix = "/both", respond = { status = 202 } },
    ]
  )");
  EXPECT_EQ(logged("/hook/Xq7s3cr3tZ", "POST"), "200 /hook/${env.SECRET}");
  EXPECT_EQ(logged("/hook/Xq7s3cr3tZ"), "405 /hook/${env.SECRET}");
  EXPECT_EQ(logged("/host/Xq7s3cr3tZ"), "404 /host/${env.SECRET}");
  EXPECT_EQ(logged("/old/Xq7s3cr3tZ"), "410 /old/${env.SECRET}");
  EXPECT_EQ(logged("/both/Xq7s3cr3tZ"), "202 /both/${env.SECRET}");
  EXPECT_EQ(logged("/hook/Xq7s3cr3tZ", "POST", {"Content-Length: x"}), "400 /hook/${env.SECRET}");
  EXPECT_EQ(logged("/hook/wrong"), "404 /hook/wrong");
}

TEST_F(MaskedPaths, ASecretIsHiddenHoweverThePathIsSpelt) {
  start("route = { path = '/hook/${env.SECRET}', respond = {} }");
  for (const std::string path :
       {"/HOOK/@", "/hook/@/", "/hook/@/more", "/hook/@.json", "/hook/@;v=1", "/hook;v=1/@",
        "//hook///@", "/a/../hook/./@", "/hook/@/../x", "/h%6Fok/@", "/hook%2F@", "/hook\\@",
        "/hook/@/%zz", "/hook/@%00", "/../hook/@"}) {
    for (const char* secret : {"Xq7s3cr3tZ", "xQ7S3CR3Tz", "%58q7s%33cr3t%5a"}) {
      EXPECT_EQ(logged(replaced(path, "@", secret)).substr(4),
                replaced(path, "@", "${env.SECRET}"));
    }
  }
  EXPECT_THAT(logged("http://gateway.test/hook/Xq7s3cr3tZ", "GET", {"Bad Name: x"}),
              Not(HasSubstr("s3cr3t")));
}

TEST_F(MaskedPaths, ASecretIsHiddenInAListAndBeforeAWildcard) {
  start(R"(
    route = { path = ["/a", "/b/${env.SECRET}", "/c/${env.DEEP}*", "/d/${env.STAGE}*f.js"], respond = {} }
  )");
  EXPECT_EQ(logged("/b/Xq7s3cr3tZ"), "200 /b/${env.SECRET}");
  EXPECT_EQ(logged("/c/T01/B02/c:d%25ex/y"), "200 /c/${env.DEEP}x/y");
  EXPECT_EQ(logged("/d/dev/x/y.js"), "200 /d/${env.STAGE}/x/y.js");
  EXPECT_THAT(gateway.process().out(), Not(AnyOf(HasSubstr("s3cr3t"), HasSubstr("B02"))));
}

TEST_F(MaskedPaths, OnlyTheVariablesOwnPlaceIsHidden) {
  start("route = { prefix = '/${env.STAGE}', respond = {} }");
  EXPECT_EQ(logged("/dev/devices/DEVON"), "200 /${env.STAGE}/devices/DEVON");
  EXPECT_EQ(logged("/dev/dev"), "200 /${env.STAGE}/dev");
  EXPECT_EQ(logged("/devices/dev"), "404 /devices/dev");
}

TEST_F(MaskedPaths, LettersBeyondAsciiMayBeInAnyCaseToo) {
  start("route = { path = '/café/kiosk/${env.SECRET}/é', respond = {} }");
  EXPECT_EQ(logged("/CAF%C3%89/%E2%84%AAiosk/Xq7s3cr3tZ/%C3%A9"),
            "404 /CAF%C3%89/%E2%84%AAiosk/${env.SECRET}/%C3%A9");
}

TEST_F(MaskedPaths, TheSameGoesForARoutesDefaultName) {
  start("route = { prefix = '/${env.STAGE}/devices', methods = 'GET', respond = {} }");
  get("/dev/devices");
  EXPECT_EQ(json_member(gateway.access_line("/${env.STAGE}/devices"), "route"),
            "GET /${env.STAGE}/devices/**");
}

TEST_F(MaskedPaths, AVariableMayStandAnywhereInAPattern) {
  start(R"toml(
    route = [
      { path = "/a/:id/bot${env.STAGE}.json", respond = {} },
      { path = "/b/:name-${env.STAGE}", respond = {} },
      { path = "/c/:stage(${env.STAGE}|prod)/*rest", respond = {} },
      { path = "/d::e%20/:n([0-9]+)/${env.DEEP}/${env.STAGE}", respond = {} },
      { path = "${env.WHOLE}", respond = {} },
      { path = "/f/${env.UNSET:-plain}", respond = {} },
    ]
  )toml");
  EXPECT_EQ(logged("/a/dev/botdev.json"), "200 /a/dev/bot${env.STAGE}.json");
  EXPECT_EQ(logged("/b/dev-dev-dev"), "200 /b/dev-dev-${env.STAGE}");
  EXPECT_EQ(logged("/c/dev/dev"), "200 /c/${env.STAGE}/dev");
  EXPECT_EQ(logged("/c/DEV/x"), "404 /c/${env.STAGE}/x");
  EXPECT_EQ(logged("/c/devices/x"), "404 /c/devices/x");
  EXPECT_EQ(logged("/c/prod/dev"), "200 /c/prod/dev");
  EXPECT_EQ(logged("/d:e%20/1/T01/B02/c:d%25e/dev"), "200 /d:e%20/1/${env.DEEP}/${env.STAGE}");
  EXPECT_EQ(logged("/in/7/k3y"), "200 ${env.WHOLE}/7/${env.WHOLE}");
  EXPECT_EQ(logged("/f/plain"), "200 /f/plain");
}

TEST_F(MaskedPaths, AGroupsPrefixAndAPluginsConditionsCountToo) {
  start(R"(
    [plugin.tag]
    type = "headers"
    response.set = { X-Tag = "1" }
    if = { prefix = "/if/${env.SECRET}" }
    unless = { path = "/unless/${env.SECRET}" }

    [[group]]
    prefix = "${env.BASE}"
    route = { path = "/${env.STAGE}/base", plugins = ["tag"], respond = {} }
  )");
  EXPECT_EQ(logged("/base/dev/base"), "200 ${env.BASE}/${env.STAGE}/base");
  EXPECT_EQ(logged("/base/other"), "404 ${env.BASE}/other");
  EXPECT_EQ(logged("/if/Xq7s3cr3tZ/a"), "404 /if/${env.SECRET}/a");
  EXPECT_EQ(logged("/unless/Xq7s3cr3tZ"), "404 /unless/${env.SECRET}");
}

TEST_F(MaskedPaths, SpansAreMaskedInTheSamePlaces) {
  start(R"(
    tracing.otlp = "http://@scripted@"
    route = { name = "list", path = "/${env.STAGE}/devices/${env.SECRET}", methods = "POST", respond = {} }
  )");
  EXPECT_EQ(ask("POST", "/dev/devices/Xq7s3cr3tZ").status, 200);
  EXPECT_EQ(get("/dev/devices/Xq7s3cr3tZ/devon").status, 404);
  Connection collector = scripted.accept();
  std::string spans;
  while (spans.find("404") == std::string::npos || spans.find("GET") == std::string::npos)
    spans += collector.answer(response(200)).body;
  EXPECT_THAT(spans, HasSubstr(R"("POST /${env.STAGE}/devices/${env.SECRET}")"));
  EXPECT_THAT(spans, HasSubstr(R"("/${env.STAGE}/devices/${env.SECRET}/devon")"));
  EXPECT_THAT(spans, Not(HasSubstr("s3cr3t")));
}

}  // namespace
}  // namespace waypost::test
