#include <gmock/gmock.h>

#include <cstdlib>
#include <string>
#include <variant>

#include "tests/support/temp_dir.h"
#include "tests/unit/config/tables.h"

namespace waypost::config {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

struct LoadVariables : testing::Test {
  // NOLINTBEGIN(concurrency-mt-unsafe): these tests start no thread.
  static void set(const char* value) { ::setenv("WP_VALUE", value, 1); }
  void TearDown() override { ::unsetenv("WP_VALUE"); }
  // NOLINTEND(concurrency-mt-unsafe)

  static std::string body_from(const std::string& text) {
    const auto route = route_with("path = '/'\nrespond = { body = '" + text + "' }");
    return action_of<actions::Respond>(route).answer.body.constant_text();
  }

  static LoadResult load_without_secrets(const std::string& text) {
    return load_text(text, "t.toml", {.action_types = actions::built_in_types(), .secrets = false});
  }
};

TEST_F(LoadVariables, MayFollowAStarInARegexButNotAWildcard) {
  set("x");
  const auto errors = [](const std::string& path) {
    return headlines(load("[[route]]\nrespond = {}\npath = '" + path + "'\n" + kListener));
  };
  EXPECT_THAT(errors("/:a(b*)/${env.WP_VALUE}/*f.js"), ElementsAre());
  EXPECT_THAT(errors("/:a(b*)/*f.${env.WP_VALUE}"),
              ElementsAre(HasSubstr("cannot follow a wildcard")));
}

TEST_F(LoadVariables, AreFilledInOnce) {
  set("${path} ${env.HOME}");
  EXPECT_EQ(body_from("<${env.WP_VALUE:-no}>"), "<${path} ${env.HOME}>");
  EXPECT_EQ(body_from("$${env.WP_VALUE}"), "${env.WP_VALUE}");
  set("");
  EXPECT_EQ(body_from("${env.WP_VALUE:-a}${env.WP_UNSET:-b}${env.WP_UNSET:-}"), "ab");
}

TEST_F(LoadVariables, FillNumbersAndBooleans) {
  set("3");
  const auto settings = settings_of(
      std::string("[server]\nworkers = '${env.WP_VALUE}'\nwatch = '${env.WP_UNSET:-false}'\n"
                  "drain_timeout = '${env.WP_UNSET:-false}'\n") +
      kListener + kRoute);
  EXPECT_EQ(settings->server.workers, 3U);
  EXPECT_FALSE(settings->server.watch);
  EXPECT_EQ(settings->server.drain_timeout, kForever);
  EXPECT_EQ(settings->redact("3 false"), "3 false");
}

TEST_F(LoadVariables, ComeFromFilesThatAreWatchedAndHashed) {
  const test::TempDir dir;
  const auto load_with = [&](const char* token) {
    dir.write("token", token);
    return load_text(
        std::string("[admin]\naddress = ':1'\ntoken = '${file.token}'\n") + kListener + kRoute,
        dir.path("t.toml"), test_options());
  };
  const auto settings = load_with("sesame\r\n").settings;
  ASSERT_NE(settings, nullptr);
  EXPECT_EQ(settings->admin.value_or(AdminSettings()).token, "sesame");
  EXPECT_THAT(settings->files, Contains(dir.path("token")));
  EXPECT_EQ(settings->redact("open sesame!"), "open ${file.token}!");
  EXPECT_NE(load_with("other").settings->hash, settings->hash);
  EXPECT_THAT(headlines(load_with("\n")), ElementsAre(HasSubstr("is empty")));
}

TEST_F(LoadVariables, RefuseMistakesOneByOne) {
  set("");
  const std::string token = "[admin]\naddress = ':1'\ntoken = ";
  expect_one_error_each(
      {
          {token + "'a${env.WP_UNSET}'", "3:11", "WP_UNSET is not set"},
          {token + "'${env.WP_VALUE}'", "3:9", "WP_VALUE is empty"},
          {token + "'${env.WP_UNSET:-}'", "3:9", "cannot be empty"},
          {token + "'${env.A-b}'", "3:9", "${env.NAME:-fallback}"},
          {token + "'${env.A:-${env.B}}'", "3:9", "cannot hold a variable"},
          {token + "'${env.A'", "3:9", "no closing"},
          {token + "'${file.absent}'", "3:9", "cannot read"},
          {"[server]\nworkers = '${env.WP_UNSET:-x}'", "2:11", "whole number, not the value of"},
      },
      std::string(kListener) + kRoute);
}

TEST_F(LoadVariables, StayOutOfErrors) {
  set("Hunter2hunter2\"(/{Hunter2hunter2}");
  for (const std::string keys :
       {"path = '/a'\nupstream = '@'", "path = '@'\nrespond = {}",
        "path = '/a'\nmethods = '@'\nrespond = {}", "path = '/a'\nversion = '@'\nrespond = {}",
        "path = '/a'\nquery = { a = { regex = '@' } }\nrespond = {}",
        "path = '/a'\npriority = '@'\nrespond = {}", "prefix = '/a'\nfiles = { root = '@' }"}) {
    std::string text = "[[route]]\n" + keys + "\n" + kListener;
    const LoadResult result = load(text.replace(text.find('@'), 1, "${env.WP_VALUE}"));
    EXPECT_EQ(result.settings, nullptr) << keys;
    EXPECT_THAT(render(result.diagnostics), Not(HasSubstr("unter2")));
  }
}

TEST_F(LoadVariables, StayOutOfDefaultNames) {
  set("Se=cret");
  const auto route =
      route_with("path = '/${env.WP_VALUE}'\nheaders = { k = '${env.WP_VALUE}' }\nrespond = {}");
  EXPECT_EQ(route->name, "/${env.WP_VALUE} headers=k=${env.WP_VALUE}");
  EXPECT_THAT(route->rule.conditions.headers.at(0).values, ElementsAre("Se=cret"));
}

TEST_F(LoadVariables, LeaveTextThatOnlyLooksLikeTheirValue) {
  set("a");
  const auto route = route_with(
      "path = '/a/${env.WP_VALUE}'\nhosts = ['a.example', '${env.WP_VALUE}.test']\n"
      "query.a.regex = 'a${env.WP_VALUE}+'\nrespond = {}");
  EXPECT_EQ(route->name,
            "/a/${env.WP_VALUE} hosts=${env.WP_VALUE}.test,a.example query=a~(a${env.WP_VALUE}+)");
}

TEST_F(LoadVariables, KeepTheirWrittenFormWhateverAParserMakesOfThem) {
  set("v1.2.3-Rc");
  const auto route = route_with(
      "path = '/'\nversion = '${env.WP_VALUE}'\nmethods = '${env.WP_VALUE}'\n"
      "hosts = '${env.WP_UNSET:-www}.${env.WP_VALUE}.'\nrespond = {}");
  EXPECT_EQ(route->written.of("1.2.3-Rc"), "${env.WP_VALUE}");
  EXPECT_THAT(route->written.of(route->rule.conditions.methods), ElementsAre("${env.WP_VALUE}"));
  EXPECT_THAT(route->written.of(route->rule.conditions.hosts), ElementsAre("www.${env.WP_VALUE}."));
  EXPECT_EQ(route->redactor.redact("/x?v=1.2.3-Rc"), "/x?v=${env.WP_VALUE}");
}

TEST_F(LoadVariables, MayBeMissingWhereSecretsAreNotNeeded) {
  const LoadResult result = load_without_secrets(R"(
    server = { workers = "${env.WP_A}", watch = "${env.WP_A}" }
    admin = { address = "${env.WP_A}", token = "${file.absent}" }
    listener = { address = ":${env.WP_B}" }
    upstream.u = { servers = ["${env.WP_A}", "${env.WP_B}"] }
    route = [
      { path = "/a", upstream = "${env.WP_A}", rewrite = "${env.WP_B}" },
      { path = "/a", version = "${env.WP_A}", respond = {} },
      { path = "${env.WP_A}", respond = {} },
      { prefix = "/b", files = { root = "${env.WP_A}" } },
    ])");
  EXPECT_THAT(headlines(result),
              ElementsAre(HasSubstr("route at t.toml:8 left out: ${env.WP_A} is not set"),
                          HasSubstr("route at t.toml:9 left out")));
  ASSERT_NE(result.settings, nullptr);
  EXPECT_EQ(result.settings->listeners.size(), 1);
  EXPECT_NE(action_of<actions::Proxy>(result.settings->routes.at(0)).main_upstream, nullptr);
}

TEST_F(LoadVariables, ThatAreMissingExcuseOnlyTheConditionThatHasThem) {
  const auto load_group = [](const std::string& keys) {
    return load_without_secrets(
        "[[group]]\nmethods = 'GET'\nhosts = 'a.example'\n[[group.route]]\npath = '/'\n"
        "respond = {}\nhosts = '${env.WP_A}'\n" +
        keys + kListener + kRoute);
  };
  EXPECT_THAT(headlines(load_group("")), ElementsAre(HasSubstr("left out: ${env.WP_A}")));
  EXPECT_THAT(headlines(load_group("methods = 'PUT'\n")),
              ElementsAre(HasSubstr(R"(no request meets both these "methods")")));
}

TEST_F(LoadVariables, ThatAreMissingHideNoOtherFault) {
  const LoadResult result = load_without_secrets(
      std::string("[[route]]\npath = '/'\nrespond = { body = '${env.WP_A} ${pth}' }\n") +
      kListener);
  EXPECT_THAT(headlines(result), ElementsAre(HasSubstr("pth")));
}

TEST_F(LoadVariables, ThatAreMissingSkipOnlyTheTestsThatTheyMayAffect) {
  const LoadResult result = load_without_secrets(R"(
    listener = { address = ":1" }
    route = [
      { path = "/a/:id", headers = { key = "${env.WP_A}" }, respond = {} },
      { path = "/b", respond = { body = "${env.WP_A}" } },
    ]
    test = [
      { request = "GET /a/1", expect = { status = 200 } },
      { request = "GET /b", expect = { status = 200 } },
    ])");
  EXPECT_THAT(headlines(result), ElementsAre(AllOf(HasSubstr(":8:"), HasSubstr("skipped"))));
  ASSERT_NE(result.settings, nullptr);
  EXPECT_THAT(result.settings->tests, ElementsAre(testing::Field(&RouteTest::url, "/b")));
}

}  // namespace
}  // namespace waypost::config
