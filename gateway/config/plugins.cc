#include "waypost/config/plugins.h"

#include <algorithm>
#include <string_view>

#include "waypost/config/conditions.h"
#include "waypost/config/exclusive.h"
#include "waypost/config/fingerprint.h"
#include "waypost/config/names.h"
#include "waypost/config/upstream.h"
#include "waypost/config/wording.h"

namespace waypost::config {
namespace {

using routing::PatternKind;

std::optional<routing::Pattern> read_selector_pattern(const Value& value, PatternKind kind) {
  return value.as_pattern().parse(
      [kind](std::string_view text) { return routing::Pattern::parse(text, kind); });
}

routing::Rule read_selector(const Value& value, ListenerCatalog& listeners) {
  if (value.is_table() && value.table().entries().empty()) {
    value.error(quote(value.key()) +
                R"( needs a "path", a "prefix" or a condition, as in { prefix = "/public" })");
  }
  Table table = value.table();
  at_most_one({table["path"], table["prefix"]});
  std::optional<routing::Pattern> path = read_selector_pattern(table["path"], PatternKind::kPath);
  std::optional<routing::Pattern> prefix =
      read_selector_pattern(table["prefix"], PatternKind::kPrefix);
  if (!prefix) prefix = *routing::Pattern::parse("/", PatternKind::kPrefix);
  return {.pattern = path ? std::move(*path) : std::move(*prefix),
          .conditions = read_conditions(table, listeners)};
}

std::vector<routing::Rule> read_selectors(const Value& list, ListenerCatalog& listeners) {
  std::vector<routing::Rule> rules;
  for (const Value& value : list.nonempty_list()) rules.push_back(read_selector(value, listeners));
  return rules;
}

}  // namespace

DefinedPlugin read_plugin(const Value& definition, const PluginTypes& types,
                          ListenerCatalog& listeners, UpstreamCatalog& upstreams) {
  std::vector<std::string_view> type_names;
  type_names.reserve(types.size());
  for (const PluginType& type : types) type_names.emplace_back(type.name);

  auto plugin = std::make_shared<PluginSettings>();
  plugin->name = read_key_as_name(definition);
  plugin->position = definition.position();
  PluginScope scope{upstreams, *plugin};
  Transcript transcript{.plugin = &scope};
  Table table = definition.recorded_in(transcript).table();
  plugin->only_if = read_selectors(table["if"], listeners);
  plugin->unless = read_selectors(table["unless"], listeners);
  if (const std::optional<size_t> type = table.require("type").choice("plugin type", type_names)) {
    plugin->type = types[*type].name;
    plugin->is_external = types[*type].is_external;
    plugin->options = types[*type].read(table);
    if (plugin->options) plugin->traits = plugin->options->traits();
  } else {
    table.ignore_other_keys();
  }
  plugin->fingerprint = Fingerprint().add(plugin->name).add(transcript.digest).value();
  plugin->redactor = std::move(transcript.redactor);
  return {std::move(plugin), std::move(transcript.parameters)};
}

std::optional<Remote> Value::upstream() const {
  PluginScope& scope = *transcript_->plugin;
  const auto* found = scope.upstreams.find(*this);
  if (found == nullptr) return std::nullopt;
  scope.plugin.upstreams.push_back(*found);
  return Remote{(*found)->name};
}

std::optional<Remote> Value::server(std::string_view address, const Value& tls) const {
  PluginSettings& plugin = transcript_->plugin->plugin;
  std::string name = "plugin:" + plugin.name;
  if (!plugin.upstreams.empty()) name += ":" + std::to_string(plugin.upstreams.size());
  const auto upstream = read_lone_server(std::move(name), *this, address, tls);
  if (!upstream) return std::nullopt;
  plugin.upstreams.push_back(upstream);
  return Remote{upstream->name};
}

}  // namespace waypost::config
