#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "waypost/analysis/examples/paths.h"
#include "waypost/base/arena.h"
#include "waypost/routing/trie/rule_index.h"

namespace waypost::analysis {

// Finds which of the patterns with late tests match a path, without trying each. It borrows the
// subjects.
class LateMatcher {
 public:
  explicit LateMatcher(std::span<const Subject> subjects);

  // In no order, and perhaps with repeats.
  std::vector<const Subject*> matches_of(const routing::RequestPath& path, Arena& arena) const;

 private:
  // The subjects of one table, and a rule with just the pattern of each.
  struct Part {
    const routing::RouterOptions* options;
    std::vector<const Subject*> subjects;
    std::vector<routing::Rule> rules;
    std::unique_ptr<const routing::RuleIndex> index;
  };

  std::deque<Part> parts_;
};

}  // namespace waypost::analysis
