#include "waypost/nginx/site/routes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "waypost/base/escape.h"
#include "waypost/base/text.h"
#include "waypost/nginx/model/catalog.h"
#include "waypost/routing/pattern.h"

namespace waypost::nginx {
namespace {

constexpr size_t kMostRunsOfARegion = 20'000;

// What one run has come to.
struct Case {
  Route route;
  std::string text;
};

using Cases = std::vector<Case>;

std::string literal_pattern(std::string_view text) {
  static constexpr ByteSet kInert(
      [](char c) { return c > ' ' && c <= '~' && !is_one_of(c, R"(:*()?%#{}<>\)"); });
  std::string pattern;
  append_percent_encoded(pattern, text, kInert);
  return pattern;
}

std::string pattern_of(const Region& region) {
  return literal_pattern(region.text) + (region.is_exact ? "" : "*");
}

// Whether nginx takes the location off the path, and puts something else in its place.
bool replaces_its_text(const Scope& location) {
  if (location.own("alias") != nullptr) return true;
  const Directive* pass = location.own("proxy_pass");
  if (pass == nullptr || is_one_of('$', pass->argument(0))) return false;
  const std::string_view url = pass->argument(0);
  const size_t path = url.find('/', url.find("//") + 2);
  return path != std::string_view::npos && url.substr(path) != location.text;
}

void add_regions(const Scope& level, std::set<Region>& regions) {
  for (const Scope& location : level.children) {
    if (location.kind != Scope::Kind::kLocation || location.match == Scope::Match::kNamed ||
        location.is_regex())
      continue;
    const Region region{location.text, location.match == Scope::Match::kExact};
    const std::string& text = region.text;
    if (const auto pattern =
            routing::Pattern::parse(pattern_of(region), routing::PatternKind::kPath);
        !pattern) {
      if (!text.starts_with('/') || text.find("//") != std::string::npos ||
          text.find("/.") != std::string::npos)
        continue;
      throw Fault(location.directive.place,
                  "this location cannot be a pattern: " + pattern.error().message);
    }
    regions.insert(region);
    if (text.size() > 1 && text.ends_with('/') && passes_on(&location))
      regions.insert({text.substr(0, text.size() - 1), true});
    // What follows `/api` may start with a slash or not, and a template must know which.
    if (!region.is_exact && !text.ends_with('/') && !text.ends_with('.') &&
        replaces_its_text(location))
      regions.insert({{text, true}, {text + '/', false}});
    // A folder's index may have a location of its own.
    if (region.is_exact && may_restrict(location) &&
        text.substr(text.rfind('/')).starts_with("/index."))
      regions.insert({text.substr(0, text.rfind('/') + 1), true});
    add_regions(location, regions);
  }
}

// Whether the later route takes all that the earlier one does, and does the same with it.
bool makes_idle(const Route& later, const Route& earlier) {
  const auto is_asked_too = [&earlier](const toml::Fields::Field& test) {
    const std::string* own = earlier.rule.find(test.first);
    return own != nullptr && *own == test.second;
  };
  return later.handling.keys == earlier.handling.keys &&
         later.handling.plugins() == earlier.handling.plugins() &&
         std::ranges::all_of(later.rule, is_asked_too) &&
         (later.source == earlier.source || later.handling.is_blocking);
}

// From the last to the first.
Cases cases_in(const Region& region, const Scope& server, Arrival& arrival,
               Translation& translation) {
  std::vector<Route> runs;
  Choices choices;
  do {
    if (runs.size() == kMostRunsOfARegion)
      throw Fault(
          server.directive.place,
          fmt::format("the conditions here combine in over {} ways for one location", runs.size()));
    translation.count_step(server.directive);
    Request request(region, arrival, choices);
    Walk walk(translation, server, request);
    walk.start();
    Handling handling = handling_of(walk);
    handling.names_rest = request.has_spelt("param.rest");
    runs.push_back({&walk.scope().location(), request.conditions(), std::move(handling)});
  } while (choices.start_next_run());

  Cases cases;
  std::ranges::reverse(runs);
  for (Route& run : runs) {
    if (!cases.empty() && makes_idle(cases.back().route, run)) continue;
    std::string text = run.source->directive.place.to_string() + run.text();
    cases.push_back({std::move(run), std::move(text)});
  }
  return cases;
}

class RouteMerger {
 public:
  explicit RouteMerger(std::map<Region, Cases> regions) : regions_(std::move(regions)) {}

  std::vector<Route> run() {
    for (const auto& [region, cases] : regions_) {
      const auto outer = enclosing(region);
      if (outer != regions_.end() &&
          std::ranges::equal(cases, outer->second, {}, &Case::text, &Case::text) &&
          std::ranges::none_of(cases, names_rest))
        continue;
      kept_.insert(region);
    }
    for (const Region& region : kept_) add_region(region);

    std::vector<Route> routes;
    for (auto& [text, drafts] : drafts_) {
      for (Draft& draft : drafts) routes.push_back(finished(draft));
    }
    return routes;
  }

 private:
  struct Draft {
    Route route;
    int priority = 0;
    // Whether it takes all that its regions' other routes do not.
    bool is_last = false;
    std::vector<const Region*> regions;
  };

  static bool names_rest(const Case& one) { return one.route.handling.names_rest; }

  std::map<Region, Cases>::const_iterator enclosing(const Region& region) const {
    for (size_t size = region.text.size() - (region.is_exact ? 0 : 1); size > 0; --size) {
      if (const auto found = regions_.find({region.text.substr(0, size)}); found != regions_.end())
        return found;
    }
    return regions_.end();
  }

  // A route with any condition goes before one with none, so those two need no priorities.
  void add_region(const Region& region) {
    int least = 0;
    for (const Case& one : regions_.at(region)) {
      std::vector<Draft>& drafts = drafts_[one.text];
      auto known = std::ranges::find_if(
          drafts, [least](const Draft& draft) { return draft.priority >= least; });
      Draft& draft = known != drafts.end()
                         ? *known
                         : drafts.emplace_back(Draft{one.route, least, one.route.rule.empty()});
      draft.regions.push_back(&region);
      least = draft.priority + (draft.is_last ? 0 : 1);
      if (one.route.handling.is_proxy && lacks_a_guard(one.route, region))
        draft.route.handling.keys.set("public", "true");
    }
  }

  // nginx has it so, and `check` would ask whether that is meant.
  bool lacks_a_guard(const Route& route, const Region& region) const {
    const Cases& own = regions_.at(region);
    const auto has_more = [&](const Case& other) {
      const auto is_lacking = [&route](const std::string& guard) {
        return std::ranges::count(route.handling.guards, guard) == 0;
      };
      // A block with a condition goes first, if it is here too.
      const Route& rival = other.route;
      const bool goes_first = !rival.rule.empty() && route.rule.empty() &&
                              std::ranges::count(own, other.text, &Case::text) > 0;
      return (rival.is_block() && !goes_first) ||
             std::ranges::any_of(rival.handling.guards, is_lacking);
    };
    for (auto at = regions_.find(region); at != regions_.end(); at = enclosing(at->first)) {
      if (std::ranges::any_of(at->second, has_more)) return true;
    }
    return false;
  }

  // A prefix also takes its path without the slash, so that must have a route of its own.
  bool can_be_prefix(const Draft& draft) const {
    const Region& region = *draft.regions.front();
    const Handling& handling = draft.route.handling;
    if (!draft.is_last || draft.regions.size() > 1 || region.is_exact ||
        !region.text.ends_with('/'))
      return false;
    if (region.text != "/" &&
        !kept_.contains({region.text.substr(0, region.text.size() - 1), true}))
      return false;
    return !handling.replace_prefix.empty() || !handling.names_rest;
  }

  Route finished(Draft& draft) const {
    Route& route = draft.route;
    toml::Fields rule;
    if (can_be_prefix(draft)) {
      const std::string& text = draft.regions.front()->text;
      rule.set("prefix",
               toml::string(literal_pattern(text.substr(0, std::max<size_t>(text.size() - 1, 1)))));
      if (!route.handling.replace_prefix.empty())
        route.handling.keys.rename("rewrite", "replace_prefix", route.handling.replace_prefix);
    } else {
      Names patterns;
      for (const Region* region : draft.regions)
        patterns.push_back(toml::string(pattern_of(*region)));
      rule.set("path", toml::one_or_list(patterns));
    }
    rule.set_all(route.rule);
    if (draft.priority != 0) rule.set("priority", std::to_string(draft.priority));
    route.rule = std::move(rule);
    route.priority = draft.priority;
    const std::string& text = route.source->text;
    route.adds_slash = std::ranges::all_of(
        draft.regions, [&text](const Region* region) { return region->text + '/' == text; });
    return std::move(route);
  }

  std::map<Region, Cases> regions_;
  std::set<Region> kept_;
  std::map<std::string, std::vector<Draft>> drafts_;
};

void number_scopes(const Scope& scope, std::map<const Scope*, size_t>& places) {
  for (const Scope& child : scope.children) number_scopes(child, places);
  places.emplace(&scope, places.size());
}

}  // namespace

bool Route::is_block() const {
  const bool has_condition = std::ranges::any_of(rule, [](const toml::Fields::Field& field) {
    return field.first != "path" && field.first != "prefix";
  });
  return handling.is_blocking && (source->kind == Scope::Kind::kLocation || has_condition);
}

std::string Route::text() const {
  return toml::lines(rule) + toml::lines(handling.keys) + toml::list(handling.plugins());
}

std::vector<Route> routes_of(const Scope& server, Arrival& arrival, Translation& translation) {
  std::set<Region> regions = {{"/"}};
  add_regions(server, regions);
  std::map<Region, Cases> cases;
  for (const Region& region : regions)
    cases[region] = cases_in(region, server, arrival, translation);
  std::vector<Route> routes = RouteMerger(std::move(cases)).run();

  // As in the file; and one location's as they are tried.
  std::map<const Scope*, size_t> places;
  number_scopes(server, places);
  std::ranges::stable_sort(routes, {}, [&places](const Route& route) {
    return std::tuple(places.at(route.source), route.adds_slash, -route.priority,
                      -std::ranges::distance(route.rule));
  });
  return routes;
}

}  // namespace waypost::nginx
