// Text around a wildcard, and `path_regex`.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <random>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/unit/routing/table.h"
#include "waypost/routing/readings.h"
#include "waypost/routing/trie/rule_index.h"

namespace waypost::routing {
namespace {

TEST(Wildcard, AgreesWithARegexForTheSamePaths) {
  const std::vector<std::pair<std::string, std::string>> twins = {
      {"/a*w", "/a(?P<w>.*)"},
      {"/*w.b", R"(/(?P<w>.*)\.b)"},
      {"/a/a*w.a", R"(/a/a(?P<w>.*)\.a)"},
      {"/a.*w.a", R"(/a\.(?P<w>.*)\.a)"},
      {"/*w.:e", R"(/(?P<w>.*)\.(?P<e>[^/]+))"},
      {"/b*w.:e(a|ab).:f", R"(/b(?P<w>.*)\.(?P<e>a|ab)\.(?P<f>[^/]+))"},
  };
  for (unsigned seed = 0; seed < twins.size(); ++seed) {
    std::mt19937 random(seed);
    const Table wildcard{twins[seed].first};
    const Table regex{"prefix:/ regex:" + twins[seed].second};
    size_t matches = 0;
    for (int i = 0; i < 1000; ++i) {
      std::string path = random() % 2 == 0 ? "/a" : "/b";
      for (size_t count = random() % 5; count > 0; --count)
        path += std::array{"/a", "/", ".a", ".a", ".b", "b", "%2E"}[random() % 7];
      ASSERT_EQ(wildcard.ask(path), regex.ask(path)) << twins[seed].first << " on " << path;
      if (wildcard.ask(path) != "404") ++matches;
    }
    EXPECT_GT(matches, 0) << twins[seed].first;
  }
}

TEST(WholePathTests, FollowTheOptionsForCaseAndTrailingSlashes) {
  const RouterOptions lax{.ignore_case = true, .ignore_trailing_slash = true};
  // A rule, a path, and the answers by default and under both options.
  const std::vector<std::tuple<std::string, std::string, std::string, std::string>> cases = {
      {"/help*", "/help", "#0 rest=", "#0 rest="},
      {"/help*", "/HELP/Me/", "404", "#0 rest=/Me/"},
      {"/*f.png", "/a/B.PNG/", "404", "#0 f=a/B"},
      {"/*f.:e(png)", "/a.PNG", "404", "404"},
      {"/a/*f.png", "/a", "404", "404"},
      {"prefix:/ regex:/a/(?P<n>[a-z]+)", "/A/Bc/", "404", "#0 n=Bc"},
      {"prefix:/ regex:/(?P<n>.*/)", "/a", "404", "#0 n=a"},
      {"prefix:/ regex:/[^a]", "/A", "#0", "#0"},
      {"prefix:/:p regex:/.(?P<x>x)?(?P<y>.*)", "/a%0A%2Fb", "#0 p=a\n/b y=\n/b",
       "#0 p=a\n/b y=\n/b"},
      {"prefix:/ regex:/a.* regex:.*b", "/ac", "404", "404"},
      {"POST prefix:/ regex:/a", "/A", "404", "405 POST"},
  };
  for (const auto& [rule, path, exact, loose] : cases) {
    EXPECT_EQ(Table({rule}, {}).ask(path), exact) << rule << " on " << path;
    EXPECT_THAT(Table({rule}, lax).ask(path), testing::StartsWith(loose)) << rule << " on " << path;
  }
}

TEST(WholePathTests, GuardsSeeThroughLettersWhoseCasesDifferInLength) {
  // The Kelvin sign, and the long s.
  TestRequest sent("/%E2%84%AAiosk/a.j%C5%BF");
  for (const char* text : {"/kio*", "/*f.js", "/kio*f.:e(js)", R"(prefix:/ regex:/k.*\.js)"}) {
    const Rule rule = rule_from(text);
    bool is_found = false;
    RuleIndex(std::array{&rule}, kLeniencies.back())
        .for_each_fit(sent.get(), sent.arena(),
                      [&is_found](uint32_t /*place*/) { return is_found = true; });
    EXPECT_TRUE(is_found) << text;
    EXPECT_FALSE(pattern_matches(rule.pattern, sent.get().path, {})) << text;
  }
}

}  // namespace
}  // namespace waypost::routing
