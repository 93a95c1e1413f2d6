#include "waypost/pipeline/plan/cors.h"

#include <algorithm>
#include <functional>

#include "waypost/base/text.h"
#include "waypost/plugin/host/selection.h"

namespace waypost::pipeline {
namespace {

struct CorsMatch {
  routing::Match match;
  const config::PluginSettings* plugin;
};

bool has_cors(const config::Settings& settings) {
  return std::ranges::any_of(settings.plugins,
                             [](const auto& plugin) { return plugin->traits.handles_cors; });
}

// Matches by what a preflight can tell: no header fields and no version. Sunsets are ignored, so
// that the page gets to see its 410.
CorsMatch match_for_cors(const config::Settings& settings, routing::Request request,
                         const plugin::Caller& caller, Arena& arena) {
  request.preflight = true;
  request.now.reset();
  const auto first_of = [&](const config::PluginList& plugins) {
    const auto found = std::ranges::find_if(plugins, [&](const auto& plugin) {
      return plugin->traits.handles_cors &&
             plugin::applies(*plugin, request, caller, settings.router.options(), arena);
    });
    return found == plugins.end() ? nullptr : found->get();
  };
  const std::function<bool(uint32_t)> answers = [&settings, &first_of](uint32_t rule) {
    return first_of(settings.routes[rule]->plugins) != nullptr;
  };
  request.answers_preflight = &answers;
  const routing::Match match = settings.router.match(request, arena);
  return {match, first_of(plugins_for(settings, match))};
}

// Empty unless the request is a preflight.
std::string_view method_asked_about(const http::RequestHead& head) {
  if (head.method != http::Method::kOptions || !head.headers.find("Origin")) return {};
  return head.headers.find("Access-Control-Request-Method").value_or("");
}

}  // namespace

bool plan_preflight(const config::Settings& settings, Request& request) {
  Plan& plan = request.plan;
  routing::Request asked = plan.request;
  asked.method = method_asked_about(request.head);
  if (asked.method.empty() || !has_cors(settings)) return false;
  const auto [match, plugin] =
      match_for_cors(settings, asked, request.unknown_caller(), request.arena);
  if (plugin == nullptr) return false;
  plan.match = match;
  plan.borrowed = plugin;
  plan.is_preflight = true;
  if (match.outcome == routing::Outcome::kMatched)
    plan.set_route(settings.routes[match.rule].get());
  return true;
}

const config::PluginSettings* cors_for_refusal(const config::Settings& settings, Request& request) {
  // A preflight that found no plugin must not be granted by another method's.
  if (!has_cors(settings) || !method_asked_about(request.head).empty()) return nullptr;
  // A 405 has routes on its path, though none for its method.
  routing::Request asked = request.plan.request;
  std::string_view allowed = request.plan.match.allow;
  const config::PluginSettings* plugin = nullptr;
  do {
    if (!allowed.empty()) asked.method = trim(take_until(allowed, ','));
    plugin = match_for_cors(settings, asked, request.unknown_caller(), request.arena).plugin;
  } while (plugin == nullptr && !allowed.empty());
  return plugin;
}

bool sees_every_answer(const config::PluginSettings& plugin) { return plugin.traits.handles_cors; }

}  // namespace waypost::pipeline
