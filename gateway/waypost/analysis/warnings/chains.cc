#include "waypost/analysis/warnings/chains.h"

#include <fmt/format.h>

#include <algorithm>

#include "waypost/analysis/diff/labels.h"
#include "waypost/config/wording.h"
#include "waypost/http/syntax.h"

namespace waypost::analysis {
namespace {

bool lists_field(const std::vector<std::string>& names, std::string_view field) {
  return std::ranges::any_of(
      names, [field](const std::string& name) { return http::is_spelling_of(field, name); });
}

void check_consumer_tests(const config::RouteSettings& route, std::vector<std::string>& messages) {
  const auto may_identify = [](const auto& plugin) {
    return plugin->traits.identifies || plugin->is_external;
  };
  if (std::ranges::any_of(route.plugins, may_identify)) return;
  for (const auto& plugin : route.plugins) {
    const config::AccessRules& access = plugin->traits.access;
    const auto tests = &config::Selector::tests_consumer;
    if (std::ranges::any_of(access.deny, tests) ||
        (!access.allow.empty() && std::ranges::all_of(access.allow, tests))) {
      messages.push_back(fmt::format(
          "plugin {} judges by the consumer or its claims, but no plugin of route {} finds those "
          "out; list an api_key, basic_auth or jwt plugin before it",
          config::quote(plugin->name), route_label(route)));
    }
  }
}

void check_tested_fields(const config::RouteSettings& route, std::vector<std::string>& messages) {
  for (const routing::FieldCondition& field : route.rule.conditions.headers) {
    for (const auto& plugin : route.plugins) {
      const bool is_owned = lists_field(plugin->traits.owned_fields, field.name);
      // To set a field where it is absent is to give it a default.
      const bool is_set = lists_field(plugin->traits.set_fields, field.name) &&
                          field.kind != routing::FieldCondition::Kind::kAbsent;
      if (!is_owned && !is_set) continue;
      messages.push_back(fmt::format(
          "route {} tests the header {}, which its plugin {} sets, but a route is chosen before "
          "its plugins run, so the test sees {}; put it in the \"if\" of a later plugin",
          route_label(route), config::quote(field.name), config::quote(plugin->name),
          is_owned ? "no such field" : "only what the client sent"));
      break;
    }
  }
}

}  // namespace

std::vector<std::string> ChainCheck::messages_for(const config::RouteSettings& route) {
  std::vector<std::string> messages;
  check_order(route.plugins, messages);
  check_tested_fields(route, messages);
  check_consumer_tests(route, messages);
  return messages;
}

void ChainCheck::check_order(const config::PluginList& plugins,
                             std::vector<std::string>& messages) {
  const auto first =
      std::ranges::find_if(plugins, [](const auto& plugin) { return plugin->traits.identifies; });
  if (first == plugins.end()) return;
  for (auto early = plugins.begin(); early != first; ++early) {
    if (!(*early)->traits.reads_consumer || (*early)->is_cache ||
        !reported_.emplace(early->get(), first->get()).second)
      continue;
    messages.push_back(fmt::format(
        "plugin {0} uses ${{consumer}} or a claim, but runs before plugin {1}, which sets them, so "
        "they are always empty; list {1} before {0}",
        config::quote((*early)->name), config::quote((*first)->name)));
  }
}

}  // namespace waypost::analysis
