#pragma once

#include <memory>
#include <string>
#include <vector>

#include "waypost/config/sections/definitions.h"

namespace waypost::config {

// What the reader of one plugin may refer to, and has.
struct PluginScope {
  ListenerCatalog& listeners;
  UpstreamCatalog& upstreams;
  PluginSettings& plugin;
};

// For a PluginList, which the reader of routes fills. A plugin's content has its own fingerprint.
inline auto takes_plugin_names() {
  return takes::list(takes::string()).read_elsewhere().compared_by([](const PluginList& plugins) {
    return digest_of_list(plugins, [](const auto& plugin) { return digest_of(plugin->name); });
  });
}

// One [plugin.NAME].
DefinedPlugin read_plugin(const Value& definition, const PluginTypes& types,
                          ListenerCatalog& listeners, UpstreamCatalog& upstreams);

}  // namespace waypost::config
