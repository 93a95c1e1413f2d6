#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <set>
#include <string>
#include <vector>

#include "tests/unit/analysis/diff/tables.h"
#include "waypost/analysis/diff/diff.h"
#include "waypost/analysis/diff/labels.h"
#include "waypost/analysis/examples/examples.h"
#include "waypost/analysis/warnings/shadows.h"

namespace waypost::analysis {
namespace {

// Small tables over few words, so that their routes overlap.
class RandomTables {
 public:
  // What mostly tells the routes apart.
  enum class Theme : bool { kConditions, kPaths };

  explicit RandomTables(unsigned seed, Theme theme = Theme::kConditions)
      : random_(seed), theme_(theme) {}

  std::string route(size_t number) {
    std::string keys = "name='r" + std::to_string(number) + "';";
    if (theme_ == Theme::kPaths) return keys + path_keys() + pick({"upstream='a'", "upstream='b'"});
    const std::string head = pick({"/a", "/a", "/:p", "/:p(a|b)", "/:p([0-9]+)", "/v:version"});
    keys += below(4) == 0 ? "prefix='" + pick({"/", head})
                          : "path='" + head + pick({"", "", "/", "/b", "/:q", "/:q?", "/*"});
    keys += "';";
    keys += rarely({"methods='GET';", "methods=['GET','POST'];", "methods='HEAD';"});
    keys += rarely({"hosts='a.test';", "hosts='*.test';", "listeners='inner';"});
    keys += rarely({"version='1.0.0';", "version='1.1.0';", "version='2.0.0';"});
    keys +=
        rarely({"headers={x='1'};", "headers={x=true};", "headers={x=false};", "query={q='1'};"});
    keys += rarely({"priority=1;"});
    return keys + pick({"upstream='a'", "upstream='a'", "upstream='b'", "respond={}"});
  }

  tables::Routes routes(size_t count) {
    tables::Routes all;
    while (all.size() < count) all.push_back(route(all.size()));
    return all;
  }

  // The routes with one added, removed or replaced.
  tables::Routes edited(tables::Routes routes) {
    const size_t at = below(routes.size());
    const size_t edit = below(3);
    if (edit != 0) routes.erase(routes.begin() + static_cast<ptrdiff_t>(at));
    if (edit != 1) routes.push_back(route(edit == 0 ? routes.size() : at));
    return routes;
  }

  std::string options() {
    return rarely({"[routing]\nignore_case=true", "[routing]\nignore_trailing_slash=true",
                   "[versioning]\ndefault='*'"});
  }

  size_t below(size_t bound) { return random_() % bound; }

 private:
  std::string path_keys() {
    const auto path = [this] {
      return "'" + pick({"", "/a", "/a", "/:p"}) +
             pick({"/b", "/:q", "/*", "/b*", "/*f.js", "/b*f.js", "/*f.:e(js|css)"}) + "'";
    };
    const std::string keys =
        pick({"prefix='/'", "prefix='/a'", "prefix=['/a','/b']", "path=" + path(), "path=" + path(),
              "path=[" + path() + ',' + path() + ']'});
    return keys + ';' +
           rarely({R"(path_regex='.*\.js';)", "path_regex='/a/.*';", "path_regex='/[ab]/b';"}) +
           rarely({"priority=1;"});
  }

  std::string pick(const Texts& texts) { return texts[below(texts.size())]; }
  std::string rarely(const Texts& texts) { return below(4) == 0 ? pick(texts) : ""; }

  std::mt19937 random_;
  Theme theme_;
};

std::vector<SampleRequest> path_universe() {
  std::vector<SampleRequest> all;
  for (const std::string head : {"", "/a", "/A", "/b", "/c", "/a/b", "/a/c", "/b/b"}) {
    for (const char* tail : {"/", "/a", "/b", "/bx", "/c", "/b.js", "/c.js", "/c.css", "/c.js/"})
      all.push_back({.url = head + tail});
  }
  return all;
}

std::vector<SampleRequest> request_universe() {
  std::vector<SampleRequest> all{{.url = "/"}};
  for (const std::string head : {"/a", "/A", "/b", "/7", "/v1", "/v2"}) {
    for (const char* tail : {"", "/", "/b", "/c", "/b/c"}) all.push_back({.url = head + tail});
  }
  const auto vary = [&all](const Texts& values, auto change) {
    const size_t count = all.size();
    for (const std::string& value : values) {
      for (size_t i = 0; i < count; ++i) change(all.emplace_back(all[i]), value);
    }
  };
  vary({"HEAD", "POST"}, [](SampleRequest& one, const auto& value) { one.method = value; });
  vary({"a.test", "b.test", "inner"}, [](SampleRequest& one, const std::string& value) {
    if (value == "inner") {
      one.listener = value;
    } else {
      one.url = "http://" + value + one.url;
    }
  });
  vary({"1", "2", "query"}, [](SampleRequest& one, const std::string& value) {
    if (value == "query") {
      one.url += "?q=1";
    } else {
      one.headers.emplace_back("x", value);
    }
  });
  vary({"1", "2"}, [](SampleRequest& one, const std::string& value) {
    one.headers.emplace_back("Accept-Version", value);
  });
  return all;
}

std::string routes_of(const Explanation& before, const Explanation& after) {
  const auto name = [](const Explanation& one) { return one.route ? one.route->name : "none"; };
  return name(before) + " to " + name(after);
}

void expect_complete_and_real(const config::Settings& before, const config::Settings& after,
                              const std::vector<SampleRequest>& universe) {
  std::set<std::string> reported;
  for (const Change& change : diff_tables(before, after, std::nullopt).changes) {
    const Explanation was = explain(before, change.request, NearMisses::kOff);
    const Explanation is = explain(after, change.request, NearMisses::kOff);
    EXPECT_FALSE(same_outcome(was, is)) << request_label(change.request);
    reported.insert(routes_of(was, is));
  }
  for (const SampleRequest& request : universe) {
    const Explanation was = explain(before, request, NearMisses::kOff);
    const Explanation is = explain(after, request, NearMisses::kOff);
    if (same_outcome(was, is)) continue;
    ASSERT_FALSE(reported.empty()) << request_label(request);
    if (was.route == nullptr && is.route == nullptr) continue;
    ASSERT_THAT(reported, testing::Contains(routes_of(was, is))) << request_label(request);
  }
}

// Returns how many pairs of tables loaded.
size_t compare_random_tables(RandomTables::Theme theme, unsigned seeds,
                             const std::vector<SampleRequest>& universe) {
  size_t compared = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    RandomTables random(seed, theme);
    const tables::Routes old_routes = random.routes(4);
    const tables::Routes new_routes = random.edited(old_routes);
    const std::string old_options = random.options();
    const std::string new_options = random.below(4) == 0 ? random.options() : old_options;
    const auto before = tables::try_load(old_routes, old_options).settings;
    const auto after = tables::try_load(new_routes, new_options).settings;
    if (!before || !after) continue;
    SCOPED_TRACE(
        testing::PrintToString(std::tie(old_routes, old_options, new_routes, new_options)));
    expect_complete_and_real(*before, *after, universe);
    ++compared;
  }
  return compared;
}

TEST(DiffProperty, ShowsEveryMoveBetweenRoutesThatBruteForceFindsAndNothingUnreal) {
  EXPECT_GT(compare_random_tables(RandomTables::Theme::kConditions, 60, request_universe()), 40U);
}

TEST(DiffProperty, DoesSoForListsWildcardsAndPathRegexes) {
  EXPECT_GT(compare_random_tables(RandomTables::Theme::kPaths, 150, path_universe()), 80U);
}

// Returns how many routes were said never to win.
size_t check_random_shadows(RandomTables::Theme theme, size_t route_count,
                            const std::vector<SampleRequest>& universe) {
  size_t shadowed = 0;
  for (unsigned seed = 0; seed < 150; ++seed) {
    RandomTables random(seed, theme);
    const tables::Routes routes = random.routes(route_count);
    const auto table = tables::try_load(routes, random.options()).settings;
    if (!table) continue;
    ValueSampler sampler;
    std::set<const config::RouteSettings*> dead;
    for (const auto& route : table->routes) {
      if (!find_shadows(*table, *route, sampler).empty()) dead.insert(route.get());
    }
    if (dead.empty()) continue;
    shadowed += dead.size();
    for (const SampleRequest& request : universe) {
      if (!dead.contains(explain(*table, request, NearMisses::kOff).route)) continue;
      ADD_FAILURE() << request_label(request) << testing::PrintToString(routes);
      break;
    }
  }
  return shadowed;
}

TEST(WarningsProperty, NoRequestReachesARouteThatIsSaidNeverToWin) {
  EXPECT_GT(check_random_shadows(RandomTables::Theme::kConditions, 10, request_universe()), 5U);
  EXPECT_GT(check_random_shadows(RandomTables::Theme::kPaths, 5, path_universe()), 5U);
}

}  // namespace
}  // namespace waypost::analysis
