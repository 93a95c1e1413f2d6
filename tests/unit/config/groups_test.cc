#include <gmock/gmock.h>

#include <string>
#include <variant>

#include "tests/unit/config/tables.h"

namespace waypost::config {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

std::string group_of(const std::string& group, const std::string& route) {
  return "[[group]]\n" + group + "\n[[group.route]]\n" + route + "\n";
}

std::shared_ptr<const RouteSettings> grouped(const std::string& group, const std::string& route) {
  return settings_of(group_of(group, route) + kListener + kUpstream +
                     "[plugin.a]\ntype = 'stamp'\n[plugin.b]\ntype = 'stamp'\n")
      ->routes.at(0);
}

std::string grouped_name(const std::string& group, const std::string& route) {
  return grouped(group + "\nrespond = {}", route)->name;
}

TEST(Groups, JoinPrefixes) {
  EXPECT_EQ(grouped_name("prefix = '/api'", "path = '/a'"), "/api/a");
  EXPECT_EQ(grouped_name("prefix = '/api/'", "path = '/a'"), "/api/a");
  EXPECT_EQ(grouped_name("prefix = '/api'", "path = ''"), "/api");
  EXPECT_EQ(grouped_name("prefix = '/api'", "path = '/'"), "/api/");
  EXPECT_EQ(grouped_name("prefix = '/'", "path = ''"), "/");
  EXPECT_EQ(grouped_name("prefix = '/:t'", "prefix = '/a'"), "/:t/a/**");
  EXPECT_EQ(grouped_name("prefix = '/api'", ""), "/api/**");
  EXPECT_EQ(grouped_name("", "path = '/a'"), "/a");
}

TEST(Groups, IntersectMethodsAndHosts) {
  const auto both = [](const std::string& group, const std::string& route) {
    return grouped_name("prefix = '/'\n" + group, "path = ''\n" + route);
  };
  EXPECT_EQ(both("methods = ['get', 'PUT']", "methods = ['GET', 'POST']"), "GET /");
  EXPECT_EQ(both("methods = 'GET'", "methods = 'HEAD'"), "HEAD /");
  EXPECT_EQ(both("methods = 'HEAD'", "methods = 'GET'"), "HEAD /");
  EXPECT_EQ(both("methods = 'PUT'", ""), "PUT /");
  EXPECT_EQ(both("hosts = '*.a.test'", "hosts = ['x.y.a.test', 'a.test']"), "/ hosts=x.y.a.test");
  EXPECT_EQ(both("hosts = ['*.b.a.test', 'c.test']", "hosts = '*.a.test'"), "/ hosts=*.b.a.test");
}

TEST(Groups, IntersectFieldConditions) {
  const auto both = [](const std::string& group, const std::string& route) {
    return grouped_name("prefix = '/'\nheaders = {" + group + "}", "headers = {" + route + "}");
  };
  EXPECT_EQ(both("A = ['1', '2']", "a = ['2', '3']"), "/** headers=a=2");
  EXPECT_EQ(both("a = true", "a = '1', b = false"), "/** headers=!b,a=1");
  EXPECT_EQ(both("a = { regex = '[0-9]+' }", "a = true"), "/** headers=a~([0-9]+)");
  EXPECT_EQ(both("a = ['1', 'x']", "a = { regex = '[0-9]+' }"), "/** headers=a=1");
  EXPECT_EQ(both("a = { regex = 'x.*' }", "a = { regex = '.*y' }"), "/** headers=a~(.*y),a~(x.*)");
  EXPECT_EQ(both("a = false", "a = false"), "/** headers=!a");
}

TEST(Groups, RunTheirPluginsFirstAndEachOnce) {
  const auto route = grouped("prefix = '/'\nrespond = {}\nplugins = 'b'", "plugins = ['a', 'b']");
  ASSERT_EQ(route->plugins.size(), 2);
  EXPECT_EQ(route->plugins[0]->name, "b");
  EXPECT_EQ(route->plugins[1]->name, "a");
}

TEST(Groups, YieldToTheRoutesOwnValues) {
  const std::string group =
      "prefix = '/:t'\nupstream = 'users'\nreplace_prefix = '/x'\nversion = '1.0.0'\npriority = 3\n"
      "timeouts = { connect = '1s', total = '2s' }";
  const auto inherits = grouped(group, "timeouts = { total = '9s' }\nversion = '2.0.0'");
  const auto& proxy = action_of<actions::Proxy>(inherits);
  EXPECT_EQ(proxy.replace_prefix, "/x");
  EXPECT_EQ(proxy.terms.timeouts.connect, 1s);
  EXPECT_EQ(proxy.terms.timeouts.total, 9s);
  EXPECT_EQ(inherits->rule.priority, 3);
  EXPECT_EQ(inherits->rule.version, *routing::Version::parse("2.0.0"));

  const auto rewrites = grouped(group, "path = '/a'\nrewrite = '/${param.t}'");
  EXPECT_EQ(action_of<actions::Proxy>(rewrites).replace_prefix, "");
  EXPECT_NE(action_of<actions::Proxy>(rewrites).rewrite, nullptr);
  EXPECT_EQ(grouped(group, "path = ''\nrespond = {}")->action->fixed_status(), 200);
}

TEST(Groups, GiveARouteTheFingerprintOfItsFlatForm) {
  EXPECT_EQ(grouped("prefix = '/a'\nupstream = 'users'\nrewrite = '/${param.b}'", "path = '/:b'")
                ->fingerprint,
            route_with("path = '/a/:b'\nupstream = 'users'\nrewrite = '/${param.b}'")->fingerprint);
}

TEST(Groups, KeepTheirPlaceAmongRoutes) {
  const auto settings = settings_of(group_of("respond = {}", "path = '/a'") + kRoute +
                                    group_of("respond = {}", "path = '/z'") + kListener);
  std::vector<std::string> names;
  for (const auto& route : settings->routes) names.push_back(route->name);
  EXPECT_THAT(names, ElementsAre("/a", "/only", "/z"));
}

TEST(Groups, RefuseMistakesOneByOne) {
  const std::string base = "prefix = '/a'\nupstream = 'users'\n";
  expect_one_error_each(
      {
          {group_of(base + "methods = 'GET'", "methods = 'PUT'"), "6:1", "no request meets both"},
          {group_of(base + "hosts = '*.a'", "hosts = 'a'"), "6:1", "t.toml:4:9"},
          {group_of(base + "query = { a = true }", "query = { a = false }"), "6:1", "both"},
          {group_of(base + "query = { a = '1' }", "query = { a = '2' }"), "6:1", "both"},
          {group_of(base + "name = 'x'", ""), "4:1", "no name"},
          {group_of(base + "path = '/x'", ""), "4:1", "takes \"prefix\""},
          {group_of(base + "[[group.group]]", ""), "4:9", "do not nest"},
          {group_of(base + "replace_prefix = '/'", "path = '/b'"), "6:1", "\"rewrite\""},
          {group_of(base, "path = 'b'"), "6:8", "must start with"},
          {group_of(base, "path = '/b/{id}'"), "6:12", ":id"},
          {group_of(base + "version = 'x'", "version = '1.0.0'"), "4:11", "version"},
          {group_of(base + "priority = 'x'", "path = '/b'\n[[group.route]]"), "4:12", "number"},
          {group_of(base + "rewrite = '/${param.id}'", ""), "4:11", "no parameter"},
          {group_of("prefix = '/a'\nupsteam = 'users'", ""), "3:1", "did you mean"},
          {"[[group]]\n" + base + kRoute, "1:1", "no routes"},
      },
      std::string(kListener) + kUpstream);
}

}  // namespace
}  // namespace waypost::config
