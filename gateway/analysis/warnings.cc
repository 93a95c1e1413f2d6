#include "waypost/analysis/warnings.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "waypost/analysis/diff_labels.h"
#include "waypost/analysis/excerpts.h"
#include "waypost/analysis/phrases.h"
#include "waypost/analysis/redaction.h"
#include "waypost/analysis/warnings_guards.h"
#include "waypost/analysis/warnings_shadows.h"
#include "waypost/analysis/warnings_ties.h"
#include "waypost/base/text.h"
#include "waypost/config/wording.h"

namespace waypost::analysis {
namespace {

std::string placed_label(const config::RouteSettings& route) {
  return fmt::format("{} ({})", route_label(route), route.position.to_string());
}

using WarningList = std::vector<config::Diagnostic>;

void add_warning(WarningList& warnings, const config::RouteSettings& route, std::string message) {
  warnings.push_back({config::Severity::kWarning, route.position, std::move(message)});
}

void warn_of_one_byte_regexes(const config::RouteSettings& route, WarningList& warnings) {
  const auto check = [&](std::string_view name, const routing::Constraint* regex) {
    if (regex == nullptr || !regex->matches_one_byte_only()) return;
    std::string_view atom = regex->text();
    // A count of one is no slip.
    if (atom.ends_with('}') || atom.ends_with("}$")) return;
    const std::string shown = route.redactor.redact(atom);
    atom = shown;
    if (atom.starts_with('^')) atom.remove_prefix(1);
    while (atom.ends_with('$') || atom.ends_with('?')) atom.remove_suffix(1);
    add_warning(warnings, route,
                fmt::format(R"(the regex "{0}" of "{1}" matches only one character; )"
                            R"(write "{2}+" for one or more, or "{2}{{1}}" if one is meant)",
                            shown, name, atom));
  };
  for (const routing::Capture& capture : route.rule.pattern.parameters()) {
    check(capture.name, capture.constraint);
  }
  for (const auto* fields : {&route.rule.conditions.headers, &route.rule.conditions.query}) {
    for (const routing::FieldCondition& field : *fields) check(field.name, field.regex.get());
  }
}

// Each is judged by the pattern's text, so a percent-escape says that the character is meant.
void warn_of_pattern_slips(const config::RouteSettings& route, WarningList& warnings) {
  const routing::Pattern& pattern = route.rule.pattern;
  const std::string_view text = pattern.text();
  const auto has = [text](std::string_view part) {
    return text.find(part) != std::string_view::npos;
  };
  if (text.ends_with(' ')) {
    add_warning(warnings, route,
                "the pattern ends in a space; remove it, or write %20 if it is meant");
  }
  for (const routing::Capture& capture : pattern.parameters()) {
    const std::string_view suffix = capture.suffix;
    if (suffix.size() < 2 || !is_alpha(suffix[1]) || !has(fmt::format(":{}-", capture.name)))
      continue;
    add_warning(
        warnings, route,
        fmt::format(R"(a parameter's name ends at "-", so this is "{}" and then the text "{}"; )"
                    R"(write "_" in a name, or %2D if the text is meant)",
                    capture.name, route.redactor.redact(suffix)));
  }
  const auto opens_bracket = [](const routing::Segment& segment) {
    return segment.literal.find('<') != std::string_view::npos;
  };
  if (has("<") && has(">") && std::ranges::any_of(pattern.segments(), opens_bracket)) {
    add_warning(warnings, route,
                R"(angle brackets match only themselves; write a parameter as ":name", )"
                "or %3C and %3E if they are meant");
  }
}

std::string shadow_message(const config::RouteSettings& route,
                           const std::vector<const config::RouteSettings*>& shadows) {
  Texts labels;
  for (const config::RouteSettings* shadow : shadows) labels.push_back(placed_label(*shadow));
  return fmt::format(
      "route {} can never win: every request that it matches goes to {}; remove it, or make it "
      "more specific than the route that takes its requests",
      route_label(route), fmt::join(labels, " or "));
}

std::string tie_message(const Tie& tie, const config::Redactor& values) {
  return fmt::format(
      "route {} is ambiguous: it ties with {} on {}, and loses only by the order of their text; "
      "give one of them a higher \"priority\"",
      placed_label(*tie.loser), placed_label(*tie.winner),
      request_label(without_values(values, tie.request)));
}

std::string bypass_message(const Bypass& bypass, const config::Redactor& values) {
  std::string fix = "guard that route too";
  if (bypass.open == bypass.guarded) fix = R"(use "unless" for what is open, in place of "if")";
  if (bypass.change.ends_with("case")) fix += ", or set [routing] ignore_case";
  if (bypass.change.ends_with("slash")) fix += ", or set [routing] ignore_trailing_slash";
  std::string exposed = route_label(*bypass.guarded);
  if (bypass.others > 0) exposed += " and " + counted(bypass.others, "more route");
  return fmt::format(
      "{} gets around the guard of route {}: {} reaches upstream {} without {}, by route {}; {}",
      bypass.change, exposed, request_label(without_values(values, bypass.request)),
      config::quote(bypass.upstream),
      bypass.plugin != nullptr ? "plugin " + config::quote(bypass.plugin->name) : "mutual TLS",
      placed_label(*bypass.open), fix);
}

}  // namespace

std::vector<config::Diagnostic> find_warnings(const config::Settings& settings) {
  ValueSampler sampler;
  std::multimap<const config::RouteSettings*, Tie> ties;
  for (const Tie& tie : find_ties(settings, sampler)) ties.emplace(tie.loser, tie);
  std::multimap<const config::RouteSettings*, Bypass> bypasses;
  for (const Bypass& bypass : find_bypasses(settings, sampler))
    bypasses.emplace(bypass.guarded, bypass);

  const config::Redactor values = matched_values(settings);
  WarningList warnings;
  for (const auto& route : settings.routes) {
    warn_of_one_byte_regexes(*route, warnings);
    warn_of_pattern_slips(*route, warnings);
    if (const auto shadows = find_shadows(settings, *route, sampler); !shadows.empty()) {
      add_warning(warnings, *route, shadow_message(*route, shadows));
    }
    for (auto [tie, end] = ties.equal_range(route.get()); tie != end; ++tie) {
      add_warning(warnings, *route, tie_message(tie->second, values));
    }
    for (auto [bypass, end] = bypasses.equal_range(route.get()); bypass != end; ++bypass) {
      add_warning(warnings, *route, bypass_message(bypass->second, values));
    }
  }
  add_excerpts(warnings, Marking::kRestOfLine);
  return warnings;
}

}  // namespace waypost::analysis
