#include "waypost/config/routes/rules.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "waypost/config/reader/exclusive.h"
#include "waypost/config/routes/conditions.h"
#include "waypost/config/routes/intersection.h"
#include "waypost/config/source/limits.h"
#include "waypost/config/wording.h"

namespace waypost::config {
namespace {

using routing::Pattern;
using routing::PatternKind;

// `outer` is the group's prefix, or empty.
PatternText read_pattern_after(const PatternText& outer, const Value& value, PatternKind kind) {
  std::string lead = outer.text;
  const bool has_lead = !lead.empty();
  if (lead.ends_with('/')) lead.pop_back();
  PatternText result;
  result.pattern = value.as_pattern().parse([&](std::string_view text) -> Result<Pattern> {
    if (has_lead && !text.empty() && !text.starts_with('/')) {
      return Error{quote(value.key()) + R"( must start with "/", or be "" for the group's prefix)"};
    }
    result.text = lead + std::string(text);
    if (has_lead && result.text.empty()) result.text = "/";
    Result<Pattern> pattern = Pattern::parse(result.text, kind);
    if (pattern) return pattern;
    const size_t offset = pattern.error().offset;
    return Error{pattern.error().message, offset > lead.size() ? offset - lead.size() : 0};
  });
  if (!result.pattern) return result;
  result.masked = outer.masked;
  if (result.masked.ends_with('/')) result.masked.pop_back();
  result.masked += value.hide_in_paths(*result.pattern);
  return result;
}

std::vector<PatternText> read_patterns_after(const std::vector<PatternText>& leads,
                                             const Value& list, PatternKind kind) {
  const std::vector<Value> values = list.nonempty_list();
  if (leads.size() * values.size() > kMaxRoutes) {
    list.error(too_many_routes());
    return {};
  }
  std::vector<PatternText> all;
  for (const PatternText& lead : leads) {
    for (const Value& value : values) all.push_back(read_pattern_after(lead, value, kind));
  }
  return all;
}

// Empty if there is no telling what they are.
std::vector<PatternText> read_plain_patterns(RouteKeys& keys) {
  const Value path = keys.own["path"];
  const Value prefix = keys.own["prefix"];
  const Value group_prefix = keys.group["prefix"];
  const bool has_own = at_most_one({path, prefix}).has_value();
  std::vector<PatternText> leads = read_patterns_after({{}}, group_prefix, PatternKind::kPrefix);
  // What follows a bad prefix cannot be judged.
  if (group_prefix && (leads.empty() || !std::ranges::all_of(leads, &PatternText::is_valid)))
    return {};
  if (!has_own) {
    if (group_prefix) return leads;
    if (keys["path_regex"]) return {{"/", Pattern(), "/"}};
    keys.own.missing({"path", "prefix"}, R"(a route needs "path" or "prefix")");
    return {};
  }

  if (!group_prefix) leads.emplace_back();
  std::vector<PatternText> whole = read_patterns_after(leads, path, PatternKind::kPath);
  std::vector<PatternText> start = read_patterns_after(leads, prefix, PatternKind::kPrefix);
  if (path && prefix) return {};
  return path ? whole : start;
}

}  // namespace

std::vector<Pattern> read_group_prefixes(Table& group) {
  const std::vector<routing::PathRegex> regexes = read_path_regexes(group["path_regex"]);
  std::vector<PatternText> prefixes =
      read_patterns_after({{}}, group["prefix"], PatternKind::kPrefix);
  if (!group["prefix"]) prefixes.push_back({.pattern = Pattern()});
  std::vector<Pattern> patterns;
  for (const PatternText& prefix : prefixes) {
    if (!prefix.pattern) continue;
    if (const auto pattern = narrowed(*prefix.pattern, regexes, group["path_regex"]))
      patterns.push_back(*pattern);
  }
  return patterns;
}

std::vector<PatternText> read_patterns(RouteKeys& keys) {
  std::vector<PatternText> all = read_plain_patterns(keys);
  std::vector<routing::PathRegex> regexes = read_path_regexes(keys.group["path_regex"]);
  std::ranges::move(read_path_regexes(keys.own["path_regex"]), std::back_inserter(regexes));
  for (PatternText& each : all) {
    if (each.pattern && !regexes.empty())
      each.pattern = narrowed(*each.pattern, regexes, keys["path_regex"]);
  }
  if (all.empty()) all.emplace_back();
  return all;
}

routing::Rule read_rule(RouteKeys& keys, ListenerCatalog& listeners, const LoadContext& context) {
  routing::Rule rule;
  const size_t faults = context.fault_count();
  rule.conditions = read_conditions(keys.own, listeners);
  const routing::Conditions outer = read_conditions(keys.group, listeners);
  const bool has_faults = context.fault_count() > faults;
  for (const std::string_view key : intersect(rule.conditions, outer)) {
    if (has_faults || keys.own[key].is_unknown() || keys.group[key].is_unknown()) {
      keys.own.doubt();
      continue;
    }
    keys.own[key].key_error("no request meets both these " + quote(key) + " and the group's, at " +
                            keys.group[key].position().to_string() +
                            "; a route can only narrow its group's conditions");
  }
  precedence_keys().fill(keys, rule);
  return rule;
}

std::shared_ptr<const Lifecycle> read_lifecycle(RouteKeys& keys) {
  Lifecycle lifecycle;
  lifecycle_keys().fill(keys, lifecycle);
  if (lifecycle_keys().digests(lifecycle).empty()) return nullptr;
  if (lifecycle.deprecated && lifecycle.sunset && lifecycle.sunset < lifecycle.deprecated) {
    keys["sunset"].error(R"("sunset" cannot be earlier than "deprecated", at )" +
                         keys["deprecated"].position().to_string());
  }
  return std::make_shared<const Lifecycle>(std::move(lifecycle));
}

}  // namespace waypost::config
