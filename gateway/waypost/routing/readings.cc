#include "waypost/routing/readings.h"

#include <algorithm>
#include <string>
#include <vector>

#include "waypost/base/text.h"

namespace waypost::routing {
namespace {

bool are_spelt_alike(const Segment& a, const Segment& b, Folding folding) {
  const auto text_of = [](const Capture& capture) {
    return capture.constraint != nullptr ? std::string_view(capture.constraint->text()) : "";
  };
  const auto are_alike = [&](const Capture& x, const Capture& y) {
    return equals_folded(x.suffix, y.suffix, folding) &&
           equals_folded(text_of(x), text_of(y), folding);
  };
  return a.kind == b.kind && equals_folded(a.literal, b.literal, folding) &&
         std::ranges::equal(a.captures, b.captures, are_alike);
}

bool are_spelt_alike(const Pattern& a, const Pattern& b, const RequestPath& path,
                     Leniency leniency) {
  const auto used_segments = [&](const Pattern& pattern) {
    const std::span<const Segment> segments = counted_segments(pattern, leniency);
    const bool lacks_last = segments.size() > counted_segments(path, kLeniencies.back());
    return segments.first(segments.size() - (lacks_last && segments.back().optional ? 1 : 0));
  };
  const auto are_alike = [&leniency](const Segment& x, const Segment& y) {
    return are_spelt_alike(x, y, leniency.folding);
  };
  const auto have_one_text = [&leniency](const PathRegex& x, const PathRegex& y) {
    return equals_folded(x.text(), y.text(), leniency.folding);
  };
  return a.kind() == b.kind() &&
         std::ranges::equal(used_segments(a), used_segments(b), are_alike) &&
         std::ranges::equal(a.regexes(), b.regexes(), have_one_text);
}

size_t count_separators(std::string_view text) {
  return static_cast<size_t>(
      std::ranges::count_if(text, [](char c) { return is_one_of(c, ";/\\"); }));
}

// Those that make a difference to this path.
std::vector<Separators> ways_to_read(const RequestPath& path) {
  using Suffixes = Separators::Suffixes;
  const auto has = [&path](char separator) {
    for (size_t i = 0; i < path.size(); ++i) {
      if (is_one_of(separator, path.segment(i))) return true;
    }
    return false;
  };
  std::vector<Separators> ways = {{false, false, Suffixes::kKept}};
  const auto vary = [&ways](bool Separators::*splits) {
    for (Separators way : std::vector(ways)) {
      way.*splits = true;
      ways.push_back(way);
    }
  };
  if (has(';')) {
    for (const Suffixes suffixes :
         {Suffixes::kDropped, Suffixes::kDroppedFirst, Suffixes::kEndThePath})
      ways.push_back({false, false, suffixes});
  }
  if (has('/')) vary(&Separators::splits_at_slash);
  if (has('\\')) vary(&Separators::splits_at_backslash);
  ways.erase(ways.begin());
  return ways;
}

}  // namespace

bool are_spellings(const Pattern& a, const Pattern& b, const RequestPath& path) {
  return are_spelt_alike(a, b, path, kLeniencies.back()) &&
         !are_spelt_alike(a, b, path, kLeniencies.front());
}

bool Reading::fits(const Pattern& pattern) const {
  const RequestPath& path = request_.path;
  if (pattern_matches(pattern, path, scope_.exact)) return true;
  const Leniency leniency{std::max(leniency_.folding, scope_.exact.folding),
                          leniency_.ignores_last_slash || scope_.exact.ignores_last_slash};
  return pattern_matches(pattern, path, leniency) &&
         (scope_.named == nullptr || !are_spellings(pattern, *scope_.named, path));
}

bool names_separators(const Pattern& pattern, const RequestPath& path) {
  size_t named = 0;
  for (const Segment& segment : pattern.segments()) {
    named += count_separators(segment.literal);
    for (const Capture& capture : segment.captures) named += count_separators(capture.suffix);
  }
  // Each segment comes with a slash.
  return named + path.size() == count_separators(path.decoded());
}

bool any_separator_reading(const Request& request, const ReadingTest& test) {
  if (!request.path.has_loose_reading()) return false;
  // The request's own arena would keep every reading of a long path until the request ends.
  Arena scratch;
  Request other = request;
  return std::ranges::any_of(ways_to_read(request.path), [&](const Separators& way) {
    scratch.reset();
    other.path = request.path.loose_reading(scratch, way);
    return test(other, scratch);
  });
}

}  // namespace waypost::routing
