#include "waypost/pipeline/plan/loose_paths.h"

#include <algorithm>
#include <array>
#include <vector>

#include "waypost/config/check/guards.h"
#include "waypost/plugin/host/selection.h"

namespace waypost::pipeline {
namespace {

using config::RouteSettings;
using routing::Reading;

const config::UpstreamSettings* upstream_of(const RouteSettings* route) {
  return route != nullptr ? route->action->upstream() : nullptr;
}

const config::PluginList& plugins_of(const config::Settings& settings, const RouteSettings* route) {
  return route != nullptr ? route->plugins : settings.server.plugins;
}

// Whether one of its selectors tests a field that the chain may change before the plugin's turn.
bool tests_written_field(const config::PluginSettings& plugin, const config::PluginList& chain) {
  return plugin.has_selector([&chain](const config::Selector& selector) {
    return std::ranges::any_of(selector.rule.conditions.headers, [&chain](const auto& field) {
      return config::writer_of(field.name, chain) != nullptr;
    });
  });
}

// What becomes of a request as it was sent.
struct ExactReading {
  // Null for none.
  const RouteSettings* route;
  const plugin::Caller& caller;
  const config::PluginList& listed;
  // Those of its guards that it skips, though their `if` and `unless` hold for some other reading.
  std::vector<const config::PluginSettings*> skipped;

  // Whether the request is as sure to meet this plugin of `other` as it would be there.
  bool has(const config::PluginList::value_type& plugin, const RouteSettings* other) const {
    // The rules of a Kubernetes route count as one route, but each has its own branches.
    if (route == nullptr ||
        (other != nullptr && other->is_same_route(*route) && other->action == route->action))
      return std::ranges::count(listed, plugin) > 0;
    // Between two operations, their security is compared as a whole.
    if (route->may_skip(*plugin)) return other != nullptr && other->may_skip(*plugin);
    return std::ranges::count(route->common_plugins(), plugin) > 0;
  }
};

// Looks for a guard that the exact reading lacks, among the spellings of one reading of a path's
// separators.
class GuardSearch {
 public:
  // `taker` is the route that takes `request`, or null.
  GuardSearch(const config::Settings& settings, const ExactReading& exact,
              const RouteSettings* taker, const routing::Request& request,
              const routing::ReadingScope& scope, Arena& arena)
      : settings_(settings),
        exact_(exact),
        taker_(taker),
        request_(request),
        scope_(scope),
        arena_(arena) {}

  bool finds_one() {
    if (scope_.has_spellings && settings_.guards.loose_routes) {
      // The taker fits every spelling, so no route after it could win one. And the router has
      // passed over any that fits as it is, for its version or its precedence.
      settings_.guards.loose_routes->for_each_loose_fit(request_, scope_.exact,
                                                        taker_ != nullptr ? &taker_->rule : nullptr,
                                                        arena_, [this](uint32_t index) {
                                                          consider(*settings_.routes[index]);
                                                          return has_found_;
                                                        });
    }
    return has_found_ || ((taker_ != exact_.route || !exact_.skipped.empty()) && taker_has_one());
  }

 private:
  bool taker_has_one() const {
    const std::span<const routing::Leniency> leniencies = scope_.leniencies();
    for (size_t i = 0; i < leniencies.size(); ++i) {
      if (winners_[i] != nullptr) continue;
      const Reading reading(request_, scope_, leniencies[i]);
      if (meets_guard(taker_, reading) ||
          (!leads_to_same_place(taker_) && meets_guard(exact_.route, reading)))
        return true;
    }
    return false;
  }

  void consider(const RouteSettings& route) {
    const routing::Pattern& pattern = route.rule.pattern;
    for (size_t i = 0; i < routing::kLeniencies.size() && !has_found_; ++i) {
      const Reading reading(request_, scope_, routing::kLeniencies[i]);
      const routing::Pattern*& winner = winners_[i];
      // Of two spellings that are both loose, a backend may have either.
      if (winner != nullptr && !routing::are_spellings(*winner, pattern, request_.path)) continue;
      if (!reading.fits(pattern)) continue;
      has_found_ = meets_guard(&route, reading);
      if (winner == nullptr && leads_to_same_place(&route)) winner = &pattern;
    }
  }

  // Whether a client could have the same of the same backend by this route. If not, as where it
  // answers by itself, it hides no guard that lies beneath it.
  bool leads_to_same_place(const RouteSettings* route) const {
    const config::UpstreamSettings* upstream = upstream_of(route);
    return upstream != nullptr && upstream == upstream_of(exact_.route) &&
           route->action->new_target() == nullptr && route->action->new_prefix().empty() &&
           !route->rule.version && !route->rule.sunset;
  }

  bool meets_guard(const RouteSettings* route, const Reading& reading) const {
    if (route != nullptr && upstream_of(exact_.route) != nullptr &&
        (config::is_blocking(*route) || config::has_stricter_operation(*route, exact_.route)))
      return true;
    const config::PluginList& chain = plugins_of(settings_, route);
    return std::ranges::any_of(chain, [&](const auto& plugin) {
      if (std::ranges::count(exact_.skipped, plugin.get()) > 0)
        return plugin::may_refuse(*plugin, reading, exact_.caller, arena_);
      if (!plugin->is_guard() || exact_.has(plugin, route)) return false;
      // As for a preflight, fields that cannot be known yet neither exclude nor exempt.
      routing::Request request = request_;
      request.preflight = tests_written_field(*plugin, chain);
      return plugin::may_refuse(*plugin, reading.of(request), exact_.caller, arena_);
    });
  }

  const config::Settings& settings_;
  const ExactReading& exact_;
  const RouteSettings* taker_;
  const routing::Request& request_;
  const routing::ReadingScope& scope_;
  Arena& arena_;
  // For each leniency, once it has been found.
  std::array<const routing::Pattern*, routing::kLeniencies.size()> winners_{};
  bool has_found_ = false;
};

const RouteSettings* taker_of(const config::Settings& settings, const routing::Request& request,
                              Arena& arena) {
  const routing::Match match = settings.router.match(request, arena);
  const bool is_taken =
      match.outcome == routing::Outcome::kMatched || match.outcome == routing::Outcome::kGone;
  return is_taken ? settings.routes[match.rule].get() : nullptr;
}

}  // namespace

routing::ReadingScope reading_scope(const config::Settings& settings, const RouteSettings* route) {
  return {.exact = settings.router.options(),
          .has_spellings = settings.guards.depend_on_spelling && upstream_of(route) != nullptr,
          .named = route != nullptr ? &route->rule.pattern : nullptr};
}

bool is_ambiguous(const config::Settings& settings, const RouteSettings* route,
                  const routing::Request& request, const plugin::Caller& caller,
                  const routing::ReadingScope& scope, Arena& arena) {
  if (request.path.has_loose_reading() && request.path.loose_reading(arena).had_parent_step())
    return true;
  if (!settings.guards.are_present) return false;

  ExactReading exact{route, caller, plugins_of(settings, route)};
  for (const auto& plugin : exact.listed) {
    if ((plugin->is_conditional() || !plugin->traits.access.empty()) &&
        plugin::is_dodged(*plugin, request, caller, scope, arena))
      exact.skipped.push_back(plugin.get());
  }
  if (GuardSearch(settings, exact, route, request, scope, arena).finds_one()) return true;
  if (!scope.has_other_separators(request.path)) return false;
  return routing::any_separator_reading(request, [&](const routing::Request& other, Arena& space) {
    const RouteSettings* taker = taker_of(settings, other, space);
    return GuardSearch(settings, exact, taker, other, scope, space).finds_one();
  });
}

}  // namespace waypost::pipeline
