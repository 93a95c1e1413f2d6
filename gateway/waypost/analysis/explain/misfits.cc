#include "waypost/analysis/explain/misfits.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "waypost/analysis/phrases.h"
#include "waypost/base/text.h"
#include "waypost/routing/conditions.h"
#include "waypost/routing/query.h"
#include "waypost/routing/trie/segment_match.h"

namespace waypost::analysis {
namespace {

// Where the path itself is wrong, a rule with more faults than this is not near.
constexpr size_t kMostFaultsBesidePath = 2;

std::string shape_misfit(const routing::Segment& segment, std::string_view text,
                         const config::RouteSettings& route) {
  // A secret may span segments, and a part of one cannot be recognised.
  if (!route.masked_pattern.empty())
    return fmt::format("{} does not fit its place in {}", ticked(text),
                       ticked(route.masked_pattern));
  return fmt::format("{} does not fit {}", ticked(text), ticked(segment_spelling(segment)));
}

std::string segment_misfit(const routing::Segment& segment, std::string_view text,
                           routing::Folding folding, const config::RouteSettings& route) {
  const routing::Capture& first = segment.captures.front();
  if (text.empty()) return fmt::format("{} would be empty", ticked(first.name));
  const routing::Capture unconstrained{.name = first.name, .suffix = first.suffix};
  routing::Segment relaxed = segment;
  relaxed.captures = {&unconstrained, 1};
  const bool is_constraint_alone = segment.captures.size() == 1 && first.constraint != nullptr &&
                                   (segment.kind != routing::SegmentKind::kMixed ||
                                    routing::segment_matches(relaxed, text, folding));
  if (!is_constraint_alone) return shape_misfit(segment, text, route);
  text.remove_prefix(segment.literal.size());
  text.remove_suffix(first.suffix.size());
  return fmt::format("{} is {}, which does not match {}", ticked(first.name), ticked(text),
                     ticked(route.redactor.redact(first.constraint->text())));
}

std::string field_misfit(const std::string& subject, const routing::FieldCondition& condition,
                         const std::vector<std::string>& sent,
                         const config::WrittenForms& written) {
  using Kind = routing::FieldCondition::Kind;
  if (condition.kind == Kind::kAbsent) return subject + " is present, and must be absent";
  if (condition.kind == Kind::kPresent) return subject + " is missing";
  const std::string wanted = condition.kind == Kind::kRegex
                                 ? "match " + ticked(written.of(condition.regex->text()))
                                 : "be " + ticked_choices(written.of(condition.values));
  return fmt::format("{} is {}, and must {}", subject,
                     sent.empty() ? "missing" : ticked_choices(sent), wanted);
}

// Asks the router's own tests about one part of a rule at a time.
class MisfitFinder {
 public:
  MisfitFinder(const config::RouteSettings& route, const routing::Request& request,
               const routing::RouterOptions& options, Arena& arena)
      : route_(route),
        rule_(route.rule),
        written_(route.written),
        request_(request),
        options_(options),
        arena_(arena) {}

  Misfits run() {
    const bool path_fits = pattern_fits(options_);
    if (!path_fits && !find_regex_misfits() && !find_path_slip() && !find_parameter_misfits())
      return {};
    check_origin();
    for (const routing::FieldCondition& condition : rule_.conditions.headers)
      check_header(condition);
    for (const routing::FieldCondition& condition : rule_.conditions.query) check_query(condition);
    if (!path_fits && reasons_.size() > kMostFaultsBesidePath) return {};
    return {true, std::move(reasons_)};
  }

 private:
  bool pattern_fits(const routing::RouterOptions& options) const {
    return routing::matches({.pattern = rule_.pattern}, request_, options, arena_);
  }

  bool pattern_fits_ignoring(bool letter_case, bool trailing_slash) const {
    routing::RouterOptions options = options_;
    options.ignore_case |= letter_case;
    options.ignore_trailing_slash |= trailing_slash;
    return pattern_fits(options);
  }

  // Whether the segments fit, so that only a `path_regex` is wrong.
  bool find_regex_misfits() {
    const routing::Pattern plain = *rule_.pattern.narrowed_by({});
    if (!routing::pattern_matches(plain, request_.path, options_)) return false;
    // With no segments to go by, it would be near to every request.
    if (plain.segments().empty() && !pattern_fits_ignoring(true, true)) return false;
    for (const routing::PathRegex& regex : rule_.pattern.regexes()) {
      if (!routing::regexes_match(*plain.narrowed_by({regex}), request_.path, options_))
        reasons_.push_back("the path does not match the `path_regex` " + ticked(regex.text()));
    }
    return true;
  }

  bool find_path_slip() {
    if (!pattern_fits_ignoring(true, true)) return false;
    const std::string pattern = ticked(written_.of(rule_.pattern.text()));
    if (!pattern_fits_ignoring(false, true))
      reasons_.push_back("the path differs from " + pattern + " in letter case");
    if (!pattern_fits_ignoring(true, false)) {
      reasons_.push_back(request_.path.decoded().ends_with('/')
                             ? "the path has a trailing slash, which " + pattern + " lacks"
                             : "the path lacks the trailing slash of " + pattern);
    }
    return true;
  }

  // Whether the path has the pattern's length and static text, so that only values are wrong.
  bool find_parameter_misfits() {
    std::span<const routing::Segment> segments = routing::counted_segments(rule_.pattern, options_);
    const size_t count = routing::counted_segments(request_.path, options_);
    if (segments.empty()) return false;
    const bool has_wildcard = segments.back().kind == routing::SegmentKind::kWildcard;
    const bool is_open = has_wildcard || rule_.pattern.kind() == routing::PatternKind::kPrefix;
    if (has_wildcard || (segments.back().optional && count < segments.size()))
      segments = segments.first(segments.size() - 1);
    if (is_open ? count < segments.size() : count != segments.size()) return false;

    bool has_static_text = false;
    for (size_t i = 0; i < segments.size(); ++i) {
      const std::string_view text = request_.path.segment(i);
      const bool is_static = segments[i].kind == routing::SegmentKind::kStatic;
      has_static_text = has_static_text || is_static;
      if (routing::segment_matches(segments[i], text, routing::Leniency(options_).folding))
        continue;
      if (is_static) return false;
      reasons_.push_back(
          segment_misfit(segments[i], text, routing::Leniency(options_).folding, route_));
    }
    if (has_wildcard && reasons_.empty() && has_static_text && count > segments.size()) {
      const routing::Segment& wildcard = rule_.pattern.segments().back();
      if (!routing::wildcard_matches(wildcard, request_.path, segments.size(), options_)) {
        const size_t start = request_.path.offset(segments.size());
        reasons_.push_back(shape_misfit(wildcard, request_.path.decoded().substr(start), route_));
      }
    }
    return !reasons_.empty() && (has_static_text || reasons_.size() == 1);
  }

  bool holds(routing::Conditions conditions) const {
    return routing::matches({.conditions = std::move(conditions)}, request_, options_, arena_);
  }

  void check_origin() {
    const routing::Conditions& conditions = rule_.conditions;
    const auto add = [this](std::string_view what, std::string_view sent,
                            const std::vector<std::string>& wanted) {
      reasons_.push_back(fmt::format("the {} is {}, not {}", what, ticked(sent),
                                     ticked_choices(written_.of(wanted))));
    };
    if (!holds({.methods = conditions.methods})) add("method", request_.method, conditions.methods);
    if (!holds({.sole_method = conditions.sole_method}))
      add("method", request_.method, {conditions.sole_method});
    if (!holds({.hosts = conditions.hosts})) add("host", request_.host, conditions.hosts);
    if (!holds({.listeners = conditions.listeners}))
      add("listener", request_.listener, conditions.listeners);
    if (!holds({.section = conditions.section}))
      add("listener", request_.section.empty() ? request_.listener : request_.section,
          {conditions.section});
  }

  void check_header(const routing::FieldCondition& condition) {
    if (holds({.headers = {condition}})) return;
    std::vector<std::string> sent;
    for (const http::Field& field : *request_.headers) {
      if (equals_ignoring_case(field.name, condition.name)) sent.emplace_back(field.value);
    }
    reasons_.push_back(
        field_misfit("the header " + ticked(condition.name), condition, sent, written_));
  }

  void check_query(const routing::FieldCondition& condition) {
    if (holds({.query = {condition}})) return;
    std::vector<std::string> sent;
    std::string_view query = request_.query;
    while (const auto value = routing::take_query_value(query, condition.name, arena_))
      sent.emplace_back(*value);
    reasons_.push_back(
        field_misfit("the query field " + ticked(condition.name), condition, sent, written_));
  }

  const config::RouteSettings& route_;
  const routing::Rule& rule_;
  const config::WrittenForms& written_;
  const routing::Request& request_;
  const routing::RouterOptions& options_;
  Arena& arena_;
  std::vector<std::string> reasons_;
};

}  // namespace

Misfits find_misfits(const config::RouteSettings& route, const routing::Request& request,
                     const routing::RouterOptions& options, Arena& arena) {
  return MisfitFinder(route, request, options, arena).run();
}

}  // namespace waypost::analysis
