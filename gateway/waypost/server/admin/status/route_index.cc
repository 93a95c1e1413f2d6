#include "waypost/server/admin/status/route_index.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "waypost/analysis/explain/typed_request.h"
#include "waypost/analysis/phrases.h"
#include "waypost/analysis/redaction.h"
#include "waypost/analysis/standing.h"
#include "waypost/base/escape.h"
#include "waypost/base/text.h"
#include "waypost/net/url.h"
#include "waypost/routing/conditions.h"
#include "waypost/routing/percent.h"
#include "waypost/routing/text/folding.h"

namespace waypost::server {
namespace {

std::string match_words(const config::RouteSettings& route) {
  const routing::Rule& rule = route.rule;
  std::string words;
  const std::vector<std::string> methods = rule.conditions.listed_methods();
  for (const auto* list : {&methods, &rule.conditions.hosts}) {
    if (!list->empty()) words += fmt::format("{} ", fmt::join(route.written.of(*list), ","));
  }
  return words + routing::describe_rule({.pattern = rule.pattern}, std::cref(route.written),
                                        route.patterns());
}

// A name is the same in any letter case, and a path whether or not it is percent-encoded.
std::string searchable(std::string_view text) {
  return routing::folded(routing::percent_decoded(text), routing::Folding::kAll);
}

std::optional<analysis::SampleRequest> request_in(std::string_view words) {
  words = trim(words);
  const std::string_view first = take_until(words, ' ');
  analysis::TypedRequest typed{"GET", std::string(first)};
  if (!words.empty()) typed = {std::string(first), std::string(trim(words))};
  static constexpr ByteSet kInUrl([](char c) { return c > ' ' && c <= '~'; });
  append_percent_encoded(typed.url, std::exchange(typed.url, {}), kInUrl);
  Result<analysis::SampleRequest> request = analysis::sample_from(typed);
  return request ? std::optional(std::move(*request)) : std::nullopt;
}

routing::RequestPath path_of(std::string_view url, Arena& arena) {
  if (const auto whole = net::Url::parse(url); whole && !url.starts_with('/'))
    url = arena.copy(whole->target());
  return routing::RequestPath::parse(url.substr(0, url.find_first_of("?#")), arena);
}

bool has_pattern_for(const config::RouteSettings& route, const routing::RequestPath& path,
                     const routing::RouterOptions& options) {
  return path.error() == routing::PathError::kNone &&
         std::ranges::any_of(route.patterns(), [&](const routing::Pattern& pattern) {
           const bool is_secret = route.written.of(pattern.text()) != pattern.text();
           return !is_secret && routing::pattern_matches(pattern, path, options);
         });
}

}  // namespace

RouteSummary::RouteSummary(const config::RouteSettings& route)
    : name(analysis::shown_name(route)),
      version(analysis::shown_version(route)),
      match(match_words(route)),
      target(route.redactor.redact(route.action->summary())) {}

RouteIndex::RouteIndex(const pipeline::RouteTable& table) : settings_(table.settings()) {
  std::unordered_map<const config::RouteSettings*, const pipeline::Route*> by_settings;
  for (const pipeline::Route& route : table.routes()) by_settings[route.settings.get()] = &route;
  entries_.reserve(by_settings.size());
  for (const config::RouteSettings* route : analysis::routes_by_precedence(table.settings())) {
    if (route->is_alias) continue;
    const RouteSummary summary(*route);
    entries_.push_back(
        {by_settings.at(route),
         searchable(fmt::format(
             "{} {} {} {} {}", summary.name, summary.version, summary.match, summary.target,
             route->operation
                 ? route->operation->id + (route->operation->is_deprecated ? " deprecated" : "")
                 : ""))});
  }
}

RouteIndex::Found RouteIndex::find(std::string_view words) const {
  Arena arena;
  const std::optional<analysis::SampleRequest> request = request_in(words);
  const routing::RequestPath path = request ? path_of(request->url, arena) : routing::RequestPath();
  const config::RouteSettings* taker =
      request ? analysis::explain(settings_, *request, analysis::NearMisses::kOff).route : nullptr;

  std::vector<std::string> wanted;
  while (!words.empty()) wanted.push_back(searchable(take_until(words, ' ')));
  std::ranges::sort(wanted);
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());

  Found found;
  for (const Entry& entry : entries_) {
    const auto has = [&entry](const std::string& word) {
      return entry.text.find(word) != std::string::npos;
    };
    const config::RouteSettings& route = *entry.route->settings;
    const bool fits = request && has_pattern_for(route, path, settings_.router.options());
    if (fits || std::ranges::all_of(wanted, has)) found.routes.push_back(entry.route);
    if (fits && taker != nullptr && route.is_same_route(*taker)) found.taker = entry.route;
  }
  return found;
}

}  // namespace waypost::server
