#include "waypost/config/model.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <string_view>
#include <utility>

#include "waypost/config/routes/route_tests.h"
#include "waypost/config/sections/sections.h"
#include "waypost/config/source/limits.h"
#include "waypost/config/wording.h"

namespace waypost::config {
namespace {

bool belongs_in_main_file(std::string_view key) {
  return key == "include" || key == "listener" ||
         std::ranges::count(section_keys().description()->keys, key, &KeyDescription::name) > 0;
}

// The sections that any file of a table may hold.
struct Part {
  explicit Part(Table& root)
      : upstreams(root["upstream"]),
        plugins(root["plugin"]),
        routes(root["route"]),
        groups(root["group"]),
        tests(root["test"]) {}

  Value upstreams;
  Value plugins;
  Value routes;
  Value groups;
  Value tests;
};

void note_slips(const Table& root, Catalogs& catalogs) {
  if (root.has_slip_for("upstream")) catalogs.upstreams.mark_incomplete();
  if (root.has_slip_for("plugin")) catalogs.plugins.mark_incomplete();
}

Part read_included_part(const Value& document, Catalogs& catalogs) {
  Table root = document.table();
  const Part part(root);
  for (const Value& entry : document.table().entries()) {
    if (!belongs_in_main_file(entry.key())) continue;
    root[entry.key()].key_error(
        quote(entry.key()) +
        " belongs in the main file; an included one holds route, group, upstream, plugin and test");
  }
  note_slips(root, catalogs);
  return part;
}

void read_definitions(const std::vector<Part>& parts, const LoadOptions& options,
                      Catalogs& catalogs, Settings& settings) {
  for (const Part& part : parts) {
    std::ranges::move(read_upstreams(part.upstreams, catalogs.upstreams),
                      std::back_inserter(settings.upstreams));
  }
  for (const Part& part : parts) {
    std::ranges::move(read_plugins(part.plugins, options.plugin_types, catalogs.listeners,
                                   catalogs.upstreams, catalogs.plugins),
                      std::back_inserter(settings.plugins));
  }
}

// Reports the first route that is one too many.
bool has_too_many_routes(const std::vector<Part>& parts) {
  size_t room = kMaxRoutes;
  const auto overflows = [&room](const Value& routes) {
    const std::vector<Value> definitions = routes.list();
    if (definitions.size() > room) {
      definitions[room].error(too_many_routes());
      return true;
    }
    room -= definitions.size();
    return false;
  };
  for (const Part& part : parts) {
    if (overflows(part.routes)) return true;
    for (const Value& group : part.groups.list()) {
      Table table = group.table();
      table.ignore_other_keys();
      if (overflows(table["route"])) return true;
    }
  }
  return false;
}

// In file order.
void read_routes(const Part& part, RouteReader& reader) {
  const std::vector<Value> groups = part.groups.list();
  auto group = groups.begin();
  for (const Value& route : part.routes.nonempty_list()) {
    while (group != groups.end() && group->position().line < route.position().line) {
      reader.read_group(*group++);
    }
    reader.read(route, route.absent());
  }
  while (group != groups.end()) reader.read_group(*group++);
}

void read_tests(const std::vector<Part>& parts, std::span<const std::string> uncertain_paths,
                const LoadContext& context, Catalogs& catalogs, Settings& settings) {
  for (const Part& part : parts) {
    for (const Value& definition : part.tests.list()) {
      auto test = read_test(definition, catalogs.listeners, uncertain_paths, context);
      if (test) settings.tests.push_back(std::move(*test));
    }
  }
}

void read_sections(Table& root, const Includes& includes, const LoadOptions& options,
                   LoadContext& context, Model& model) {
  Catalogs& catalogs = model.catalogs;
  Settings& settings = model.settings;
  const Value include = root["include"];
  std::vector<Part> parts = {Part(root)};
  for (const Value& file : includes.roots()) parts.push_back(read_included_part(file, catalogs));
  if (has_too_many_routes(parts)) return root.ignore_other_keys();

  const Value listeners = root["listener"];
  section_keys().read_into(root, settings);
  const std::string& gateway = settings.kubernetes.gateway;
  if (!listeners && gateway.empty()) {
    root.missing({"listener"}, R"(the table has no listener; add [[listener]] with an "address")");
  }
  model.tls_sections.emplace(listeners, root["acme"]);
  Table log = root["log"].table();
  log.ignore_other_keys();
  model.log_fields = log["fields"].table().entries();
  read_listeners(listeners, root["admin"], settings, catalogs.listeners);
  if (!listeners && !gateway.empty())
    settings.listeners = {{.name = gateway, .origin = ListenerSettings::Origin::kStandIn}};
  model.routing = read_router_sections(root["routing"], root["versioning"]);
  const bool is_routing_known =
      !include.is_unknown() && !root["routing"].is_unknown() && !root["versioning"].is_unknown();

  note_slips(root, catalogs);
  const auto has_routes = [](const Part& part) {
    return part.routes || !part.groups.list().empty();
  };
  if (!includes.is_complete()) {
    catalogs.upstreams.mark_incomplete();
    catalogs.plugins.mark_incomplete();
  } else if (gateway.empty() && std::ranges::none_of(parts, has_routes)) {
    root.missing({"route", "group", "include"}, "the table has no routes; add a [[route]]");
  }
  read_definitions(parts, options, catalogs, settings);

  OlderReader older(options.migration_type, model.routing.router);
  RouteReader reader(context, catalogs, options.action_types, options.api_reader, older,
                     settings.limits.max_body);
  Table server = root["server"].table();
  server.ignore_other_keys();
  settings.server.plugins = reader.read_shared_plugins(server["plugins"]);
  for (const Part& part : parts) read_routes(part, reader);
  model.routes = reader.take_routes();
  const auto has_contract = [](const DefinedRoute& route) {
    return route.settings->operation && route.settings->operation->contract;
  };
  if (std::ranges::any_of(model.routes, has_contract))
    settings.validator = options.api_reader.validator;
  if (std::ranges::any_of(model.routes,
                          [](const DefinedRoute& route) { return route.settings->age > 0; }))
    settings.migrator = options.migration_type.migrator;
  model.error_scopes = reader.take_error_scopes();
  const std::vector<std::string> every_path = {""};
  read_tests(parts, is_routing_known ? reader.uncertain_paths() : every_path, context, catalogs,
             settings);
}

}  // namespace

Model read_model(const Value& top, const Includes& includes, const LoadOptions& options,
                 LoadContext& context) {
  Model model{.catalogs = {{"listener", "define it with [[listener]]", context},
                           {"upstream", "define it with [upstream.NAME]", context},
                           {"plugin", "define it with [plugin.NAME]", context}}};
  Table root = top.table();
  read_sections(root, includes, options, context, model);
  return model;
}

}  // namespace waypost::config
