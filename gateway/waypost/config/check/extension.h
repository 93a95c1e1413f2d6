#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "waypost/config/settings.h"

namespace waypost::config {

// What a Kubernetes cluster adds to a loaded table. Each part has been checked by itself.
struct Extension {
  std::vector<ListenerSettings> listeners;
  std::vector<std::shared_ptr<const RouteSettings>> routes;
  std::vector<std::shared_ptr<const UpstreamSettings>> upstreams;
  PluginList plugins;
  // Of all of those.
  uint64_t hash = 0;
};

// The file's own parts come first in each list.
std::shared_ptr<const Settings> extend(const Settings& file, Extension extension);

}  // namespace waypost::config
