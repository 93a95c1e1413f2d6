#include "waypost/analysis/examples/late_matcher.h"

#include <algorithm>

#include "waypost/analysis/examples/near_paths.h"

namespace waypost::analysis {

LateMatcher::LateMatcher(std::span<const Subject> subjects) {
  for (const Subject& subject : subjects) {
    if (!has_late_tests(subject.rule().pattern)) continue;
    const auto known = std::ranges::find(parts_, subject.options, &Part::options);
    Part& part = known != parts_.end() ? *known : parts_.emplace_back(Part{subject.options});
    part.subjects.push_back(&subject);
    part.rules.push_back({.pattern = subject.rule().pattern});
  }
  for (Part& part : parts_) {
    std::vector<const routing::Rule*> rules;
    rules.reserve(part.rules.size());
    for (const routing::Rule& rule : part.rules) rules.push_back(&rule);
    part.index = std::make_unique<routing::RuleIndex>(rules, *part.options);
  }
}

std::vector<const Subject*> LateMatcher::matches_of(const routing::RequestPath& path,
                                                    Arena& arena) const {
  std::vector<const Subject*> found;
  if (path.error() != routing::PathError::kNone) return found;
  const routing::Request request{.method = "GET", .path = path};
  for (const Part& part : parts_) {
    part.index->for_each_fit(request, arena, [&](uint32_t place) {
      found.push_back(part.subjects[place]);
      return false;
    });
  }
  return found;
}

}  // namespace waypost::analysis
