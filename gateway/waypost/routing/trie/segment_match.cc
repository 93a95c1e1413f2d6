#include "waypost/routing/trie/segment_match.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "waypost/base/text.h"
#include "waypost/routing/percent.h"
#include "waypost/routing/text/regex.h"

namespace waypost::routing {
namespace {

bool allows(const Capture& capture, std::string_view value, Folding folding) {
  if (value.empty() || capture.constraint == nullptr) return !value.empty();
  return folding == Folding::kAll ? capture.constraint->matches_in_any_case(value)
                                  : capture.constraint->matches(value);
}

// Inside a longer expression, anchors would refer to the ends of the whole segment.
std::string embeddable_regex(const Capture& capture) {
  if (capture.constraint == nullptr) return ".+";
  std::string result;
  for (std::string_view rest = capture.constraint->text(); !rest.empty();) {
    const std::string_view token = rest.substr(0, regex_token_length(rest));
    if (token != "^" && token != "$" && token != "\\A" && token != "\\z") result += token;
    rest.remove_prefix(token.size());
  }
  return result;
}

// Shares out a segment's bytes among its captures, giving earlier ones as much as they can take.
class SegmentSplitter {
 public:
  // `values` has room for each capture.
  SegmentSplitter(const Segment& segment, Folding folding, std::span<std::string_view> values)
      : segment_(segment), captures_(segment.captures), values_(values), folding_(folding) {}

  bool split(std::string_view text) {
    const std::string_view head = segment_.literal;
    const std::string_view tail = captures_.back().suffix;
    if (text.size() <= head.size() + tail.size() || !has_at(text, 0, head) ||
        !has_at(text, text.size() - tail.size(), tail)) {
      return false;
    }
    text = text.substr(head.size(), text.size() - head.size() - tail.size());
    if (captures_.size() == 1) return take(0, text);
    if (std::ranges::none_of(captures_, [](const Capture& c) { return c.constraint != nullptr; })) {
      return split_from_right(text);
    }
    return search(0, text) || (budget_ < 0 && split_with_one_regex(text));
  }

 private:
  // Bytes that search() may look at. Only a long segment that is full of separators gets near it.
  static constexpr int64_t kSearchBudget = 100'000;

  bool has_at(std::string_view text, size_t at, std::string_view literal) const {
    return equals_folded(text.substr(at, literal.size()), literal, folding_);
  }

  bool take(size_t index, std::string_view value) {
    values_[index] = value;
    return allows(captures_[index], value, folding_);
  }

  // With no constraints, the rightmost place for each separator is always the best.
  bool split_from_right(std::string_view text) {
    for (size_t i = captures_.size() - 1; i > 0; --i) {
      const std::string_view separator = captures_[i - 1].suffix;
      if (text.size() < separator.size() + 2) return false;
      size_t at = text.size() - separator.size() - 1;
      while (at > 0 && !has_at(text, at, separator)) --at;
      values_[i] = text.substr(at + separator.size());
      text = text.substr(0, at);
    }
    return take(0, text);
  }

  bool search(size_t index, std::string_view text) {
    budget_ -= static_cast<int64_t>(text.size());
    if (index + 1 == captures_.size()) return take(index, text);
    const std::string_view separator = captures_[index].suffix;
    if (text.size() < separator.size() + 2) return false;
    for (size_t at = text.size() - separator.size() - 1; at > 0 && budget_ >= 0; --at) {
      if (!has_at(text, at, separator)) continue;
      budget_ -= static_cast<int64_t>(at);
      if (take(index, text.substr(0, at)) &&
          search(index + 1, text.substr(at + separator.size()))) {
        return true;
      }
    }
    return false;
  }

  // Trying every split takes polynomial time. RE2 takes linear time, at the price of allocating.
  bool split_with_one_regex(std::string_view text) {
    std::string expression = folding_ == Folding::kAll ? "(?i)" : "";
    std::vector<size_t> group_of_capture;
    size_t group_count = 1;
    for (const Capture& capture : captures_) {
      const std::string inner = embeddable_regex(capture);
      group_of_capture.push_back(group_count);
      group_count += 1 + Regex(inner).group_count();
      expression += '(' + inner + ')';
      if (&capture != &captures_.back())
        expression += literal_regex(capture.suffix, folding_ != Folding::kNone);
    }
    std::vector<std::string_view> groups(group_count);
    if (!Regex(expression).matches(text, groups)) return false;
    for (size_t i = 0; i < captures_.size(); ++i) {
      if (!take(i, groups[group_of_capture[i]])) return false;
    }
    return true;
  }

  const Segment& segment_;
  std::span<const Capture> captures_;
  std::span<std::string_view> values_;
  Folding folding_;
  int64_t budget_ = kSearchBudget;
};

// Where forward() is after `count` more decoded bytes.
size_t skip_decoded(std::string_view raw, size_t at, size_t count) {
  for (; count > 0; --count) at += raw[at] == '%' ? kEscapeLength : 1;
  return at;
}

// Where forward() is at this place in decoded().
size_t raw_place_of(const RequestPath& path, size_t place) {
  if (place == 0) return 0;
  size_t index = path.size() - 1;
  while (path.offset(index) > place) --index;
  return skip_decoded(path.forward(), path.raw_offset(index), place - path.offset(index));
}

// `value` is part of the path's decoded text.
Parameter parameter_for(std::string_view name, const RequestPath& path, std::string_view value) {
  if (path.is_plain()) return {name, value, value};
  const auto place = static_cast<size_t>(value.data() - path.decoded().data());
  const size_t start = raw_place_of(path, place);
  return {name, value,
          path.forward().substr(start, raw_place_of(path, place + value.size()) - start)};
}

// `values` has room for each capture. The wildcard takes as much as it can.
bool split_wildcard(const Segment& segment, const RequestPath& path, size_t index,
                    Leniency leniency, std::span<std::string_view> values) {
  const size_t count = counted_segments(path, leniency);
  if (index >= count && (segment.is_framed() || !leniency.ignores_last_slash)) return false;
  const std::string_view text = path.decoded();
  if (index == path.size()) {
    values.front() = text.substr(text.size());
    return true;
  }
  const size_t head = segment.literal.size();
  if (!equals_folded(path.segment(index).substr(0, head), segment.literal, leniency.folding))
    return false;
  const size_t start = path.offset(index) + head;
  size_t end = text.size();
  if (segment.has_tail()) {
    // The tail lies in the last segment. The byte before that lets the wildcard's share be empty.
    const size_t from = std::max(start, path.offset(count - 1)) - 1;
    const Segment tail{.captures = segment.captures};
    if (!SegmentSplitter(tail, leniency.folding, values)
             .split(text.substr(from, path.offset(count) - 1 - from)))
      return false;
    end = from + values.front().size();
  }
  values.front() = text.substr(start, end - start);
  return true;
}

// Adds those groups that take part. Returns how many.
size_t bind_groups(const PathRegex& regex, const RequestPath& path, Leniency leniency, Arena& arena,
                   std::span<Parameter> room) {
  const std::string_view own = path.decoded();
  std::string_view text = own;
  std::vector<std::string_view> values = regex.split(text, leniency.folding != Folding::kNone);
  if (values.empty() && leniency.ignores_last_slash) {
    text = own.ends_with('/') ? own.substr(0, own.size() - 1) : arena.join({own, "/"});
    values = regex.split(text, leniency.folding != Folding::kNone);
  }
  size_t count = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i].data() == nullptr) continue;
    const size_t place = std::min(static_cast<size_t>(values[i].data() - text.data()), own.size());
    room[count++] =
        parameter_for(regex.groups()[i].name, path, own.substr(place, values[i].size()));
  }
  return count;
}

bool captures_match(const Segment& segment, std::string_view text, Folding folding) {
  if (segment.kind != SegmentKind::kMixed) return allows(segment.captures.front(), text, folding);
  std::array<std::string_view, Pattern::kMaxCapturesInSegment> values;
  return SegmentSplitter(segment, folding, values).split(text);
}

}  // namespace

bool segment_matches(const Segment& segment, std::string_view text, Folding folding) {
  if (segment.kind == SegmentKind::kStatic) return equals_folded(segment.literal, text, folding);
  if (captures_match(segment, text, folding)) return true;
  // Constraints see bytes, and a letter's other case may have another length.
  return folding == Folding::kAll && !is_ascii(text) &&
         captures_match(segment, folded(text, folding), folding);
}

bool wildcard_matches(const Segment& segment, const RequestPath& path, size_t index,
                      Leniency leniency) {
  std::array<std::string_view, Pattern::kMaxCapturesInSegment> values;
  if (split_wildcard(segment, path, index, leniency, values)) return true;
  // As for one segment: a letter's other case may have another length.
  const size_t count = counted_segments(path, leniency);
  if (leniency.folding != Folding::kAll || index >= count || is_ascii(path.decoded())) return false;
  const std::string head = folded(segment.literal, leniency.folding);
  if (!folded(path.segment(index), leniency.folding).starts_with(head)) return false;
  if (!segment.has_tail()) return true;
  const std::string last = folded(path.segment(count - 1), leniency.folding);
  const Segment tail{.captures = segment.captures};
  return SegmentSplitter(tail, leniency.folding, values)
      .split('/' + last.substr(index + 1 == count ? head.size() : 0));
}

std::span<const Parameter> bind_parameters(const Pattern& pattern, const RequestPath& path,
                                           Leniency leniency, Arena& arena) {
  size_t room = pattern.parameters().size();
  for (const PathRegex& regex : pattern.regexes()) room += regex.groups().size();
  const std::span<Parameter> parameters = arena.make_array<Parameter>(room);
  const std::span<const Segment> segments = pattern.segments();
  size_t count = 0;
  for (size_t index = 0; index < segments.size(); ++index) {
    const Segment& segment = segments[index];
    if (segment.captures.empty()) continue;
    const auto values = arena.make_array<std::string_view>(segment.captures.size());
    if (segment.kind == SegmentKind::kWildcard) {
      if (!split_wildcard(segment, path, index, leniency, values)) break;
    } else if (index >= path.size() || path.segment(index).empty()) {
      continue;
    } else if (segment.kind == SegmentKind::kMixed) {
      SegmentSplitter(segment, leniency.folding, values).split(path.segment(index));
    } else {
      values.front() = path.segment(index);
    }
    for (size_t i = 0; i < values.size(); ++i)
      parameters[count++] = parameter_for(segment.captures[i].name, path, values[i]);
  }
  for (const PathRegex& regex : pattern.regexes()) {
    if (!regex.groups().empty())
      count += bind_groups(regex, path, leniency, arena, parameters.subspan(count));
  }
  return parameters.first(count);
}

size_t raw_end_of_segments(const RequestPath& path, size_t count) {
  if (count == 0) return 0;
  if (path.is_plain()) return path.offset(count) - 1;
  return skip_decoded(path.forward(), path.raw_offset(count - 1), path.segment(count - 1).size());
}

}  // namespace waypost::routing
