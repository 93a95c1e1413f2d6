#include "waypost/config/sections/plugins.h"

#include <algorithm>
#include <string_view>

#include "waypost/config/fingerprint.h"
#include "waypost/config/reader/meaning.h"
#include "waypost/config/sections/names.h"
#include "waypost/config/sections/selectors.h"
#include "waypost/config/sections/upstream.h"

namespace waypost::config {

DefinedPlugin read_plugin(const Value& definition, const PluginTypes& types,
                          ListenerCatalog& listeners, UpstreamCatalog& upstreams) {
  std::vector<std::string_view> type_names;
  type_names.reserve(types.size());
  for (const PluginType& type : types) type_names.emplace_back(type.name);

  auto plugin = std::make_shared<PluginSettings>();
  plugin->name = read_key_as_name(definition);
  plugin->position = definition.position();
  PluginScope scope{listeners, upstreams, *plugin};
  Meaning meaning;
  Transcript transcript{.plugin = &scope, .meaning = &meaning};
  Table table = definition.recorded_in(transcript).table();
  selector_keys().read_into(table, *plugin);
  if (const std::optional<size_t> type = table.require("type").choice("plugin type", type_names)) {
    plugin->type = types[*type].name;
    plugin->is_external = types[*type].is_external;
    plugin->is_cache = types[*type].is_cache;
    plugin->options = types[*type].read(table);
    if (types[*type].calls_any_upstream) plugin->upstreams = upstreams.use_all();
    if (plugin->options) plugin->traits = plugin->options->traits();
  } else {
    table.ignore_other_keys();
  }
  plugin->traits.reads_consumer |= plugin->has_selector(&Selector::tests_consumer);
  plugin->fingerprint = Fingerprint().add(plugin->name).add(meaning.digest()).value();
  for (const Value& entry : definition.table().entries()) {
    if (const std::optional<uint64_t> digest = meaning.digest_of_key(entry.key()))
      plugin->key_digests.add(entry.key(), *digest);
  }
  plugin->redactor = std::move(transcript.redactor);
  for (const ParameterUse& use : transcript.parameters) plugin->parameters.push_back(use.name);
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
  // For an address with no scheme, even an empty `tls` turns TLS on.
  if (upstream->tls.digest() == UpstreamTls().digest() &&
      address.find("://") != std::string_view::npos) {
    tls.same_as_absent();
  } else {
    tls.means(std::to_string(upstream->tls.digest()));
  }
  plugin.upstreams.push_back(upstream);
  return Remote{upstream->name};
}

}  // namespace waypost::config
