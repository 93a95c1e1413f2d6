#include "waypost/analysis/diff/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <variant>

#include "waypost/analysis/diff/labels.h"
#include "waypost/analysis/examples/examples.h"
#include "waypost/analysis/examples/selectors.h"
#include "waypost/analysis/explain/arrival.h"
#include "waypost/config/routes/route_keys.h"
#include "waypost/config/sections/upstream.h"
#include "waypost/config/wording.h"

namespace waypost::analysis {
namespace {

using config::RouteSettings;
using config::Settings;

// A route's name is unique together with its version.
std::string identity_of(const RouteSettings& route) {
  return route.name + '\0' + (route.rule.version ? route.rule.version->text() : "");
}

class RouteIndex {
 public:
  explicit RouteIndex(const Settings& settings) {
    for (const auto& route : settings.routes) routes_.emplace(identity_of(*route), route.get());
  }

  // This table's edition of a route of the other, or null.
  const RouteSettings* counterpart(const RouteSettings& route) const {
    const auto found = routes_.find(identity_of(route));
    return found == routes_.end() ? nullptr : found->second;
  }

  bool has_twin(const RouteSettings& route) const {
    const RouteSettings* other = counterpart(route);
    return other != nullptr && other->fingerprint == route.fingerprint &&
           other->rule.priority == route.rule.priority && other->rule.sunset == route.rule.sunset;
  }

 private:
  std::unordered_map<std::string, const RouteSettings*> routes_;
};

template <typename Items>
Texts names_in(const Items& items) {
  Texts names;
  for (const auto& item : items) names.push_back(item->name);
  return names;
}

bool has_listener(const Settings& settings, const std::string& name) {
  return std::ranges::count(settings.listeners, name, &config::ListenerSettings::name) > 0;
}

// Listeners are paired by name. The first ones are also paired if either has no namesake.
std::vector<ExampleListener> paired_listeners(const Settings& before, const Settings& after) {
  const std::string& old_first = before.listeners.front().name;
  const std::string& new_first = after.listeners.front().name;
  std::vector<ExampleListener> pairs;
  if (old_first == new_first) {
    const bool is_implied =
        do_examples_reach_first_listener(before) && do_examples_reach_first_listener(after);
    pairs.push_back({is_implied ? "" : old_first, {old_first}});
  } else if (!has_listener(after, old_first) || !has_listener(before, new_first)) {
    pairs.push_back({"", {old_first, new_first}});
  }
  for (const config::ListenerSettings& listener : before.listeners) {
    const std::string& name = listener.name;
    if (has_listener(after, name) && (name != old_first || name != new_first))
      pairs.push_back({name, {name}});
  }
  return pairs;
}

std::map<int, int> error_statuses(const Settings& settings) {
  std::map<int, int> statuses;
  for (const auto& [refusal, page] : settings.errors) {
    if (page.status != refusal) statuses.emplace(refusal, page.status);
  }
  return statuses;
}

// Whether a route that is the same in both tables must behave the same in both.
bool have_same_ground_rules(const Settings& before, const Settings& after) {
  const auto ground_rules = [](const Settings& settings) {
    const routing::RouterOptions& options = settings.router.options();
    return std::tuple(options.ignore_case, options.ignore_trailing_slash, options.version_header,
                      options.version_query, options.default_range, settings.listeners.front().name,
                      names_in(settings.server.plugins), error_statuses(settings));
  };
  return ground_rules(before) == ground_rules(after) && select_alike(before.plugins, after.plugins);
}

// What a reader would tell two changes apart by.
std::string kind_of(const Change& change) {
  const std::string& method = change.request.method;
  const bool has_same_target = change.before.forward == change.after.forward &&
                               change.before.location == change.after.location;
  std::string kind = has_same_target ? "=" : "!";
  const auto add = [&](const Explanation& side, const Explanation& other) {
    kind += fmt::format("\n{}\n{}\n{}", side.status.value_or(0), side.upstream,
                        fmt::join(side.plugins, "\n"));
    if (side.route == nullptr) return;
    kind += identity_of(*side.route);
    if (side.route->listed_patterns) kind += side.route->rule.pattern.text();
    // Each method that a route gains or loses is news; a HEAD that follows its GET is not.
    if (other.route != nullptr || other.refusal != 405) return;
    const Texts& listed = side.route->rule.conditions.methods;
    if (!listed.empty()) kind += std::ranges::count(listed, method) > 0 ? method : "GET";
  };
  add(change.before, change.after);
  add(change.after, change.before);
  return kind;
}

config::KeyDigests keys_of(const RouteSettings& route) { return config::route_digests(route); }

config::KeyDigests keys_of(const config::UpstreamSettings& upstream) {
  return config::upstream_keys().digests(upstream);
}

config::KeyDigests keys_of(const config::PluginSettings& plugin) { return plugin.key_digests; }

// As in `timeouts, retry`.
template <typename Item>
std::string changed_keys(const Item& before, const Item& after) {
  return fmt::format("{}", fmt::join(keys_of(after).differences(keys_of(before)), ", "));
}

using Routes = std::vector<const RouteSettings*>;
template <typename Item>
using Users = std::unordered_map<const Item*, Routes>;

std::string users_phrase(const Routes& users) {
  constexpr size_t kMostNamed = 5;
  if (users.empty()) return "";
  Texts named;
  for (size_t i = 0; i < users.size() && i < kMostNamed; ++i)
    named.push_back(route_label(*users[i]));
  const size_t others = users.size() - named.size();
  return fmt::format("; it serves {}{}", fmt::join(named, ", "),
                     others > 0 ? fmt::format(" and {} more", others) : "");
}

class Comparison {
 public:
  Comparison(const Settings& before, const Settings& after, std::optional<WallTime> now)
      : before_(before),
        after_(after),
        now_(now),
        old_routes_(before),
        new_routes_(after),
        requests_(sampler_, paired_listeners(before, after)) {}

  TableDiff run() && {
    const std::vector<Subject> subjects = gather_subjects();
    for_each_example_path(subjects, sampler_, [this](const std::string& path, Subjects matching) {
      compare_at(path, matching);
    });
    std::ranges::stable_sort(diff_.changes, {}, [](const Change& change) -> const std::string& {
      return change.request.url;
    });
    note_routes();
    note_definitions();
    note_listeners(before_, after_, "is gone");
    note_listeners(after_, before_, "is new");
    note_exact_paths();
    std::ranges::sort(diff_.notes);
    return std::move(diff_);
  }

 private:
  std::vector<Subject> gather_subjects() const {
    const bool twins_agree = have_same_ground_rules(before_, after_);
    std::vector<Subject> subjects;
    for (const auto& route : before_.routes) {
      if (twins_agree && new_routes_.has_twin(*route)) continue;
      subjects.push_back({route.get(), &before_.router.options()});
    }
    if (twins_agree && subjects.empty() && before_.routes.size() == after_.routes.size()) return {};
    for (const auto& route : after_.routes) {
      subjects.push_back(
          {route.get(), &after_.router.options(), !twins_agree || !old_routes_.has_twin(*route)});
    }
    for (const RouteSettings& selector : old_selectors_)
      subjects.push_back({&selector, &before_.router.options(), !twins_agree});
    for (const RouteSettings& selector : new_selectors_)
      subjects.push_back({&selector, &after_.router.options(), !twins_agree});
    return subjects;
  }

  void compare_at(const std::string& path, Subjects matching) {
    // One refusal in place of another, as 405 for 404, mostly just follows from a route's change.
    std::optional<Change> refusal;
    bool concerns_route = false;
    requests_.for_each(path, matching, [&](const SampleRequest& request) {
      Change change{.request = request};
      change.request.now = now_;
      change.before = explain(before_, change.request, NearMisses::kOff, VersionList::kOff);
      change.after = explain(after_, change.request, NearMisses::kOff, VersionList::kOff);
      if (same_outcome(change.before, change.after)) return;
      if (change.before.route != nullptr || change.after.route != nullptr) {
        concerns_route = true;
        keep(std::move(change));
      } else if (!refusal) {
        refusal = std::move(change);
      }
    });
    if (refusal && !concerns_route) keep(std::move(*refusal));
  }

  void keep(Change change) {
    if (!kinds_.insert(kind_of(change)).second) return;
    const RouteSettings* loser = change.before.route;
    const RouteSettings* winner = change.after.route;
    change.is_taken_by_new_route = loser != nullptr && winner != nullptr &&
                                   !change.before.is_retired && !change.after.is_retired &&
                                   new_routes_.counterpart(*loser) != nullptr &&
                                   old_routes_.counterpart(*winner) == nullptr;
    for (const RouteSettings* route : {loser, winner}) {
      if (route != nullptr) shown_.insert(identity_of(*route));
    }
    diff_.changes.push_back(std::move(change));
  }

  void note_exact_paths() {
    if (before_.guards.exact_paths == after_.guards.exact_paths) return;
    diff_.notes.push_back(fmt::format(
        "[routing] exact_paths is now {}: a request that avoids a guard only by its letter case or "
        "last slash {}",
        after_.guards.exact_paths, after_.guards.exact_paths ? "is proxied" : "gets 400"));
  }

  void note_routes() {
    for (const auto& route : after_.routes) {
      const RouteSettings* old = old_routes_.counterpart(*route);
      if (old == nullptr || old_routes_.has_twin(*route)) continue;
      if (route->is_alias || shown_.contains(identity_of(*route))) continue;
      std::string note = fmt::format("route {} changed in what examples do not compare: {}",
                                     route_label(*route), changed_keys(*old, *route));
      const std::string was = old->redactor.redact(old->action->summary());
      const std::string is = route->redactor.redact(route->action->summary());
      if (was != is) note += fmt::format("\n  before: {}\n  after:  {}", was, is);
      diff_.notes.push_back(std::move(note));
    }
  }

  void note_definitions() {
    Users<config::UpstreamSettings> of_upstreams;
    Users<config::PluginSettings> of_plugins;
    for (const auto& route : after_.routes) {
      if (route->is_alias) continue;
      const auto add_to = [&route](Routes& users) {
        if (users.empty() || users.back() != route.get()) users.push_back(route.get());
      };
      for (const auto* upstream : route->action->upstreams()) add_to(of_upstreams[upstream]);
      for (const auto& plugin : route->plugins) add_to(of_plugins[plugin.get()]);
    }
    note_definitions("upstream", before_.upstreams, after_.upstreams, of_upstreams);
    note_definitions("plugin", before_.plugins, after_.plugins, of_plugins);
  }

  template <typename Items, typename Item>
  void note_definitions(std::string_view kind, const Items& old_items, const Items& new_items,
                        Users<Item>& users) {
    std::map<std::string_view, typename Items::value_type> by_name;
    for (const auto& item : old_items) by_name[item->name] = item;
    for (const auto& item : new_items) {
      const auto old = by_name.find(item->name);
      if (old == by_name.end() || old->second->fingerprint == item->fingerprint) continue;
      diff_.notes.push_back(fmt::format("{} {} changed in {}{}", kind, config::quote(item->name),
                                        changed_keys(*old->second, *item),
                                        users_phrase(users[item.get()])));
    }
  }

  void note_listeners(const Settings& own, const Settings& other, std::string_view news) {
    for (const config::ListenerSettings& listener : own.listeners) {
      if (has_listener(other, listener.name)) continue;
      diff_.notes.push_back(
          fmt::format("listener {} {}", config::quote(own.redact(listener.name)), news));
    }
  }

  const Settings& before_;
  const Settings& after_;
  std::optional<WallTime> now_;
  RouteIndex old_routes_;
  RouteIndex new_routes_;
  std::vector<RouteSettings> old_selectors_ = selectors_of(before_.plugins);
  std::vector<RouteSettings> new_selectors_ = selectors_of(after_.plugins);
  ValueSampler sampler_;
  RequestMaker requests_;
  std::set<std::string> kinds_;
  std::set<std::string> shown_;
  TableDiff diff_;
};

}  // namespace

bool same_outcome(const Explanation& a, const Explanation& b) {
  const auto outcome = [](const Explanation& one) {
    return std::tie(one.version, one.upstream, one.forward, one.location, one.status, one.plugins);
  };
  const bool same_route = a.route != nullptr && b.route != nullptr ? a.route->name == b.route->name
                                                                   : a.route == b.route;
  return same_route && outcome(a) == outcome(b);
}

TableDiff diff_tables(const Settings& before, const Settings& after, std::optional<WallTime> now) {
  return Comparison(before, after, now).run();
}

}  // namespace waypost::analysis
