// The input's first line is a pattern. Each further line is tried as a path, and as a value of each
// parameter. The pattern's text is also tried as a `path_regex`.

#include "waypost/routing/pattern.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "require.h"
#include "targets.h"
#include "url_text.h"
#include "waypost/base/escape.h"
#include "waypost/routing/router.h"
#include "waypost/routing/text/folding.h"
#include "waypost/routing/text/regex.h"

namespace waypost::fuzz {
namespace {

using routing::Capture;
using routing::Pattern;
using routing::PatternKind;
using Samples = std::span<const std::string_view>;

constexpr size_t kMostSamples = 8;

// Enumerations and runs of one class are evaluated without RE2.
void check_constraint(const routing::Constraint& constraint, Samples samples) {
  const routing::Regex regex(constraint.text());
  require(regex.error().empty(), "a constraint is a regular expression", regex.error());
  for (const std::string_view value : samples)
    require(constraint.matches(value) == regex.matches(value), "a constraint agrees with RE2");
  for (const std::string& choice : constraint.choices())
    require(regex.matches(choice), "an enumeration agrees with RE2");
}

bool is_allowed(const Capture& capture, std::string_view value) {
  return !value.empty() && (capture.constraint == nullptr || capture.constraint->matches(value));
}

std::optional<std::string_view> value_for(const Capture& capture, Samples samples) {
  for (const std::string_view value : samples) {
    if (is_allowed(capture, value)) return value;
  }
  if (capture.constraint == nullptr) return "x";
  if (capture.constraint->is_enumeration()) return capture.constraint->choices().back();
  return std::nullopt;
}

// Nothing if the samples make no path that a request could have.
std::optional<std::string> path_from(const Pattern& pattern, Samples samples) {
  std::string path;
  for (const routing::Segment& segment : pattern.segments()) {
    std::string text(segment.literal);
    for (const Capture& capture : segment.captures) {
      const std::optional<std::string_view> value = value_for(capture, samples);
      if (!value) return std::nullopt;
      text.append(*value).append(capture.suffix);
    }
    if (is_dots(text) || text.find('\0') != std::string::npos) return std::nullopt;
    path += '/';
    append_percent_encoded(path, text);
  }
  return pattern.kind() == PatternKind::kPrefix ? path + "/below" : path;
}

// Put back into the pattern, the values must give the path.
void check_parameters(const Pattern& pattern, const routing::RequestPath& path,
                      std::span<const routing::Parameter> parameters) {
  for (const routing::Parameter& parameter : parameters) {
    // Raw text keeps a `//`, which a value counts as `/`.
    if (parameter.raw.find("//") != std::string_view::npos) continue;
    require_same(percent_decoded(parameter.raw), parameter.value, "a raw value decodes to itself");
  }
  size_t index = 0;
  for (const routing::Segment& segment : pattern.segments()) {
    const bool is_wildcard = segment.kind == routing::SegmentKind::kWildcard;
    if ((is_wildcard && !segment.is_framed()) || parameters.empty()) return;
    std::string text(segment.literal);
    for (const Capture& capture : segment.captures) {
      const bool may_be_empty = is_wildcard && &capture == segment.captures.data();
      require(!parameters.empty() && parameters.front().name == capture.name &&
                  (may_be_empty || is_allowed(capture, parameters.front().value)),
              "each parameter has a value that it allows");
      text.append(parameters.front().value).append(capture.suffix);
      parameters = parameters.subspan(1);
    }
    if (is_wildcard) {
      const std::string_view rest = path.decoded().substr(path.offset(index));
      return require(routing::equals_folded(text, rest, routing::Folding::kLiterals) ||
                         routing::equals_folded(text + '/', rest, routing::Folding::kLiterals),
                     "values make up the rest of the path", rest);
    }
    require_same(lowercase(text), lowercase(path.segment(index++)), "values make up their segment");
  }
}

bool is_routed(const routing::Router& router, const routing::Rule& rule, std::string_view path) {
  Arena arena;
  const routing::Request request{.method = "GET", .path = routing::RequestPath::parse(path, arena)};
  if (request.path.error() != routing::PathError::kNone) return false;
  const routing::Match match = router.match(request, arena);
  const bool is_matched = match.outcome == routing::Outcome::kMatched;
  require(is_matched == routing::matches(rule, request, router.options(), arena),
          "the trie agrees with the matcher of single rules", path);
  if (!is_matched) return false;
  check_parameters(rule.pattern, request.path, match.parameters);
  if (rule.pattern.kind() == PatternKind::kPrefix) {
    require_same(arena.join({match.prefix, match.rest}), request.path.forward(),
                 "a prefix and the rest make up the path");
  }
  return true;
}

void check_pattern(const Pattern& pattern, Samples samples, const routing::RouterOptions& options) {
  const routing::Rule rule{.pattern = pattern};
  const routing::Router router(std::array{&rule}, options);
  for (const std::string_view path : samples) is_routed(router, rule, path);
  if (const std::optional<std::string> path = path_from(pattern, samples))
    require(is_routed(router, rule, *path), "a path made from a pattern matches it", *path);
}

void check_path_regex(const routing::PathRegex& regex, Samples samples,
                      const routing::RouterOptions& options) {
  const Result<Pattern> pattern = Pattern().narrowed_by({regex});
  if (!pattern) return require(false, "a valid path_regex can narrow any path");
  const routing::Rule rule{.pattern = *pattern};
  const routing::Router router(std::array{&rule}, options);
  for (const std::string_view path : samples) is_routed(router, rule, path);
}

}  // namespace

void fuzz_pattern(std::string_view input) {
  const routing::RouterOptions options{.ignore_case = (input.size() & 1U) != 0,
                                       .ignore_trailing_slash = (input.size() & 2U) != 0};
  const std::string_view text = take_until(input, '\n');
  std::vector<std::string_view> samples = split(input, '\n');
  samples.resize(std::min(samples.size(), kMostSamples));

  if (const auto regex = routing::PathRegex::compile(text))
    check_path_regex(*regex, samples, options);

  const std::array patterns = {Pattern::parse(text, PatternKind::kPath),
                               Pattern::parse(text, PatternKind::kPrefix)};
  for (const Result<Pattern>& pattern : patterns) {
    if (pattern) {
      check_pattern(*pattern, samples, options);
    } else {
      require(!pattern.error().message.empty() && pattern.error().offset <= text.size(),
              "an error has words, and a place in the pattern");
    }
  }
  if (!patterns[0]) return;
  for (const Capture& capture : patterns[0]->parameters()) {
    if (capture.constraint != nullptr) check_constraint(*capture.constraint, samples);
  }
}

}  // namespace waypost::fuzz
