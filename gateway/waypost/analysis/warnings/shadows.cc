#include "waypost/analysis/warnings/shadows.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "waypost/analysis/examples/examples.h"
#include "waypost/analysis/examples/near_paths.h"
#include "waypost/base/arena.h"
#include "waypost/routing/conditions.h"
#include "waypost/routing/trie/segment_match.h"

// A route's requests are split into slices, inside each of which any two routes that cover it keep
// one order. The router is asked about one request of each slice; if the winner covers the whole
// slice, the route wins none of it.
namespace waypost::analysis {
namespace {

constexpr size_t kMostSlices = 256;

// One segment of the paths in a slice.
struct SliceStep {
  const routing::Segment* segment;
  std::string value;
  // Whether `value` is the only one, and not just an example.
  bool is_fixed;
};

struct PathSlice {
  std::vector<SliceStep> steps;
  // Whether it is the paths below the steps, and not the steps themselves.
  bool is_below = false;
  // For those, the wildcard that they fit, or null.
  const routing::Segment* wildcard = nullptr;
  // A whole path to take for the example, in place of one made of the steps.
  std::string stand_in;

  bool is_one_path() const { return !is_below && std::ranges::all_of(steps, &SliceStep::is_fixed); }

  std::string example() const {
    if (!stand_in.empty()) return stand_in;
    std::string path;
    for (const SliceStep& step : steps) path += path_step(step.value);
    if (is_below) path += path_step(arbitrary_values(steps.size()).back());
    return path.empty() ? "/" : path;
  }
};

bool takes_any_value(const routing::Segment& segment) {
  if (segment.kind != routing::SegmentKind::kRegex)
    return segment.kind == routing::SegmentKind::kParameter;
  const std::string& text = segment.captures.front().constraint->text();
  return text == ".+" || text == ".*" || text == "^.+$" || text == "^.*$";
}

bool covers_step(const routing::Segment& segment, const SliceStep& step, routing::Folding folding) {
  if (takes_any_value(segment)) return !step.value.empty();
  if (step.is_fixed) return routing::segment_matches(segment, step.value, folding);
  return segment_shape(segment) == segment_shape(*step.segment);
}

// The wildcard is at this depth, and is known to match the slice's example.
bool covers_rest(const routing::Segment& wildcard, size_t depth, const PathSlice& slice) {
  const bool is_in_steps = depth < slice.steps.size();
  const routing::Segment* first = is_in_steps ? slice.steps[depth].segment : slice.wildcard;
  if (!is_in_steps && first != nullptr && segment_shape(wildcard) == segment_shape(*first))
    return true;
  const bool covers_head = wildcard.literal.empty() ||
                           (is_in_steps && slice.steps[depth].is_fixed) ||
                           (first != nullptr && first->literal.starts_with(wildcard.literal));
  if (!covers_head || !wildcard.has_tail()) return covers_head;

  if (!slice.is_below && slice.steps.back().is_fixed) return true;
  const routing::Segment* last = slice.is_below ? slice.wildcard : slice.steps.back().segment;
  return last != nullptr && !last->captures.empty() && wildcard.captures.size() == 1 &&
         last->captures.back().suffix.ends_with(wildcard.captures.back().suffix);
}

// The pattern is known to match the slice's example.
bool covers_paths(const routing::Pattern& pattern, const PathSlice& slice,
                  const routing::RouterOptions& options) {
  const std::span<const routing::Segment> segments = routing::counted_segments(pattern, options);
  for (size_t i = 0; i < segments.size(); ++i) {
    if (segments[i].kind == routing::SegmentKind::kWildcard)
      return covers_rest(segments[i], i, slice);
    if (i == slice.steps.size()) return !slice.is_below;
    if (!covers_step(segments[i], slice.steps[i], routing::Leniency(options).folding)) return false;
  }
  return !slice.is_below || pattern.kind() == routing::PatternKind::kPrefix;
}

bool implies(const routing::FieldCondition& known, const routing::FieldCondition& wanted) {
  using Kind = routing::FieldCondition::Kind;
  if (known.name != wanted.name) return false;
  if (known.kind == Kind::kAbsent || wanted.kind == Kind::kAbsent) return known.kind == wanted.kind;
  if (wanted.kind == Kind::kPresent) return true;
  if (known.kind != Kind::kOneOf) return known.kind == Kind::kRegex && known.regex == wanted.regex;
  return std::ranges::all_of(
      known.values, [&wanted](const std::string& value) { return field_allows(wanted, value); });
}

bool implies_all(const std::vector<routing::FieldCondition>& known,
                 const std::vector<routing::FieldCondition>& wanted) {
  return std::ranges::all_of(wanted, [&known](const auto& one) {
    return std::ranges::any_of(known, [&one](const auto& fact) { return implies(fact, one); });
  });
}

class ShadowProof {
 public:
  ShadowProof(const config::Settings& settings, const config::RouteSettings& route,
              ValueSampler& sampler)
      : settings_(settings),
        options_(settings.router.options()),
        rule_(route.rule),
        sampler_(sampler) {}

  std::vector<const config::RouteSettings*> run() && {
    const routing::Conditions& conditions = rule_.conditions;
    // No route can list an empty method or host, so each stands for all that are not listed. In the
    // same way, `*.suffix` stands for the hosts below it.
    methods_ = conditions.methods.empty() ? Texts{""} : conditions.methods;
    if (std::ranges::count(methods_, "GET") > 0) methods_.emplace_back("HEAD");
    hosts_ = conditions.hosts.empty() ? Texts{""} : conditions.hosts;
    listeners_ = conditions.listeners;
    if (listeners_.empty()) {
      for (const auto& listener : settings_.listeners) listeners_.push_back(listener.name);
    }
    meet_field_conditions();
    PathSlice slice;
    if (!loses_all_after(slice)) return {};
    return std::move(shadows_);
  }

 private:
  void meet_field_conditions() {
    for (const routing::FieldCondition& field : rule_.conditions.headers) {
      if (const auto value = value_for(field)) headers_.add(field.name, arena_.copy(*value));
    }
    for (const routing::FieldCondition& field : rule_.conditions.query) {
      if (const auto value = value_for(field)) query_ = with_query(query_, field.name, *value);
    }
    if (!rule_.version) return;
    const std::string_view range = arena_.copy(ranges_for(*rule_.version).back());
    if (!options_.version_header.empty()) {
      headers_.add(options_.version_header, range);
    } else if (!options_.version_query.empty()) {
      query_ = with_query(query_, options_.version_query, range);
    }
  }

  std::optional<std::string> value_for(const routing::FieldCondition& field) {
    if (field.kind == routing::FieldCondition::Kind::kAbsent) return std::nullopt;
    const Texts values = sampler_.for_field(field);
    return values.empty() ? "" : values.front();
  }

  // Whether the route loses every path that starts with the slice's steps.
  bool loses_all_after(PathSlice& slice) {
    const auto segments = routing::counted_segments(rule_.pattern, options_);
    const size_t depth = slice.steps.size();
    const auto loses_below = [&](const routing::Segment* wildcard = nullptr) {
      return loses({slice.steps, true, wildcard});
    };
    if (depth == segments.size()) {
      return loses(slice) && (rule_.pattern.kind() == routing::PatternKind::kPath || loses_below());
    }
    const routing::Segment& segment = segments[depth];
    if (segment.kind == routing::SegmentKind::kWildcard) {
      if (segment.is_framed()) return loses_below(&segment);
      return loses_below() && (!options_.ignore_trailing_slash || loses(slice));
    }
    if (segment.optional && !loses(slice)) return false;
    return std::ranges::all_of(steps_for(segment, depth), [&](const SliceStep& step) {
      slice.steps.push_back(step);
      const bool lost = loses_all_after(slice);
      slice.steps.pop_back();
      return lost;
    });
  }

  std::vector<SliceStep> steps_for(const routing::Segment& segment, size_t depth) {
    if (segment.kind == routing::SegmentKind::kEnumeration) {
      std::vector<SliceStep> steps;
      for (const std::string& choice : segment.captures.front().constraint->choices()) {
        steps.push_back({&segment, choice, true});
      }
      return steps;
    }
    if (rule_.version && segment.captures.size() == 1 && segment.captures[0].name == "version") {
      return {{&segment, fill_segment(segment, {ranges_for(*rule_.version).front()}), false}};
    }
    const bool is_fixed = segment.kind == routing::SegmentKind::kStatic && !options_.ignore_case;
    return {{&segment, sampler_.for_segment(segment, depth, 1).front(), is_fixed}};
  }

  // Empty if none is found.
  std::string matching_path_in(const PathSlice& slice) {
    const std::string example = slice.example();
    const auto fits = [&](const std::string& text) {
      const auto path = routing::RequestPath::parse(text, arena_);
      if (path.error() != routing::PathError::kNone) return false;
      if (slice.is_one_path()) return routing::pattern_matches(rule_.pattern, path, options_);
      const size_t count = routing::counted_segments(path, options_);
      return slice.is_below ? count > slice.steps.size() : count == slice.steps.size();
    };
    const Texts paths = slice.is_one_path()
                            ? Texts{example}
                            : paths_near(example, rule_.pattern, options_, sampler_);
    const auto found = std::ranges::find_if(paths, fits);
    return found == paths.end() ? "" : *found;
  }

  bool loses(PathSlice slice) {
    if (slice.wildcard != nullptr || !rule_.pattern.regexes().empty()) {
      slice.stand_in = matching_path_in(slice);
      // A path that the route does not match is nothing for it to win.
      if (slice.stand_in.empty()) return slice.is_one_path();
    }
    const std::string path = slice.example();
    routing::Request request{.path = routing::RequestPath::parse(path, arena_),
                             .query = std::string_view(query_).substr(query_.empty() ? 0 : 1),
                             .headers = &headers_,
                             .lists_versions = false};
    if (request.path.error() != routing::PathError::kNone) return false;
    for (const std::string& listener : listeners_) {
      for (const std::string& host : hosts_) {
        for (const std::string& method : methods_) {
          request.listener = listener;
          request.host = host;
          request.method = method;
          if (++slices_ > kMostSlices || !loses_like(request, slice)) return false;
        }
      }
    }
    return true;
  }

  bool loses_like(const routing::Request& request, const PathSlice& slice) {
    const routing::Match match = settings_.router.match(request, arena_);
    if (match.outcome != routing::Outcome::kMatched) return false;
    const config::RouteSettings* winner = settings_.routes[match.rule].get();
    if (&winner->rule == &rule_ || !routing::matches(rule_, request, options_, arena_) ||
        !covers(winner->rule, slice)) {
      return false;
    }
    if (std::ranges::count(shadows_, winner) == 0) shadows_.push_back(winner);
    return true;
  }

  bool covers(const routing::Rule& rival, const PathSlice& slice) const {
    const bool reads_version_from_path = rule_.version && (rival.pattern.has_parameter("version") ||
                                                           rule_.pattern.has_parameter("version"));
    if (reads_version_from_path && rival.pattern.text() != rule_.pattern.text()) return false;
    // The route would take over once its rival had retired.
    if (rival.sunset && (!rule_.sunset || *rival.sunset < *rule_.sunset)) return false;
    // The example is the slice's only path, or else nothing is known of where a regex matches.
    const auto text = &routing::PathRegex::text;
    if (!slice.is_one_path() &&
        !std::ranges::includes(rule_.pattern.regexes(), rival.pattern.regexes(), {}, text, text))
      return false;
    return rival.version == rule_.version && covers_paths(rival.pattern, slice, options_) &&
           implies_all(rule_.conditions.headers, rival.conditions.headers) &&
           implies_all(rule_.conditions.query, rival.conditions.query);
  }

  const config::Settings& settings_;
  const routing::RouterOptions& options_;
  const routing::Rule& rule_;
  ValueSampler& sampler_;
  Arena arena_;
  Texts methods_;
  Texts hosts_;
  Texts listeners_;
  http::Headers headers_;
  // With its question mark.
  std::string query_;
  size_t slices_ = 0;
  std::vector<const config::RouteSettings*> shadows_;
};

}  // namespace

std::vector<const config::RouteSettings*> find_shadows(const config::Settings& settings,
                                                       const config::RouteSettings& route,
                                                       ValueSampler& sampler) {
  return ShadowProof(settings, route, sampler).run();
}

}  // namespace waypost::analysis
