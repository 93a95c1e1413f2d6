#include "waypost/analysis/examples/near_paths.h"

#include <algorithm>
#include <span>

#include "waypost/base/escape.h"
#include "waypost/base/text.h"
#include "waypost/routing/conditions.h"

namespace waypost::analysis {
namespace {

constexpr size_t kMostTails = 4;
constexpr size_t kMostRegexSamples = 12;

const routing::Segment* framed_wildcard_of(const routing::Pattern& pattern) {
  if (pattern.segments().empty()) return nullptr;
  const routing::Segment& last = pattern.segments().back();
  return last.kind == routing::SegmentKind::kWildcard && last.is_framed() ? &last : nullptr;
}

std::string encoded(std::string_view decoded) {
  std::string text;
  for (;;) {
    const bool is_last = decoded.find('/') == std::string_view::npos;
    text += path_step(take_until(decoded, '/'));
    if (is_last) return text.substr(1);
  }
}

Texts with_frame(std::string path, const routing::Segment& wildcard, size_t depth,
                 ValueSampler& sampler) {
  size_t start = 0;
  for (size_t i = 0; i <= depth; ++i) start = std::min(path.find('/', start), path.size() - 1) + 1;
  const std::string head = encoded(wildcard.literal);
  if (path.compare(start, head.size(), head) != 0) path.insert(start, head);

  Texts paths = {path};
  if (!wildcard.has_tail()) return paths;
  const routing::Segment tail{.literal = wildcard.captures.front().suffix,
                              .captures = wildcard.captures.subspan(1)};
  for (const std::string& text : sampler.for_segment(tail, depth, kMostTails))
    paths.push_back(path + encoded(text));
  return paths;
}

// An expression may fix how a path starts, how it ends, or all of it.
void add_blends(const std::string& path, const std::string& sample, Texts& paths) {
  const std::string text = encoded(sample);
  paths.push_back(path + text);
  paths.push_back(text + path);
  paths.push_back(text.starts_with('/') ? text : '/' + text);
  if (!text.starts_with('/')) paths.push_back(path + '/' + text);
}

// The other table of a comparison may tell these apart.
void add_other_spellings(const routing::RouterOptions& options, Texts& paths) {
  for (size_t i = 0, count = paths.size(); i < count; ++i) {
    const std::string path = paths[i];
    if (options.ignore_case) paths.push_back(uppercase(path));
    if (options.ignore_trailing_slash)
      paths.push_back(path.ends_with('/') ? path.substr(0, path.size() - 1) : path + '/');
  }
}

}  // namespace

bool has_late_tests(const routing::Pattern& pattern) {
  const routing::Segment* wildcard = framed_wildcard_of(pattern);
  return !pattern.regexes().empty() || (wildcard != nullptr && wildcard->has_tail());
}

Texts paths_near(const std::string& path, const routing::Pattern& pattern,
                 const routing::RouterOptions& options, ValueSampler& sampler) {
  Texts paths = {path};
  for (const routing::PathRegex& regex : pattern.regexes()) {
    const Texts& samples = sampler.of(regex.constraint()).matching;
    const Texts so_far(paths.begin(), paths.begin() + std::min<ptrdiff_t>(std::ssize(paths), 8));
    for (size_t i = 0; i < std::min(samples.size(), kMostRegexSamples); ++i) {
      // The last samples are the least alike, and so likeliest to try each alternative.
      const std::string& sample = samples[i % 2 == 0 ? i / 2 : samples.size() - 1 - i / 2];
      for (const std::string& each : so_far) add_blends(each, sample, paths);
    }
  }
  if (const routing::Segment* wildcard = framed_wildcard_of(pattern)) {
    for (const std::string& each : Texts(paths)) {
      if (!each.starts_with('/')) continue;
      std::ranges::move(with_frame(each, *wildcard, pattern.segments().size() - 1, sampler),
                        std::back_inserter(paths));
    }
  }

  Arena arena;
  const auto is_misfit = [&](const std::string& text) {
    arena.reset();
    const auto parsed = routing::RequestPath::parse(text, arena);
    return parsed.error() != routing::PathError::kNone || text.find("//") != std::string::npos ||
           parsed.forward() != text || !routing::pattern_matches(pattern, parsed, options);
  };
  std::erase_if(paths, is_misfit);
  add_other_spellings(options, paths);
  std::erase_if(paths, is_misfit);
  return paths;
}

}  // namespace waypost::analysis
