#include "waypost/config/routes/routes.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "waypost/config/routes/actions.h"
#include "waypost/config/routes/rules.h"
#include "waypost/config/sections/names.h"
#include "waypost/config/source/limits.h"
#include "waypost/config/wording.h"
#include "waypost/routing/conditions.h"

namespace waypost::config {
namespace {

// A name with more would swamp the logs and metrics.
constexpr size_t kMostUnnamedPatterns = 8;

// A parameter that only some of the patterns have is empty in the others. `name` is as in a
// ParameterUse.
bool provides(Patterns patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [name](const routing::Pattern& pattern) {
    return name.empty() ? pattern.kind() == routing::PatternKind::kPrefix
                        : pattern.has_parameter(name);
  });
}

std::string lacks_parameter(Patterns patterns, const std::string& name) {
  const std::string subject = quote(patterns.front().text());
  if (name.empty()) return subject + R"( is a "path", and ${rest} is what follows a "prefix")";
  std::vector<std::string_view> names;
  for (const routing::Pattern& pattern : patterns)
    std::ranges::copy(pattern.parameter_names(), std::back_inserter(names));
  return subject + (patterns.size() > 1 ? ", like the others," : "") + " has no parameter " +
         quote(name) + suggestion(name, names);
}

std::shared_ptr<const ErrorPages> read_errors(const Value& own,
                                              const std::shared_ptr<const ErrorPages>& outer) {
  if (!own) return outer;
  ErrorPages pages = read_route_error_pages(own);
  if (outer) pages.insert(outer->begin(), outer->end());
  return std::make_shared<const ErrorPages>(std::move(pages));
}

// What every path that the pattern matches starts with, whatever its variables hold.
std::string fixed_start(const std::string& written) {
  const std::string start = written.substr(0, written.find_first_of(":*$%"));
  return start.substr(0, start.find_last_not_of('/') + 1);
}

// False, with none set, unless all are valid.
bool set_patterns(std::span<const PatternText> texts, WrittenForms& written, RouteSettings& route) {
  std::vector<routing::Pattern> patterns;
  for (const auto& [text, pattern, masked] : texts) {
    if (!pattern) return false;
    patterns.push_back(*pattern);
    if (!masked.empty() && masked != text) written.add(pattern->text(), masked);
  }
  route.rule.pattern = patterns.front();
  if (patterns.size() > 1)
    route.listed_patterns = std::make_shared<std::vector<routing::Pattern>>(std::move(patterns));
  return true;
}

std::string read_route_name(const Value& value, const WrittenForms& written,
                            const RouteSettings& route) {
  const std::optional<std::string> stated = read_name(value);
  if (stated == "unmatched")
    value.error(
        R"(metrics call the requests that no route takes "unmatched"; choose another name)");
  if (stated) return *stated;
  if (route.patterns().size() > kMostUnnamedPatterns) {
    const routing::Pattern& least =
        *std::ranges::min_element(route.patterns(), {}, &routing::Pattern::text);
    routing::Rule rule = route.rule;
    rule.pattern = least;
    return routing::describe_rule(rule, std::cref(written)) + " and others";
  }
  return routing::describe_rule(route.rule, std::cref(written), route.patterns());
}

void check_hash_parameters(const RouteSettings& route, const Value& definition) {
  for (const UpstreamSettings* upstream : route.action->upstreams()) {
    for (const std::string_view name : upstream->hash_on.parameter_names()) {
      if (provides(route.patterns(), name)) continue;
      definition.error("upstream " + quote(upstream->name) + " hashes on ${param." +
                       std::string(name) + "}, but the pattern " +
                       lacks_parameter(route.patterns(), std::string(name)));
    }
  }
}

}  // namespace

PluginList RouteReader::read_shared_plugins(const Value& names) {
  for (const Value& name : names.list()) {
    const DefinedPlugin* plugin = catalogs_.plugins.find(name);
    if (plugin == nullptr || std::ranges::count(shared_plugins_, plugin->settings) > 0) continue;
    shared_plugins_.push_back(plugin->settings);
    shared_parameters_.insert(shared_parameters_.end(), plugin->parameters.begin(),
                              plugin->parameters.end());
  }
  return shared_plugins_;
}

void RouteReader::read(const Value& definition, const Value& group,
                       const std::shared_ptr<const ErrorPages>& group_errors,
                       const OperationRoute* operation) {
  if (context_.is_full() || routes_.size() > kMaxRoutes) return;
  const size_t faults_at_start = context_.fault_count();
  RouteSettings route{.position = definition.position()};
  Transcript transcript;
  Value name = definition.absent();
  std::vector<PatternText> texts;
  std::vector<OlderRoute> older;
  size_t faults_beside_rule = 0;
  std::set<std::string> unknowns_of_rule;
  const auto leave_out = [&] { context_.leave_out("route", definition, unknowns_of_rule); };
  {
    RouteKeys keys(definition.recorded_in(transcript), group.recorded_in(transcript));
    texts = read_patterns(keys);
    route.rule = read_rule(keys, catalogs_.listeners, context_);
    const bool has_patterns = set_patterns(texts, transcript.written, route);
    const Patterns patterns = has_patterns ? route.patterns() : Patterns();
    const size_t faults_after_rule = context_.fault_count();
    unknowns_of_rule = transcript.unknowns;

    name = keys.own["name"];
    route.name = read_route_name(name, transcript.written, route);
    if (!read_handling(keys, patterns, transcript, operation, route)) {
      for (const PatternText& each : texts) uncertain_paths_.push_back(fixed_start(each.masked));
    }
    route.errors = read_errors(keys.own["errors"], group_errors);
    older = older_.read(keys.own["older"], keys.group["older"], route);
    if (!has_patterns) return leave_out();

    for (const ParameterUse& use : transcript.parameters) {
      if (!provides(patterns, use.name))
        use.value.error("the pattern " + lacks_parameter(patterns, use.name));
    }
    check_shared_parameters(route);
    check_hash_parameters(route, definition);
    faults_beside_rule = context_.fault_count() - faults_after_rule;
  }
  // An unknown key counts against the rule, for it may be a misspelt condition.
  if (context_.fault_count() - faults_at_start > faults_beside_rule) return leave_out();

  const auto add = [&](RouteSettings& settings, const Value& entry) {
    settings.fingerprint = route_digests(settings).digest();
    settings.written = older.empty() ? std::move(transcript.written) : transcript.written;
    settings.redactor = older.empty() ? std::move(transcript.redactor) : transcript.redactor;
    add_routes(std::move(settings), texts, {nullptr, definition, name.unrecorded(), group, entry});
  };
  add(route, definition.absent());
  for (OlderRoute& each : older) add(each.settings, each.definition);
}

// One for each pattern.
void RouteReader::add_routes(RouteSettings route, std::span<const PatternText> texts,
                             const DefinedRoute& where) {
  const auto add = [&](RouteSettings settings, const PatternText& text) {
    settings.rule.pattern = text.pattern.value_or(routing::Pattern());
    settings.is_alias = &text != texts.data();
    if (text.masked != text.text) settings.masked_pattern = text.masked;
    routes_.emplace_back(where).settings = std::make_shared<RouteSettings>(std::move(settings));
  };
  for (const PatternText& text : texts.first(texts.size() - 1)) add(route, text);
  add(std::move(route), texts.back());
  if (routes_.size() > kMaxRoutes) where.definition.error(too_many_routes());
}

ActionSource RouteReader::action_source(RouteKeys& keys, Patterns patterns,
                                        const PluginList& plugins) {
  const auto read_more = [this, patterns, &plugins](const Value& names) {
    PluginList all = plugins;
    add_plugins(names, patterns, all);
    return PluginList(all.begin() + std::ssize(plugins), all.end());
  };
  return {keys.own, keys, catalogs_.upstreams, read_more};
}

// What becomes of a request that the route takes. Returns whether all that a test can ask about it
// is known. `patterns` is empty if they could not be read.
bool RouteReader::read_handling(RouteKeys& keys, Patterns patterns, const Transcript& transcript,
                                const OperationRoute* operation, RouteSettings& route) {
  route.lifecycle = read_lifecycle(keys);
  if (route.lifecycle) route.rule.sunset = route.lifecycle->sunset;
  route.plugins = shared_plugins_;
  add_plugins(keys.group["plugins"], patterns, route.plugins);
  add_plugins(keys.own["plugins"], patterns, route.plugins);
  join_operation(operation, keys.own, patterns, route);
  bool is_known = transcript.unknowns.empty();

  route.action = share(read_action(action_source(keys, patterns, route.plugins), action_types_));
  complete_chain(route);
  if (route.action->is_proxy()) is_known = transcript.unknowns.empty();
  route.max_body = default_max_body_;
  handling_keys().fill(keys, route);
  return is_known;
}

void complete_chain(RouteSettings& route) {
  size_t branch = 0;
  for (const PluginList& plugins : route.action->branch_plugins()) {
    route.plugins.insert(route.plugins.end(), plugins.begin(), plugins.end());
    route.plugin_branches.insert(route.plugin_branches.end(), plugins.size(), branch++);
  }
  route.withholds_query_fields = std::ranges::any_of(route.plugins, [](const auto& plugin) {
    return !plugin->traits.withheld_query_fields.empty();
  });
}

// Most routes to one upstream do the same, and one action for them all stays in the CPU's cache.
std::shared_ptr<const Action> RouteReader::share(std::shared_ptr<const Action> action) {
  std::shared_ptr<const Action>& latest = latest_actions_[action->upstream()];
  if (!latest || !action->equals(*latest)) latest = std::move(action);
  return latest;
}

void RouteReader::read_group(const Value& group) {
  std::vector<Value> definitions;
  std::vector<OperationRoute> operations;
  std::shared_ptr<const ErrorPages> errors;
  {
    // Read by itself first, since its routes may override a key that has a fault.
    RouteKeys keys(group, group.absent());
    const std::vector<routing::Pattern> prefixes = read_group_prefixes(keys.own);
    const routing::Rule rule = read_rule(keys, catalogs_.listeners, context_);
    const routing::Conditions& conditions = rule.conditions;
    older_.begin_group(keys["older"], rule.version);
    if (const Value pages = keys["errors"]) {
      errors = std::make_shared<const ErrorPages>(read_shared_error_pages(pages));
      const routing::Conditions origin{.hosts = conditions.hosts,
                                       .listeners = conditions.listeners};
      for (const routing::Pattern& prefix : prefixes)
        error_scopes_.push_back({{.pattern = prefix, .conditions = origin}, errors});
    }
    read_lifecycle(keys);
    RouteSettings shared;
    handling_keys().fill(keys, shared);
    add_plugins(keys["plugins"], {}, shared.plugins);
    check_group_action(action_source(keys, {}, shared.plugins), action_types_);

    const Value routes = keys["route"];
    if (!routes && !keys["openapi"])
      keys.own.missing({"route", "openapi"}, "this group has no routes; add a [[group.route]]");
    definitions = routes.nonempty_list();
    operations = read_operations(keys.own, conditions, definitions);
    keys["name"].key_error("a group has no name; name each of its routes");
    keys["path"].key_error(R"(a group takes "prefix", and its routes take "path")");
    keys["group"].key_error("groups do not nest; write another [[group]] with the whole prefix");
  }
  for (const OperationRoute& each : operations) read(each.definition, group, errors, &each);
  warn_of_numbered_names(group);
  for (const Value& definition : definitions) read(definition, group, errors);
  older_.end_group(!context_.has_left_out() && context_.error_count() == 0);
}

// `patterns` is empty if they could not be read.
void RouteReader::add_plugins(const Value& names, Patterns patterns, PluginList& plugins) {
  for (const Value& name : names.list()) {
    const DefinedPlugin* plugin = catalogs_.plugins.find(name);
    if (plugin == nullptr || std::ranges::count(plugins, plugin->settings) > 0) continue;
    plugins.push_back(plugin->settings);
    for (const ParameterUse& use : plugin->parameters) {
      if (patterns.empty() || provides(patterns, use.name)) continue;
      name.error("plugin " + quote(plugin->settings->name) + " uses " + use.spelling() + " at " +
                 use.value.position().to_string() + ", but the pattern " +
                 lacks_parameter(patterns, use.name));
    }
  }
}

// Each is reported once, however many routes lack it.
void RouteReader::check_shared_parameters(const RouteSettings& route) {
  std::erase_if(shared_parameters_, [&](const ParameterUse& use) {
    if (provides(route.patterns(), use.name)) return false;
    use.value.error("[server] runs this plugin on every route, but at " +
                    route.position.to_string() + " the pattern " +
                    lacks_parameter(route.patterns(), use.name));
    return true;
  });
}

std::vector<const routing::Rule*> Settings::rules() const {
  std::vector<const routing::Rule*> all;
  all.reserve(routes.size());
  for (const auto& route : routes) all.push_back(&route->rule);
  return all;
}

}  // namespace waypost::config
