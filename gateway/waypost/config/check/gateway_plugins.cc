#include "waypost/config/check/gateway_plugins.h"

#include <map>
#include <string_view>

#include "waypost/config/wording.h"

namespace waypost::config {

void check_gateway_plugins(const Settings& settings, const PluginCatalog& catalog) {
  std::map<std::string_view, const PluginSettings*> owners;
  for (const auto& plugin : settings.plugins) {
    for (const std::string& path : plugin->traits.own_paths) {
      const PluginSettings* owner = owners.try_emplace(path, plugin.get()).first->second;
      if (owner == plugin.get()) continue;
      catalog.definition_of(plugin->name)
          .key_error("plugins " + quote(owner->name) + " and " + quote(plugin->name) +
                     " both answer " + quote(path) +
                     ", and the Gateway's routes may name both on one host; give one of them "
                     "another path");
    }
  }
  for (const auto& plugin : settings.server.plugins) {
    if (plugin->parameters.empty()) continue;
    catalog.definition_of(plugin->name)
        .key_error("[server] runs this plugin on the Gateway's routes too, which may lack " +
                   ParameterUse::spelling_of(plugin->parameters.front()));
  }
}

}  // namespace waypost::config
