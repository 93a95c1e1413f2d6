#include "waypost/analysis/examples/selectors.h"

#include <algorithm>
#include <map>
#include <memory>
#include <string_view>

#include "waypost/actions/respond/respond.h"

namespace waypost::analysis {

std::vector<config::RouteSettings> selectors_of(const config::PluginList& plugins) {
  // Every route has an action, and this one neither guards nor proxies.
  const auto action = std::make_shared<const actions::Respond>();
  std::vector<config::RouteSettings> selectors;
  for (const auto& plugin : plugins) {
    for (const auto* list : plugin->selectors()) {
      for (const config::Selector& selector : *list)
        selectors.push_back({.name = plugin->name, .rule = selector.rule, .action = action});
    }
  }
  return selectors;
}

bool select_alike(const config::PluginList& before, const config::PluginList& after) {
  std::map<std::string_view, const config::PluginSettings*> old_plugins;
  for (const auto& plugin : before) old_plugins[plugin->name] = plugin.get();
  const auto are_same = [](const auto& a, const auto& b) {
    const auto text = [](const config::Selector& one) {
      return std::pair(routing::default_name(one.rule), one.tests_consumer());
    };
    return std::ranges::equal(a, b, {}, text, text);
  };
  return std::ranges::all_of(after, [&](const auto& plugin) {
    const auto old = old_plugins.find(plugin->name);
    return old == old_plugins.end() || (are_same(old->second->only_if, plugin->only_if) &&
                                        are_same(old->second->unless, plugin->unless));
  });
}

}  // namespace waypost::analysis
