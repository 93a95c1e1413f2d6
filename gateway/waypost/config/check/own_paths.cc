#include "waypost/config/check/own_paths.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "waypost/config/wording.h"

namespace waypost::config {
namespace {

void add_own_paths(const PluginList& plugins, const routing::Conditions& where,
                   std::vector<OwnPath>& paths) {
  static const std::vector<std::string> any = {""};
  for (const auto& plugin : plugins) {
    for (const std::string& path : plugin->traits.own_paths) {
      for (const std::string& host : where.hosts.empty() ? any : where.hosts) {
        for (const std::string& listener :
             where.listeners.empty() ? std::vector{where.section} : where.listeners)
          paths.push_back({path, host, listener, plugin.get()});
      }
    }
  }
}

// Whether `wide` takes a request that is meant for `other`, on the same path.
bool is_in_the_way(const OwnPath& wide, const OwnPath& other) {
  return wide.plugin != other.plugin &&
         (wide.host.empty() || wide.host == other.host ||
          routing::host_matches(wide.host, other.host)) &&
         (wide.listener.empty() || other.listener.empty() || wide.listener == other.listener);
}

}  // namespace

std::vector<OwnPath> list_own_paths(const Settings& settings) {
  std::vector<OwnPath> paths;
  add_own_paths(settings.server.plugins, {}, paths);
  for (const auto& route : settings.routes)
    add_own_paths(route->plugins, route->rule.conditions, paths);

  const auto identity = [](const OwnPath& own) {
    return std::tie(own.path, own.host, own.listener, own.plugin->name);
  };
  std::ranges::sort(paths, {}, identity);
  paths.erase(std::ranges::unique(paths, {}, identity).begin(), paths.end());

  return paths;
}

std::vector<OwnPath> survey_own_paths(const Settings& settings, const PluginCatalog& catalog) {
  std::vector<OwnPath> paths = list_own_paths(settings);
  const auto place = [](const OwnPath& own) { return std::tie(own.path, own.host); };
  std::set<const PluginSettings*> reported;
  for (const OwnPath& own : paths) {
    const bool is_one_host = !own.host.empty() && !own.host.starts_with('*');
    const auto rivals = is_one_host ? std::ranges::equal_range(paths, place(own), {}, place)
                                    : std::ranges::equal_range(paths, own.path, {}, &OwnPath::path);
    const auto rival = std::ranges::find_if(
        rivals, [&](const OwnPath& other) { return is_in_the_way(own, other); });
    if (rival == rivals.end() || reported.contains(own.plugin)) continue;
    reported.insert({own.plugin, rival->plugin});
    catalog.definition_of(rival->plugin->name)
        .key_error("plugins " + quote(own.plugin->name) + " and " + quote(rival->plugin->name) +
                   " would both answer " + quote(own.path) +
                   R"(; give one of them another path, or their routes different "hosts")");
  }
  return paths;
}

void warn_of_hidden_routes(std::span<const DefinedRoute> routes, std::span<const OwnPath> paths) {
  if (paths.empty()) return;
  for (const DefinedRoute& route : routes) {
    const routing::Rule& rule = route.settings->rule;
    const auto hides = [&rule](const OwnPath& own) {
      const routing::Conditions& where = rule.conditions;
      const auto is_covered = [&own](const std::string& host) {
        return routing::host_matches(own.host, host);
      };
      return (own.host.empty() || std::ranges::any_of(where.hosts, is_covered)) &&
             (own.listener.empty() || std::ranges::count(where.listeners, own.listener) > 0);
    };
    const auto places =
        std::ranges::equal_range(paths, std::string(rule.pattern.text()), {}, &OwnPath::path);
    if (const auto found = std::ranges::find_if(places, hides); found != places.end())
      route.definition.warning(
          "plugin " + quote(found->plugin->name) + " answers " + quote(found->path) +
          R"( ahead of this route; give it another path, or its routes "hosts")");
  }
}

}  // namespace waypost::config
