#include "waypost/pipeline/plan/plan.h"

#include <algorithm>

#include "waypost/http/grpc.h"
#include "waypost/http/hops.h"
#include "waypost/pipeline/plan/cors.h"
#include "waypost/pipeline/plan/loose_paths.h"
#include "waypost/pipeline/plan/outcome.h"
#include "waypost/pipeline/plan/request.h"
#include "waypost/pipeline/plan/sections.h"
#include "waypost/pipeline/plan/versions.h"
#include "waypost/plugin/host/selection.h"
#include "waypost/routing/query.h"

namespace waypost::pipeline {
namespace {

// Few chains of gateways are this long, and each round of a loop holds a connection.
constexpr size_t kMostHopsWhenBusy = 4;

answers::Problem refusal_for(const routing::Match& match, http::Method method) {
  switch (match.outcome) {
    case routing::Outcome::kMethodNotAllowed:
      return {.status = method == http::Method::kOptions ? 204 : 405,
              .detail = "No route takes this method here.",
              .allow = match.allow};
    case routing::Outcome::kNoSuchVersion:
      return {.status = 406,
              .detail = match.wants_date ? "No version is as old as the requested date."
                                         : "No version satisfies the requested range.",
              .available = match.available};
    case routing::Outcome::kMalformedRange:
      return {400, match.wants_date ? "The requested version must be a date, such as 2026-06-01."
                                    : "The requested version is not a valid range."};
    case routing::Outcome::kGone:
      return {410, "The requested version has been retired."};
    default:
      return {404, "No route matches the request."};
  }
}

// False if there were none.
bool remove_owned_fields(const config::PluginList& plugins, http::Headers& fields) {
  const size_t count = fields.size();
  for (const auto& plugin : plugins) plugin::remove_fields(plugin->traits.owned_fields, fields);
  return fields.size() != count;
}

bool remove_owned_fields(const config::Settings& settings, const routing::Match& match,
                         http::Headers& fields) {
  const config::Operation* operation = match.outcome == routing::Outcome::kMatched
                                           ? settings.routes[match.rule]->operation.get()
                                           : nullptr;
  const bool has_removed =
      operation != nullptr && remove_owned_fields(operation->scheme_plugins, fields);
  return remove_owned_fields(plugins_for(settings, match), fields) || has_removed;
}

// Field by field, since the match and the refusal are large and will be overwritten.
void start_afresh(Request& request, const Circumstances& circumstances) {
  Plan& plan = request.plan;
  plan.request = {.method = request.head.method_name,
                  .listener = request.listener,
                  .host = request.head.host,
                  .query = request.head.query(),
                  .headers = &request.head.headers,
                  .now = circumstances.now,
                  .lists_versions = circumstances.lists_versions};
  plan.set_route(nullptr);
  plan.retired = nullptr;
  plan.lifecycle = nullptr;
  plan.readings.reset();
  plan.borrowed = nullptr;
  plan.is_preflight = plan.is_own_path = plan.is_too_large = plan.is_pinned = false;
  plan.failure.reset();
  plan.last_hop.reset();
}

void refuse_unrouted(Plan& plan, const answers::Problem& problem) {
  plan.match = {};
  plan.readings.reset();
  plan.refusal = problem;
}

// For `replace_prefix`, an operation's prefix is all that goes before its own path.
void split_at_base_path(const config::Operation& operation, Plan& plan) {
  const routing::RequestPath& path = plan.request.path;
  const size_t end =
      path.raw_offset(path.size() - std::min(path.size(), operation.segment_count)) - 1;
  plan.match.prefix = path.forward().substr(0, end);
  plan.match.rest = path.forward().substr(end);
}

void choose_route(const config::Settings& settings, Request& request) {
  Plan& plan = request.plan;
  // A field that the route's own plugins would remove must not be what wins it.
  do {
    plan.match = settings.router.match(plan.request, request.arena);
    if (plan.match.outcome == routing::Outcome::kNoSuchVersion ||
        plan.match.outcome == routing::Outcome::kGone)
      leave_default_to_claim(settings, request);
  } while (remove_owned_fields(settings, plan.match, request.head.headers));
  const config::RouteSettings* route = plan.match.outcome == routing::Outcome::kMatched
                                           ? settings.routes[plan.match.rule].get()
                                           : nullptr;
  if (plan.request.path.has_loose_reading() || settings.guards.depend_on_spelling) {
    plan.readings = reading_scope(settings, route);
    if (is_ambiguous(settings, route, plan.request, request.unknown_caller(), *plan.readings,
                     request.arena))
      return refuse_unrouted(plan, {400, plugin::kAmbiguousPath});
  }
  if (route != nullptr) {
    plan.set_route(route);
    plan.lifecycle = route->lifecycle.get();
    if (route->operation && route->rule.pattern.kind() == routing::PatternKind::kPath)
      split_at_base_path(*route->operation, plan);
    return;
  }
  if (plan.match.outcome == routing::Outcome::kGone) {
    plan.retired = settings.routes[plan.match.rule].get();
    plan.lifecycle = plan.retired->lifecycle.get();
  }
  plan.refusal = refusal_for(plan.match, request.head.method);
  plan.borrowed = cors_for_refusal(settings, request);
}

// One team's plugin must not take a path from another team's route that names the host more
// closely.
bool yields_to_cluster_route(const config::Settings& settings, const config::OwnPath& own,
                             Request& request) {
  if (request.plan.request.section.empty()) return false;
  const routing::Match match = settings.router.match(request.plan.request, request.arena);
  if (match.outcome != routing::Outcome::kMatched) return false;
  const routing::Conditions& where = settings.routes[match.rule]->rule.conditions;

  return !where.section.empty() && std::ranges::any_of(where.hosts, [&](const std::string& host) {
    return routing::host_matches(host, request.head.host) &&
           routing::host_closeness(host) > routing::host_closeness(own.host);
  });
}

// False unless the path is a plugin's own here.
bool plan_own_path(const config::Settings& settings, Request& request) {
  if (settings.own_paths.empty()) return false;
  const auto places = std::ranges::equal_range(
      settings.own_paths, request.head.path(), {},
      [](const config::OwnPath& own) -> std::string_view { return own.path; });

  const auto found = std::ranges::find_if(places, [&](const config::OwnPath& own) {
    return (own.host.empty() || routing::host_matches(own.host, request.head.host)) &&
           (own.listener.empty() || own.listener == request.listener ||
            own.listener == request.plan.request.section) &&
           !yields_to_cluster_route(settings, own, request);
  });
  if (found == places.end()) return false;
  refuse_unrouted(request.plan, {302, "A plugin answers this path by itself."});
  request.plan.borrowed = found->plugin;
  request.plan.is_own_path = true;
  return true;
}

// Those of the route's own plugins go once these have run.
void remove_others_cookies(const config::Settings& settings, Request& request) {
  for (const auto& owner : settings.cookie_owners) {
    if (std::ranges::count(request.plan.route->plugins, owner) == 0)
      routing::remove_cookies(request.head.headers, owner->traits.own_cookies, request.arena);
  }
}

void route_request(const config::Settings& settings, Request& request) {
  if (request.head.target == "*") {
    return refuse_unrouted(
        request.plan, {.status = 204, .allow = "GET, HEAD, POST, PUT, DELETE, PATCH, OPTIONS"});
  }
  const auto path = routing::RequestPath::parse(request.head.path(), request.arena);
  if (path.error() != routing::PathError::kNone)
    return refuse_unrouted(request.plan, {400, describe(path.error())});
  request.plan.request.path = path;
  if (!settings.kubernetes.gateway.empty()) {
    const Placement placement = placement_of(settings, request);
    request.plan.request.section = request.arena.copy(placement.section);
    if (placement.is_misdirected)
      return refuse_unrouted(request.plan, {421, "This connection was opened for another host."});
  }
  if (plan_own_path(settings, request)) return;
  if (request.head.method == http::Method::kOptions && plan_preflight(settings, request)) return;
  choose_route(settings, request);
}

// With the plugins of the route's main branch, or those that run ahead of its 410.
config::PluginList whole_chain(const config::Settings& settings, const Plan& plan) {
  if (plan.route == nullptr) {
    config::PluginList chain = settings.server.plugins;
    if (plan.retired != nullptr)
      std::ranges::copy(inquirers_of(settings, *plan.retired), std::back_inserter(chain));
    return chain;
  }
  const config::RouteSettings& route = *plan.route;
  const size_t common = route.common_plugins().size();
  config::PluginList chain;
  for (size_t i = 0; i < route.plugins.size(); ++i) {
    if (i < common || route.plugin_branches[i - common] == action_of(route).main_branch())
      chain.push_back(route.plugins[i]);
  }
  return chain;
}

bool seems_to_loop(const http::Headers& fields, bool is_busy) {
  return is_looping(fields) || (is_busy && http::count_gateway_hops(fields) >= kMostHopsWhenBusy);
}

// Whether the action or a plugin may send a request of its own, which could come back.
bool may_call_out(const config::Settings& settings, const Plan& plan) {
  if (plan.route != nullptr && (plan.route->action->is_proxy() || plan.route->action->handler()))
    return true;
  const auto calls_out = [](const auto& plugin) { return !plugin->upstreams.empty(); };
  return std::ranges::any_of(plugins_for(settings, plan.match), calls_out) ||
         (plan.retired != nullptr &&
          std::ranges::any_of(inquirers_of(settings, *plan.retired), calls_out));
}

}  // namespace

void identify(const config::Settings& settings, Request& request, Random& random) {
  http::RequestHead& head = request.head;
  request.target = head.target;
  if (!settings.server.request_id.trust) head.headers.remove(http::FieldId::kXRequestId);
  request.origin = identify_origin(head, request.peer.address, settings.server, random,
                                   request.arena, request.peer.tls != nullptr ? "https" : "http");
  request.is_grpc = head.protocol == http::Protocol::kHttp2 && http::grpc::is_grpc(head.headers);
}

void plan(const config::Settings& settings, const Circumstances& circumstances, Request& request) {
  start_afresh(request, circumstances);
  route_request(settings, request);
  Plan& made = request.plan;
  if (made.is_left_to_borrowed()) return;
  if (seems_to_loop(request.head.headers, circumstances.is_busy) && may_call_out(settings, made)) {
    made.failure = http::Cause::kLoop;
    return;
  }
  if (made.route == nullptr) return;
  remove_others_cookies(settings, request);
  made.is_too_large = request.head.content_length.value_or(0) > made.route->max_body;
  // Before the plugins, so that they have the last word on these fields.
  if (made.route->action->is_proxy()) {
    made.last_hop = count_forward(request.head, request.arena);
    add_forwarding_fields(request.head, request.origin, made.removed_prefix(), request.arena);
  }
}

void plan_unrouted(Request& request) {
  const http::RequestHead& head = request.head;
  request.plan = {.request = {.method = head.method_name,
                              .listener = request.listener,
                              .host = head.host,
                              .headers = &head.headers}};
}

const config::PluginList& plugins_for(const config::Settings& settings,
                                      const routing::Match& match) {
  return match.outcome == routing::Outcome::kMatched ? settings.routes[match.rule]->plugins
                                                     : settings.server.plugins;
}

config::PluginList inquirers_of(const config::Settings& settings,
                                const config::RouteSettings& retired) {
  config::PluginList inquirers;
  size_t needed = 0;
  for (size_t i = settings.server.plugins.size(); i < retired.common_plugins().size(); ++i) {
    const config::PluginOptions::Traits& traits = retired.plugins[i]->traits;
    // One that sets fields may put the credentials where a later one looks for them.
    if (traits.identifies || !traits.replaced_fields.empty())
      inquirers.push_back(retired.plugins[i]);
    if (traits.identifies) needed = inquirers.size();
  }
  inquirers.resize(needed);
  return inquirers;
}

Forecast forecast_chain(const config::Settings& settings, Request& request, bool is_identified) {
  const Plan& made = request.plan;
  if (made.is_left_to_borrowed()) return {{made.borrowed}};
  Forecast forecast;
  if (made.failure) return forecast;

  const config::PluginList chain = whole_chain(settings, made);
  const auto identifies = [](const auto& plugin) { return plugin->traits.identifies; };
  const Request anonymous;
  plugin::Caller caller = is_identified ? request.caller() : request.unknown_caller();
  if (is_identified && std::ranges::any_of(chain, identifies))
    caller = {.address = caller.address, .identity = &anonymous};

  const routing::RouterOptions& options = settings.router.options();
  for (const auto& plugin : chain) {
    if (plugin::applies(*plugin, made.request, caller, options, request.arena)) {
      forecast.plugins.push_back(plugin.get());
      if (!is_identified) continue;
      if (!plugin::permits(*plugin, made.request, caller, options, request.arena))
        forecast.refusal = {403, plugin::kNotPermitted};
      if (identifies(plugin)) caller = request.caller();
    }
    if (!forecast.refusal && is_identified && made.readings &&
        plugin->has_selector(&config::Selector::tests_consumer) &&
        plugin::is_dodged(*plugin, made.request, caller, *made.readings, request.arena))
      forecast.refusal = {400, plugin::kAmbiguousPath};
    if (forecast.refusal) break;
  }
  return forecast;
}

}  // namespace waypost::pipeline
