#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/unit/analysis/sample_tables.h"
#include "waypost/analysis/explain/explain.h"

namespace waypost::analysis {
namespace {

TEST(NearPatterns, ListsWildcardsAndPathRegexesSayWhyTheyMiss) {
  const auto settings = sample_routes(
      sample_route("list", "path = ['/l/:a([0-9]+)', '/l/:b(x|y)']") +
      sample_route("image", "path = '/img/*name.png'") +
      sample_route("project", "prefix = '/api', path_regex = '/api/[0-9]+'") +
      sample_route("api", "prefix = '/api'") + sample_route("script", "path_regex = '.*[.]php'"));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"/l/7", ""},
      {"/l/z", "list: `b` is `z`, which does not match `x|y`"},
      {"/img/a/b.gif", "image: `a/b.gif` does not fit `*name.png`"},
      {"/api/x", "project: the path does not match the `path_regex` `/api/[0-9]+`"},
      {"/api/7", "api: it matches, but `project` is narrowed by a `path_regex`"},
      {"/a.PHP", "script: the path does not match the `path_regex` `.*[.]php`"},
      {"/elsewhere", ""},
  };
  for (const auto& [url, expected] : cases) {
    std::string misses;
    for (const Rejection& miss : explain(*settings, {.url = url}, NearMisses::kOn).rejected)
      misses += miss.route->name + ": " + miss.reason;
    EXPECT_EQ(misses, expected) << url;
  }
}

}  // namespace
}  // namespace waypost::analysis
