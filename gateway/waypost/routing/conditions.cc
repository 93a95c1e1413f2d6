#include "waypost/routing/conditions.h"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "waypost/base/text.h"
#include "waypost/routing/query.h"
#include "waypost/routing/text/folding.h"
#include "waypost/routing/trie/segment_match.h"

namespace waypost::routing {
namespace {

bool is_listed(const std::vector<std::string>& list, std::string_view item) {
  return std::ranges::find(list, item) != list.end();
}

// Is shown each value of a field, then says whether the condition holds.
class FieldTest {
 public:
  explicit FieldTest(const FieldCondition& condition) : condition_(condition) {}

  void see(std::string_view value) {
    ++seen_;
    if (condition_.accepts(value)) ++accepted_;
  }

  bool holds(Repeated repeated) const {
    if (condition_.kind == FieldCondition::Kind::kAbsent) return seen_ == 0;
    return accepted_ > 0 && (repeated == Repeated::kAnyValue || accepted_ == seen_);
  }

 private:
  const FieldCondition& condition_;
  size_t seen_ = 0;
  size_t accepted_ = 0;
};

bool header_holds(const FieldCondition& condition, const http::Headers* headers,
                  Repeated repeated) {
  FieldTest test(condition);
  if (headers == nullptr) return test.holds(repeated);
  for (const http::Field& field : *headers) {
    if (equals_ignoring_case(field.name, condition.name)) test.see(field.value);
  }
  return test.holds(repeated);
}

bool query_holds(const FieldCondition& condition, std::string_view query, Repeated repeated,
                 Arena& arena) {
  FieldTest test(condition);
  while (const auto value = take_query_value(query, condition.name, arena)) test.see(*value);
  return test.holds(repeated);
}

bool segments_match(const Pattern& pattern, const RequestPath& path, Leniency leniency) {
  const std::span<const Segment> segments = counted_segments(pattern, leniency);
  const size_t count = counted_segments(path, leniency);
  for (size_t i = 0; i < segments.size(); ++i) {
    const Segment& segment = segments[i];
    if (segment.kind == SegmentKind::kWildcard) return wildcard_matches(segment, path, i, leniency);
    // `/:id?` without its parameter is `/`.
    if (segment.optional && (i == count || path.decoded().size() == 1)) return true;
    if (i == count || !segment_matches(segment, path.segment(i), leniency.folding)) return false;
  }
  return segments.size() == count || pattern.kind() == PatternKind::kPrefix;
}

bool regex_matches(const Constraint& regex, std::string_view text, Folding folding) {
  if (folding == Folding::kNone) return regex.matches(text);
  return regex.matches_in_any_case(text) ||
         (!is_ascii(text) && regex.matches_in_any_case(folded(text, folding)));
}

bool path_text_matches(const Constraint& regex, std::string_view text, Leniency leniency) {
  if (regex_matches(regex, text, leniency.folding)) return true;
  if (!leniency.ignores_last_slash || text == "/") return false;
  // A warm request allocates nothing.
  thread_local std::string other;
  other = text;
  text.ends_with('/') ? other.pop_back() : other.push_back('/');
  return regex_matches(regex, other, leniency.folding);
}

// Good until this thread's next call.
std::string_view with_inner_slashes_escaped(const RequestPath& path) {
  thread_local std::string text;
  text.clear();
  for (size_t i = 0; i < path.size(); ++i) {
    text += '/';
    for (const char c : path.segment(i)) text += c == '/' ? "%2F" : std::string_view(&c, 1);
  }
  return text;
}

}  // namespace

bool pattern_matches(const Pattern& pattern, const RequestPath& path, Leniency leniency) {
  return segments_match(pattern, path, leniency) && regexes_match(pattern, path, leniency);
}

bool regexes_match(const Pattern& pattern, const RequestPath& path, Leniency leniency) {
  return std::ranges::all_of(pattern.regexes(), [&](const PathRegex& regex) {
    if (path_text_matches(regex.constraint(), path.decoded(), leniency)) return true;
    // To a backend that keeps `%2F` in its segment, `[^/]+` takes that too.
    return leniency.folding == Folding::kAll && path.has_loose_reading() &&
           path_text_matches(regex.constraint(), with_inner_slashes_escaped(path), leniency);
  });
}

std::span<const Segment> counted_segments(const Pattern& pattern, Leniency leniency) {
  const std::span<const Segment> segments = pattern.segments();
  const bool drop_last = leniency.ignores_last_slash && !segments.empty() &&
                         segments.back().captures.empty() && segments.back().literal.empty();
  return segments.first(segments.size() - (drop_last ? 1 : 0));
}

bool method_holds(const Conditions& conditions, std::string_view method) {
  return conditions.methods.empty() || is_listed(conditions.methods, method) ||
         (method == "HEAD" && is_listed(conditions.methods, "GET"));
}

bool fields_hold(const Conditions& conditions, const Request& request, Repeated repeated,
                 Arena& arena) {
  const auto header = [&](const FieldCondition& condition) {
    return header_holds(condition, request.headers, repeated);
  };
  const auto query = [&](const FieldCondition& condition) {
    return query_holds(condition, request.query, repeated, arena);
  };
  return (conditions.sole_method.empty() || conditions.sole_method == request.method) &&
         (conditions.section.empty() || conditions.section == request.section) &&
         (request.preflight || std::ranges::all_of(conditions.headers, header)) &&
         std::ranges::all_of(conditions.query, query);
}

std::string_view find_media_parameter(std::string_view types, std::string_view name) {
  for (take_until(types, ';'); !types.empty();) {
    std::string_view parameter = take_until(types, ';');
    if (!equals_ignoring_case(trim(take_until(parameter, '=')), name)) continue;
    std::string_view value = trim(take_until(parameter, ','));
    if (value.size() > 1 && value.front() == '"' && value.back() == '"')
      value = value.substr(1, value.size() - 2);
    if (!value.empty()) return value;
  }
  return {};
}

std::string_view range_in_fields(std::string_view query, const http::Headers* headers,
                                 const RouterOptions& options, Arena& arena) {
  if (!options.version_query.empty()) {
    const auto range = find_query_value(query, options.version_query, arena);
    if (range && !trim(*range).empty()) return *range;
  }
  if (headers == nullptr) return {};
  const std::string_view named = options.version_header.empty()
                                     ? ""
                                     : trim(headers->find(options.version_header).value_or(""));
  if (!named.empty() || options.media_parameter.empty()) return named;
  for (const http::Field& field : *headers) {
    if (!equals_ignoring_case(field.name, "Accept")) continue;
    if (const std::string_view value = find_media_parameter(field.value, options.media_parameter);
        !value.empty())
      return value;
  }
  return {};
}

bool conditions_hold(const Conditions& conditions, const Request& request, Repeated repeated,
                     Arena& arena) {
  const auto covers_host = [&request](const std::string& pattern) {
    return host_matches(pattern, request.host);
  };
  return method_holds(conditions, request.method) &&
         (conditions.listeners.empty() || is_listed(conditions.listeners, request.listener)) &&
         (conditions.hosts.empty() || std::ranges::any_of(conditions.hosts, covers_host)) &&
         fields_hold(conditions, request, repeated, arena);
}

bool matches(const Rule& rule, const Request& request, const RouterOptions& options, Arena& arena,
             Repeated repeated) {
  return pattern_matches(rule.pattern, request.path, options) &&
         conditions_hold(rule.conditions, request, repeated, arena);
}

}  // namespace waypost::routing
