// The input is a request's path.

#include <string>
#include <vector>

#include "require.h"
#include "targets.h"
#include "url_text.h"
#include "waypost/routing/request_path.h"

namespace waypost::fuzz {
namespace {

using routing::PathError;
using routing::RequestPath;

bool is_well_formed_path(std::string_view raw) {
  for (size_t at = raw.find('%'); at != std::string_view::npos; at = raw.find('%', at + 1)) {
    if (percent_decoded(raw.substr(at, 3)).size() != 1 || at + 1 == raw.size()) return false;
  }
  return raw.starts_with('/') && raw.find_first_of("\\#") == std::string_view::npos &&
         percent_decoded(raw).find('\0') == std::string::npos;
}

std::vector<std::string> expected_segments(std::string_view raw) {
  std::vector<std::string> segments;
  bool ends_in_slash = false;
  for (const std::string_view part : split(raw, '/')) {
    std::string segment = percent_decoded(part);
    ends_in_slash = segment.empty() || is_dots(segment);
    if (segment == ".." && !segments.empty()) segments.pop_back();
    if (!ends_in_slash) segments.push_back(std::move(segment));
  }
  if (ends_in_slash) segments.emplace_back();
  return segments;
}

std::vector<std::string> segments_of(const RequestPath& path) {
  std::vector<std::string> segments;
  for (size_t i = 0; i < path.size(); ++i) {
    segments.emplace_back(path.segment(i));
    const std::string_view raw = path.forward().substr(path.raw_offset(i));
    require_same(percent_decoded(raw.substr(0, raw.find('/'))), segments.back(),
                 "a raw offset leads to its segment");
  }
  return segments;
}

void check_loose_reading(const RequestPath& path, Arena& arena) {
  const std::string lower = lowercase(path.forward());
  const auto has = [&lower](const char* text) { return lower.find(text) != std::string::npos; };
  require(path.has_loose_reading() == (has(";") || has("%2f") || has("%5c")),
          "a loose reading is noticed");
  const RequestPath loose = path.loose_reading(arena);
  require(loose.error() == PathError::kNone && !loose.has_loose_reading(),
          "a loose reading is a path with no looser one");
}

}  // namespace

void fuzz_path(std::string_view input) {
  Arena arena;
  const RequestPath path = RequestPath::parse(input, arena);
  require((path.error() == PathError::kNone) == is_well_formed_path(input),
          "just the malformed paths are refused");
  if (path.error() != PathError::kNone) return;
  require(segments_of(path) == expected_segments(input), "a path is split, decoded and resolved");

  require(!leads_elsewhere(path.forward()), "a forwarded path has no dot segment or leading //");
  if (!leads_elsewhere(input)) require_same(path.forward(), input, "a path is forwarded as sent");
  const RequestPath again = RequestPath::parse(path.forward(), arena);
  require(again.error() == PathError::kNone && segments_of(again) == segments_of(path),
          "a forwarded path reads back to the same segments");

  require(!leads_elsewhere(routing::replace_prefix("/", path.forward(), arena)),
          "replacing a prefix makes no dot segment or leading //");
  check_loose_reading(path, arena);
}

}  // namespace waypost::fuzz
