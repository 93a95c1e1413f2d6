#include "waypost/config/check/check.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "waypost/config/check/gateway_plugins.h"
#include "waypost/config/check/guards.h"
#include "waypost/config/check/log_content.h"
#include "waypost/config/check/own_paths.h"
#include "waypost/config/sections/acme.h"
#include "waypost/config/wording.h"

namespace waypost::config {
namespace {

// Of routes that differ in priority alone, the one that takes the requests keeps the plain name.
void tell_default_names_apart(std::span<const DefinedRoute> routes) {
  const auto has_priority = [](const DefinedRoute& route) {
    return route.settings->rule.priority != 0;
  };
  if (std::ranges::none_of(routes, has_priority)) return;
  std::vector<RouteSettings*> unnamed;
  for (const DefinedRoute& route : routes) {
    if (!route.name) unnamed.push_back(route.settings.get());
  }
  std::ranges::sort(unnamed, [](const RouteSettings* a, const RouteSettings* b) {
    return std::tie(a->name, a->rule.version, b->rule.priority) <
           std::tie(b->name, b->rule.version, a->rule.priority);
  });
  const RouteSettings* winner = nullptr;
  for (RouteSettings* route : unnamed) {
    if (winner == nullptr || winner->name != route->name ||
        winner->rule.version != route->rule.version) {
      winner = route;
    } else if (route->rule.priority != winner->rule.priority) {
      route->name += " priority=" + std::to_string(route->rule.priority);
    }
  }
}

// Returns, for each route, whether it was reported.
std::vector<bool> check_conflicts(std::span<const DefinedRoute> routes,
                                  const routing::Router& router) {
  std::vector<bool> is_in_conflict(routes.size());
  for (const auto& [first, second] : router.conflicts()) {
    if (is_in_conflict[second]) continue;
    is_in_conflict[second] = true;
    const RouteSettings& earlier = *routes[first].settings;
    if (earlier.rule.version != routes[second].settings->rule.version) {
      routes[second].definition.error(
          "routes on one pattern cannot mix dates with semantic versions, and the one at " +
          earlier.position.to_string() + " has the other kind");
      continue;
    }
    if (earlier.is_same_route(*routes[second].settings)) {
      const auto shown = [](const RouteSettings& one) {
        return quote(one.written.of(one.rule.pattern.text()));
      };
      routes[second].definition.error("the patterns " + shown(earlier) + " and " +
                                      shown(*routes[second].settings) +
                                      " of this route take the same paths; remove one");
      continue;
    }
    routes[second].definition.error(
        "route " + quote(routes[second].settings->name) + " takes the same requests as route " +
        quote(earlier.name) + " at " + earlier.position.to_string() +
        "; remove one, or tell them apart by path, conditions, version or priority");
  }
  return is_in_conflict;
}

void check_route_names(std::span<const DefinedRoute> routes,
                       const std::vector<bool>& is_in_conflict) {
  // Two default names are alike only where the routes conflict, which has been reported.
  const auto is_named = [](const DefinedRoute& route) { return static_cast<bool>(route.name); };
  if (std::ranges::none_of(routes, is_named)) return;

  std::vector<uint32_t> order(routes.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [routes](uint32_t index) { return routes[index].settings->is_alias; });
  const auto identity = [routes](uint32_t index) {
    return std::tie(routes[index].settings->name, routes[index].settings->rule.version);
  };
  std::ranges::stable_sort(order, {}, identity);
  for (size_t i = 1; i < order.size(); ++i) {
    if (identity(order[i]) != identity(order[i - 1]) || is_in_conflict[order[i]]) continue;
    const RouteSettings& first = *routes[order[i - 1]].settings;
    const DefinedRoute& second = routes[order[i]];
    if (!second.name && !routes[order[i - 1]].name) continue;
    (second.name ? second.name : second.definition)
        .error("a route named " + quote(first.name) +
               (first.rule.version
                    ? " with version " + std::string(first.written.of(first.rule.version->text()))
                    : "") +
               " is already at " + first.position.to_string() + "; rename one of them");
  }
}

}  // namespace

void check_model(Model& model, LoadContext& context) {
  tell_default_names_apart(model.routes);
  Settings& settings = model.settings;
  settings.routes.reserve(model.routes.size());
  for (const DefinedRoute& route : model.routes) settings.routes.push_back(route.settings);
  settings.router = routing::Router(settings.rules(), model.routing.router);
  if (!model.error_scopes.empty()) {
    settings.group_errors =
        std::make_shared<const GroupErrors>(std::move(model.error_scopes), model.routing.router);
  }
  settings.guards = survey_guards(settings, model.routing.exact_paths);
  if (settings.kubernetes.gateway.empty()) {
    settings.own_paths = survey_own_paths(settings, model.catalogs.plugins);
  } else {
    check_gateway_plugins(settings, model.catalogs.plugins);
    settings.own_paths = list_own_paths(settings);
  }
  std::ranges::copy_if(settings.plugins, std::back_inserter(settings.cookie_owners),
                       [](const auto& plugin) { return !plugin->traits.own_cookies.empty(); });
  settings.log_content =
      std::make_shared<const LogContent>(survey_log_content(settings, model.log_fields));
  check_route_names(model.routes, check_conflicts(model.routes, settings.router));

  // After an error, a thing may only seem to be unused.
  if (context.error_count() > 0) return;
  if (model.tls_sections && !context.has_left_out())
    settle_managed_names(model.tls_sections->first, model.tls_sections->second, settings);
  warn_of_hidden_routes(model.routes, settings.own_paths);
  model.catalogs.upstreams.warn_of_unused();
  // A Gateway's routes may name any.
  if (settings.kubernetes.gateway.empty()) model.catalogs.plugins.warn_of_unused();
}

}  // namespace waypost::config
