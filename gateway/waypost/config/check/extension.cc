#include "waypost/config/check/extension.h"

#include <algorithm>
#include <iterator>

#include "waypost/config/check/guards.h"
#include "waypost/config/check/own_paths.h"

namespace waypost::config {

std::shared_ptr<const Settings> extend(const Settings& file, Extension extension) {
  auto settings = std::make_shared<Settings>(file);
  const auto append = [](auto& all, auto& more) {
    all.insert(all.end(), std::make_move_iterator(more.begin()),
               std::make_move_iterator(more.end()));
  };
  if (!extension.listeners.empty() &&
      file.listeners.front().origin == ListenerSettings::Origin::kStandIn)
    settings->listeners.clear();
  append(settings->listeners, extension.listeners);
  append(settings->routes, extension.routes);
  append(settings->upstreams, extension.upstreams);
  append(settings->plugins, extension.plugins);
  settings->router = routing::Router(settings->rules(), file.router.options());
  settings->guards = survey_guards(*settings, file.guards.exact_paths);
  settings->own_paths = list_own_paths(*settings);
  settings->hash = digest_of(file.hash, extension.hash);
  return settings;
}

}  // namespace waypost::config
