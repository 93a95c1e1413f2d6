#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "waypost/base/pinned.h"
#include "waypost/config/reader.h"
#include "waypost/config/reader/load_context.h"
#include "waypost/config/routes/action_type.h"
#include "waypost/config/routes/conditions.h"
#include "waypost/config/routes/error_pages.h"
#include "waypost/config/routes/route_keys.h"
#include "waypost/config/routes/rules.h"
#include "waypost/config/sections/definitions.h"
#include "waypost/config/sections/listeners.h"
#include "waypost/config/settings.h"

namespace waypost::config {

// All that a route may name.
struct Catalogs {
  ListenerCatalog listeners;
  UpstreamCatalog upstreams;
  PluginCatalog plugins;
};

// A route, and where it was written.
struct DefinedRoute {
  std::shared_ptr<RouteSettings> settings;
  Value definition;
  // Absent if it has a default name.
  Value name;
};

// Reads the routes of one load.
class RouteReader : Pinned {
 public:
  RouteReader(LoadContext& context, Catalogs& catalogs, const ActionTypes& action_types,
              uint64_t default_max_body)
      : context_(context),
        catalogs_(catalogs),
        action_types_(action_types),
        default_max_body_(default_max_body) {}

  // Reads [server]'s list of plugins, which every route after this begins with.
  PluginList read_shared_plugins(const Value& names);
  // `group` is absent for a route outside any group.
  void read(const Value& definition, const Value& group,
            const std::shared_ptr<const ErrorPages>& group_errors = nullptr);
  void read_group(const Value& group);
  // How those paths start whose routing depends on a variable that is unknown.
  const std::vector<std::string>& uncertain_paths() const { return uncertain_paths_; }
  std::vector<DefinedRoute> take_routes() { return std::move(routes_); }
  std::vector<GroupErrors::Scope> take_error_scopes() { return std::move(error_scopes_); }

 private:
  void add_routes(RouteSettings route, std::span<const PatternText> texts, const Value& definition,
                  const Value& name);
  bool read_handling(RouteKeys& keys, Patterns patterns, const Transcript& transcript,
                     RouteSettings& route);
  std::shared_ptr<const Action> share(std::shared_ptr<const Action> action);
  void add_plugins(const Value& names, Patterns patterns, PluginList& plugins);
  ActionSource action_source(RouteKeys& keys, Patterns patterns, const PluginList& plugins);
  void check_shared_parameters(const RouteSettings& route);

  LoadContext& context_;
  Catalogs& catalogs_;
  const ActionTypes& action_types_;
  uint64_t default_max_body_;
  PluginList shared_plugins_;
  std::unordered_map<const UpstreamSettings*, std::shared_ptr<const Action>> latest_actions_;
  // Those that no route has been found to lack yet.
  std::vector<ParameterUse> shared_parameters_;
  // A route whose rule is in doubt is left out, lest it seem to clash with another.
  std::vector<DefinedRoute> routes_;
  std::vector<std::string> uncertain_paths_;
  std::vector<GroupErrors::Scope> error_scopes_;
};

}  // namespace waypost::config
