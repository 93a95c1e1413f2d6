#include "waypost/server/admin/route_index.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "waypost/analysis/phrases.h"
#include "waypost/analysis/redaction.h"
#include "waypost/analysis/standing.h"
#include "waypost/base/text.h"
#include "waypost/routing/conditions.h"

namespace waypost::server {
namespace {

std::string match_words(const config::RouteSettings& route) {
  const routing::Rule& rule = route.rule;
  std::string words;
  for (const auto* list : {&rule.conditions.methods, &rule.conditions.hosts}) {
    if (!list->empty()) words += fmt::format("{} ", fmt::join(route.written.of(*list), ","));
  }
  return words + routing::describe_rule({.pattern = rule.pattern}, std::cref(route.written),
                                        route.patterns());
}

}  // namespace

RouteSummary::RouteSummary(const config::RouteSettings& route)
    : name(analysis::shown_name(route)),
      version(analysis::shown_version(route)),
      match(match_words(route)),
      target(route.redactor.redact(route.action->summary())) {}

RouteIndex::RouteIndex(const pipeline::RouteTable& table) {
  std::unordered_map<const config::RouteSettings*, const pipeline::Route*> by_settings;
  for (const pipeline::Route& route : table.routes()) by_settings[route.settings.get()] = &route;
  entries_.reserve(by_settings.size());
  for (const config::RouteSettings* route : analysis::routes_by_precedence(table.settings())) {
    if (route->is_alias) continue;
    const RouteSummary summary(*route);
    entries_.push_back(
        {by_settings.at(route), lowercase(fmt::format("{} {} {} {}", summary.name, summary.version,
                                                      summary.match, summary.target))});
  }
}

std::vector<const pipeline::Route*> RouteIndex::find(std::string_view words) const {
  std::vector<std::string> wanted;
  while (!words.empty()) wanted.push_back(lowercase(take_until(words, ' ')));
  std::ranges::sort(wanted);
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());

  std::vector<const pipeline::Route*> found;
  for (const Entry& entry : entries_) {
    const auto has = [&entry](const std::string& word) {
      return entry.text.find(word) != std::string::npos;
    };
    if (std::ranges::all_of(wanted, has)) found.push_back(entry.route);
  }
  return found;
}

}  // namespace waypost::server
