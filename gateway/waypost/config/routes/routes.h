#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "waypost/base/pinned.h"
#include "waypost/config/older/older.h"
#include "waypost/config/reader.h"
#include "waypost/config/reader/load_context.h"
#include "waypost/config/routes/action_type.h"
#include "waypost/config/routes/conditions.h"
#include "waypost/config/routes/error_pages.h"
#include "waypost/config/routes/operations.h"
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
  // Absent for a route outside any group.
  Value group;
  // Absent unless it is an older version of the route that is defined.
  Value older;
};

// For a route that has its action and its own plugins: adds those of the action's branches.
void complete_chain(RouteSettings& route);

// Reads the routes of one load.
class RouteReader : Pinned {
 public:
  RouteReader(LoadContext& context, Catalogs& catalogs, const ActionTypes& action_types,
              const ApiReader& api_reader, OlderReader& older, uint64_t default_max_body)
      : context_(context),
        catalogs_(catalogs),
        action_types_(action_types),
        api_reader_(api_reader),
        older_(older),
        default_max_body_(default_max_body) {}

  // Reads [server]'s list of plugins, which every route after this begins with.
  PluginList read_shared_plugins(const Value& names);
  // `group` is absent for a route outside any group.
  void read(const Value& definition, const Value& group,
            const std::shared_ptr<const ErrorPages>& group_errors = nullptr,
            const OperationRoute* operation = nullptr);
  void read_group(const Value& group);
  // How those paths start whose routing depends on a variable that is unknown.
  const std::vector<std::string>& uncertain_paths() const { return uncertain_paths_; }
  std::vector<DefinedRoute> take_routes() { return std::move(routes_); }
  std::vector<GroupErrors::Scope> take_error_scopes() { return std::move(error_scopes_); }

 private:
  void add_routes(RouteSettings route, std::span<const PatternText> texts,
                  const DefinedRoute& where);
  bool read_handling(RouteKeys& keys, Patterns patterns, const Transcript& transcript,
                     const OperationRoute* operation, RouteSettings& route);
  // In described_routes.cc. The first takes those that name an operation out of `definitions`.
  std::vector<OperationRoute> read_operations(Table& group, const routing::Conditions& conditions,
                                              std::vector<Value>& definitions);
  void join_operation(const OperationRoute* operation, Table& own, Patterns patterns,
                      RouteSettings& route);
  void warn_of_numbered_names(const Value& group);
  std::shared_ptr<const Action> share(std::shared_ptr<const Action> action);
  void add_plugins(const Value& names, Patterns patterns, PluginList& plugins);
  ActionSource action_source(RouteKeys& keys, Patterns patterns, const PluginList& plugins);
  void check_shared_parameters(const RouteSettings& route);

  LoadContext& context_;
  Catalogs& catalogs_;
  const ActionTypes& action_types_;
  const ApiReader& api_reader_;
  OlderReader& older_;
  uint64_t default_max_body_;
  PluginList shared_plugins_;
  std::unordered_map<const UpstreamSettings*, std::shared_ptr<const Action>> latest_actions_;
  // Those that no route has been found to lack yet.
  std::vector<ParameterUse> shared_parameters_;
  // A route whose rule is in doubt is left out, lest it seem to clash with another.
  std::vector<DefinedRoute> routes_;
  std::vector<std::string> uncertain_paths_;
  std::vector<GroupErrors::Scope> error_scopes_;
  // How many operations have had each name and version, and the new names in the group in hand.
  std::map<std::pair<std::string, std::optional<routing::Version>>, size_t> operation_names_;
  std::vector<std::string> numbered_names_;
};

}  // namespace waypost::config
