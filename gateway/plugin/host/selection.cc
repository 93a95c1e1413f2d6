#include "waypost/plugin/host/selection.h"

#include <algorithm>

#include "waypost/base/text.h"
#include "waypost/http/syntax.h"

namespace waypost::plugin {

bool applies(const config::PluginSettings& plugin, const routing::Request& request,
             const routing::RouterOptions& options, Arena& arena) {
  const auto is_included = [&](const routing::Rule& rule) {
    return routing::matches(rule, request, options, arena);
  };
  // A preflight does not show the fields that would earn an exemption.
  const auto is_exempt = [&](const routing::Rule& rule) {
    return (!request.preflight || rule.conditions.headers.empty()) &&
           routing::matches(rule, request, options, arena, routing::Repeated::kAllValues);
  };
  return (plugin.only_if.empty() || std::ranges::any_of(plugin.only_if, is_included)) &&
         std::ranges::none_of(plugin.unless, is_exempt);
}

const config::PluginSettings* find_cors(const config::PluginList& plugins,
                                        const routing::Request& request,
                                        const routing::RouterOptions& options, Arena& arena) {
  for (const auto& plugin : plugins) {
    if (plugin->traits.handles_cors && applies(*plugin, request, options, arena))
      return plugin.get();
  }
  return nullptr;
}

void remove_fields(const std::vector<std::string>& names, http::Headers& fields) {
  for (const std::string& name : names) {
    const auto is_named = [&name](const http::Field& field) {
      return http::is_spelling_of(field.name, name);
    };
    if (std::ranges::any_of(fields, is_named)) fields.remove_if(is_named);
  }
}

}  // namespace waypost::plugin
