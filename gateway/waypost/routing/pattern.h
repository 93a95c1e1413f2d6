#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "waypost/base/result.h"
#include "waypost/routing/constraint.h"
#include "waypost/routing/path_regex.h"

namespace waypost::routing {

enum class PatternKind : uint8_t { kPath, kPrefix };

// In order of precedence.
enum class SegmentKind : uint8_t { kStatic, kMixed, kEnumeration, kRegex, kParameter, kWildcard };

// A parameter, and the literal text that follows it in its segment.
struct Capture {
  std::string_view name;
  // Null where any non-empty value will do.
  const Constraint* constraint = nullptr;
  std::string_view suffix;
};

// What stands between two slashes: `literal`, then each capture. Literal text is decoded. In a
// kWildcard the first capture is the wildcard, which may span slashes or be empty.
struct Segment {
  SegmentKind kind = SegmentKind::kStatic;
  // `:id?`
  bool optional = false;
  std::string_view literal;
  std::span<const Capture> captures;

  // With the text between and after its captures.
  size_t literal_size() const {
    size_t size = literal.size();
    for (const Capture& capture : captures) size += capture.suffix.size();
    return size;
  }
  // For a kWildcard: whether anything follows the wildcard, and whether anything is around it.
  bool has_tail() const { return captures.size() > 1 || !captures.front().suffix.empty(); }
  bool is_framed() const { return !literal.empty() || has_tail(); }
};

// A parsed `path` or `prefix`, with any `path_regex`. Immutable; copies share their storage, and
// every view that a Pattern gives is good for as long as any copy lives.
class Pattern {
 public:
  static constexpr size_t kMaxSegments = 128;
  static constexpr size_t kMaxCapturesInSegment = 16;

  // The prefix `/`, which matches every path.
  Pattern();
  static Result<Pattern> parse(std::string_view text, PatternKind kind);
  // The same pattern, for only those paths that all of `regexes` match too.
  Result<Pattern> narrowed_by(std::vector<PathRegex> regexes) const;

  std::string_view text() const;
  PatternKind kind() const;
  // A path's trailing slash is a last, empty segment, so `/` has one. A prefix drops it.
  std::span<const Segment> segments() const;
  // Those of the segments, from left to right.
  std::span<const Capture> parameters() const;
  std::span<const PathRegex> regexes() const {
    return regexes_ ? std::span(*regexes_) : std::span<const PathRegex>();
  }
  // These two count the regexes' named groups too.
  std::vector<std::string_view> parameter_names() const;
  bool has_parameter(std::string_view name) const;

 private:
  struct Storage;
  class Parser;

  explicit Pattern(std::shared_ptr<const Storage> storage);

  std::shared_ptr<const Storage> storage_;
  std::shared_ptr<const std::vector<PathRegex>> regexes_;
};

}  // namespace waypost::routing
