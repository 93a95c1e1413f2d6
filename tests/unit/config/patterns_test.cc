#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/unit/config/tables.h"

namespace waypost::config {
namespace {

TEST(PatternLists, AGroupsPrefixesAndRegexesJoinThoseOfItsRoutes) {
  const auto settings = settings_of(std::string(kListener) + R"(
    [[group]]
    prefix = ["/a", "/b/:p"]
    path_regex = '.*[0-9]'
    route = { path = ["/x*", "/:q"], path_regex = '/(?P<r>.).*', respond.body = "${param.p}${param.r}" }
  )");
  std::vector<std::string_view> patterns;
  for (const auto& route : settings->routes) {
    patterns.push_back(route->rule.pattern.text());
    EXPECT_EQ(route->rule.pattern.regexes().size(), 2);
    EXPECT_EQ(route->name, settings->routes.front()->name);
  }
  EXPECT_THAT(patterns, testing::ElementsAre("/a/x*", "/a/:q", "/b/:p/x*", "/b/:p/:q"));
  EXPECT_EQ(settings->route_count(), 1);
}

TEST(PatternLists, TheirOrderChangesNeitherNameNorFingerprint) {
  const auto one = route_with("path = ['/a', '/b']\npath_regex = ['/.', '.*']\nrespond = {}");
  const auto other = route_with("path = ['/b', '/a']\npath_regex = ['.*', '/.']\nrespond = {}");
  EXPECT_EQ(one->name, other->name);
  EXPECT_EQ(one->fingerprint, other->fingerprint);
  for (const std::string keys :
       {"path = ['/a', '/c']\npath_regex = ['/.', '.*']", "path = ['/a', '/b']\npath_regex = '/.'"})
    EXPECT_NE(route_with("name = 'n'\nrespond = {}\n" + keys)->fingerprint,
              route_with("name = 'n'\nrespond = {}\npath = ['/a', '/b']\npath_regex = ['/.', '.*']")
                  ->fingerprint);
}

TEST(PatternLists, EachMistakeGetsOneError) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"path = []", "empty list"},
      {"path = ['/a', 'b']", "starts with"},
      {"path = ['/:a', '/:b']", "take the same paths"},
      {"prefix = ['/a', '/b*']", "drop the wildcard"},
      {"path = ['/:a', '/b/:c']\nrewrite = '/${param.d}'", R"(like the others, has no parameter)"},
      {"path = '/a'\nrewrite = '/${rest}'", R"(what follows a "prefix")"},
      {"path_regex = '('", "invalid regular expression"},
      {"path_regex = '/(?P<1>.)'", "starts with a letter"},
      {"prefix = ['/:a', '/b/:a']\npath_regex = '/(?P<a>.)'", "is repeated"},
      {"path_regex = '/${env.UNSET:-x}'", "cannot hold a variable"},
  };
  for (const auto& [keys, words] : cases) {
    const std::string table = "[[route]]\nupstream = 'users'\n" + keys + '\n';
    EXPECT_THAT(headlines(load(table + kListener + kUpstream)),
                testing::ElementsAre(testing::HasSubstr(words)))
        << keys;
  }
}

}  // namespace
}  // namespace waypost::config
