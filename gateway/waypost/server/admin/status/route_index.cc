#include "waypost/server/admin/status/route_index.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <span>
#include <unordered_map>
#include <unordered_set>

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

using Parts = std::span<const pipeline::Route>;
using Words = std::vector<std::string>;

// A route and its aliases. Those of a Kubernetes route differ in more than their patterns.
Parts parts_of(const pipeline::RouteTable& table, const pipeline::Route& first) {
  const Parts rest = Parts(table.routes()).subspan(&first - table.routes().data());
  return {rest.begin(), std::find_if(rest.begin() + 1, rest.end(), [](const pipeline::Route& each) {
            return !each.settings->is_alias;
          })};
}

// Of the parts' lists, in order. An empty list stands for any, and so then does the result.
template <typename Lister>
Words union_of(Parts parts, Lister list_of) {
  Words all;
  std::unordered_set<std::string> seen;
  for (const pipeline::Route& part : parts) {
    const Words own = list_of(*part.settings);
    if (own.empty()) return {};
    std::ranges::copy_if(own, std::back_inserter(all),
                         [&seen](const std::string& word) { return seen.insert(word).second; });
  }
  return all;
}

std::string match_words(Parts parts) {
  const config::RouteSettings& route = *parts.front().settings;
  std::string words;
  for (const Words& list :
       {union_of(parts, [](const auto& part) { return part.rule.conditions.listed_methods(); }),
        union_of(parts, [](const auto& part) { return part.rule.conditions.hosts; })}) {
    if (!list.empty()) words += fmt::format("{} ", fmt::join(route.written.of(list), ","));
  }
  return words + routing::describe_rule({.pattern = route.rule.pattern}, std::cref(route.written),
                                        route.patterns());
}

std::string target_words(Parts parts) {
  const auto target_of = [](const config::RouteSettings& part) {
    return Words{part.redactor.redact(part.action->summary())};
  };
  return fmt::format("{}", fmt::join(union_of(parts, target_of), "; "));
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

RouteSummary::RouteSummary(const pipeline::RouteTable& table, const pipeline::Route& first)
    : name(analysis::shown_name(*first.settings)),
      version(analysis::shown_version(*first.settings)),
      match(match_words(parts_of(table, first))),
      target(target_words(parts_of(table, first))) {}

RouteIndex::RouteIndex(const pipeline::RouteTable& table) : settings_(table.settings()) {
  std::unordered_map<const config::RouteSettings*, const pipeline::Route*> by_settings;
  for (const pipeline::Route& route : table.routes()) by_settings[route.settings.get()] = &route;
  entries_.reserve(by_settings.size());
  for (const config::RouteSettings* route : analysis::routes_by_precedence(table.settings())) {
    if (route->is_alias) continue;
    const RouteSummary summary(table, *by_settings.at(route));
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
