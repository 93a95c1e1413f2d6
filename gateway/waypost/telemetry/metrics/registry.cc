#include "waypost/telemetry/metrics/registry.h"

#include <utility>

namespace waypost::telemetry {
namespace {

// A route's histogram spans its versions, and must not fall when one of them goes.
auto keeping_durations(Registry& registry) {
  return [&registry](const Identity& identity, const RouteStats& gone) {
    if (gone.is_used())
      gone.add_durations_to(registry.past_durations[std::string(identity.name())]);
  };
}

}  // namespace

Registry::Registry(size_t workers, std::string version_text)
    : version(std::move(version_text)),
      traffic(std::make_shared<TrafficStats>(workers)),
      routes(workers),
      upstreams(workers),
      servers(workers),
      listeners(workers),
      plugins(workers),
      caches(workers) {}

std::shared_ptr<RouteStats> Registry::route(std::string_view name, std::string_view route_version) {
  return routes.find_or_add(Identity(name, route_version), keeping_durations(*this));
}

void Registry::sweep() {
  routes.sweep(keeping_durations(*this));
  std::erase_if(past_durations, [this](const auto& past) { return !routes.has_name(past.first); });
  upstreams.sweep();
  servers.sweep();
  listeners.sweep();
  plugins.sweep();
  caches.sweep();
}

}  // namespace waypost::telemetry
