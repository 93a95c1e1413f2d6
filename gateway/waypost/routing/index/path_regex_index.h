#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "waypost/base/arena.h"
#include "waypost/routing/conditions.h"
#include "waypost/routing/index/segment_set.h"

namespace waypost::routing {

// Narrows many rules to those that are worth a call of regexes_match(). Immutable.
class PathRegexIndex {
 public:
  // Null if too few of the rules have a `path_regex`.
  static std::unique_ptr<const PathRegexIndex> of(std::span<const Rule* const> rules,
                                                  Leniency leniency);

  // Places in `rules`, in order.
  std::span<const uint32_t> possible_matches(const RequestPath& path, Arena& arena) const;

 private:
  PathRegexIndex() = default;

  std::vector<uint32_t> without_regex_;
  // The place of each member of `set_`.
  std::vector<uint32_t> with_regex_;
  std::unique_ptr<const SegmentSet> set_;
  Leniency leniency_;
};

}  // namespace waypost::routing
