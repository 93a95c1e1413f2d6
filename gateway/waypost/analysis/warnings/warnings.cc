#include "waypost/analysis/warnings/warnings.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "waypost/analysis/diff/labels.h"
#include "waypost/analysis/excerpts.h"
#include "waypost/analysis/phrases.h"
#include "waypost/analysis/redaction.h"
#include "waypost/analysis/warnings/chains.h"
#include "waypost/analysis/warnings/guards.h"
#include "waypost/analysis/warnings/openings.h"
#include "waypost/analysis/warnings/shadows.h"
#include "waypost/analysis/warnings/ties.h"
#include "waypost/base/text.h"
#include "waypost/config/check/guards.h"
#include "waypost/config/wording.h"
#include "waypost/routing/text/regex.h"

namespace waypost::analysis {
namespace {

std::string placed_label(const config::RouteSettings& route) {
  return fmt::format("{} ({})", route_label(route), route.position.to_string());
}

void warn_of_one_byte_regexes(const config::RouteSettings& route, Texts& warnings) {
  const auto check = [&](std::string_view name, const routing::Constraint* regex) {
    if (regex == nullptr || !regex->matches_one_byte_only()) return;
    std::string_view atom = regex->text();
    // A count of one is no slip.
    if (atom.ends_with('}') || atom.ends_with("}$")) return;
    const std::string shown = route.redactor.redact(atom);
    atom = shown;
    if (atom.starts_with('^')) atom.remove_prefix(1);
    while (atom.ends_with('$') || atom.ends_with('?')) atom.remove_suffix(1);
    warnings.emplace_back(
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
void warn_of_pattern_slips(const config::RouteSettings& route, Texts& warnings) {
  const routing::Pattern& pattern = route.rule.pattern;
  const std::string_view text = pattern.text();
  const auto has = [text](std::string_view part) {
    return text.find(part) != std::string_view::npos;
  };
  if (text.ends_with(' ')) {
    warnings.emplace_back("the pattern ends in a space; remove it, or write %20 if it is meant");
  }
  for (const routing::Capture& capture : pattern.parameters()) {
    const std::string_view suffix = capture.suffix;
    if (suffix.size() < 2 || !is_alpha(suffix[1]) || !has(fmt::format(":{}-", capture.name)))
      continue;
    warnings.emplace_back(
        fmt::format(R"(a parameter's name ends at "-", so this is "{}" and then the text "{}"; )"
                    R"(write "_" in a name, or %2D if the text is meant)",
                    capture.name, route.redactor.redact(suffix)));
  }
  const auto opens_bracket = [](const routing::Segment& segment) {
    return segment.literal.find('<') != std::string_view::npos;
  };
  if (has("<") && has(">") && std::ranges::any_of(pattern.segments(), opens_bracket)) {
    warnings.emplace_back(R"(angle brackets match only themselves; write a parameter as ":name", )"
                          "or %3C and %3E if they are meant");
  }
}

// A `path_regex` sees the whole path, and not just what follows the prefix.
void warn_of_idle_regexes(const config::RouteSettings& route, bool ignore_case, Texts& warnings) {
  const std::span<const routing::Segment> segments = route.rule.pattern.segments();
  std::string start = "/";
  if (!segments.empty()) start += segments.front().literal;
  for (const routing::PathRegex& regex : route.rule.pattern.regexes()) {
    if (routing::Regex(regex.text()).may_match_after(start) ||
        (ignore_case && routing::Regex("(?i)" + regex.text()).may_match_after(start)))
      continue;
    warnings.push_back(fmt::format(
        R"(this "path_regex" matches no path that {} takes; it is held against the whole path, )"
        "from its first slash",
        config::quote(route.written.of(route.rule.pattern.text()))));
  }
}

std::string shadow_message(const config::RouteSettings& route,
                           const std::vector<const config::RouteSettings*>& shadows) {
  Texts labels;
  for (const config::RouteSettings* shadow : shadows) labels.push_back(placed_label(*shadow));
  if (route.listed_patterns) {
    return fmt::format(
        "the pattern {} of route {} can never win: every request that it matches goes to {}",
        config::quote(route.written.of(route.rule.pattern.text())), route_label(route),
        fmt::join(labels, " or "));
  }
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

constexpr std::string_view kIfMeant = R"(, or say "public = true" there if it is meant)";

std::string bypass_message(const Bypass& bypass, const config::Redactor& values) {
  std::string exposed = route_label(*bypass.guarded);
  if (bypass.others > 0) exposed += " and " + counted(bypass.others, "more route");
  return fmt::format(
      "{} gets around the guard of route {}: {} reaches upstream {} without plugin {}, by route "
      "{}; guard that route too{}",
      bypass.change, exposed, request_label(without_values(values, bypass.request)),
      config::quote(bypass.upstream), config::quote(bypass.plugin->name),
      placed_label(*bypass.open), kIfMeant);
}

std::string opening_message(const Opening& opening, const config::Redactor& values) {
  std::string lack = "without mutual TLS";
  std::string fix = "guard " + route_label(*opening.open) + " too";
  if (opening.plugin != nullptr) {
    lack = "without plugin " + config::quote(opening.plugin->name);
    fix = "add the plugin to " + route_label(*opening.open);
  } else if (config::is_blocking(*opening.guarded)) {
    lack = "and is not blocked";
    fix = "narrow " + route_label(*opening.open);
  }
  const config::UpstreamSettings* common = config::common_upstream(*opening.open, *opening.guarded);
  const auto& upstream = common != nullptr ? *common : *opening.open->action->upstream();
  return fmt::format(
      "route {}{} gets around the guard of route {}, by {}: {} reaches upstream {} {}; {}{}",
      route_label(*opening.open),
      opening.others > 0 ? ", like " + counted(opening.others, "more route") + ',' : "",
      placed_label(*opening.guarded), opening.means,
      request_label(without_values(values, opening.request)), config::quote(upstream.name), lack,
      fix, kIfMeant);
}

// Gathers the warnings about each route.
class WarningsByRoute {
 public:
  explicit WarningsByRoute(const config::Settings& settings) : settings_(settings) {}

  void add_slips() {
    for (const auto& route : settings_.routes) {
      Texts warnings;
      warn_of_one_byte_regexes(*route, warnings);
      warn_of_pattern_slips(*route, warnings);
      warn_of_idle_regexes(*route, settings_.router.options().ignore_case, warnings);
      for (std::string& message : warnings) add(*route, std::move(message));
      if (const auto shadows = find_shadows(settings_, *route, sampler_); !shadows.empty())
        add(*route, shadow_message(*route, shadows));
    }
    for (const Tie& tie : find_ties(settings_, sampler_))
      add(*tie.loser, tie_message(tie, values_));
    for (const Bypass& bypass : find_bypasses(settings_, sampler_))
      add(*bypass.guarded, bypass_message(bypass, values_));
  }

  void add_idle_guards() {
    for (const Opening& opening : find_openings(settings_, sampler_))
      add(*opening.open, opening_message(opening, values_));
    ChainCheck chains;
    for (const auto& route : settings_.routes) {
      for (std::string& message : chains.messages_for(*route)) add(*route, std::move(message));
    }
  }

  std::vector<config::Diagnostic> in_order() const {
    std::vector<config::Diagnostic> warnings;
    std::set<std::string_view> said;
    for (const auto& route : settings_.routes) {
      // What holds for several of a route's patterns is said once.
      if (!route->is_alias) said.clear();
      for (auto [at, end] = messages_.equal_range(route.get()); at != end; ++at) {
        if (said.insert(at->second).second)
          warnings.push_back({config::Severity::kWarning, route->position, at->second});
      }
    }
    add_excerpts(warnings, Marking::kRestOfLine);
    return warnings;
  }

 private:
  void add(const config::RouteSettings& route, std::string message) {
    messages_.emplace(&route, std::move(message));
  }

  const config::Settings& settings_;
  config::Redactor values_ = matched_values(settings_);
  ValueSampler sampler_;
  std::multimap<const config::RouteSettings*, std::string> messages_;
};

}  // namespace

std::vector<config::Diagnostic> find_warnings(const config::Settings& settings) {
  WarningsByRoute warnings(settings);
  warnings.add_slips();
  warnings.add_idle_guards();
  return warnings.in_order();
}

std::vector<config::Diagnostic> find_guard_warnings(const config::Settings& settings) {
  WarningsByRoute warnings(settings);
  warnings.add_idle_guards();
  return warnings.in_order();
}

}  // namespace waypost::analysis
