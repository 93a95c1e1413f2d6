#pragma once

#include <string>

#include "waypost/analysis/examples/values.h"
#include "waypost/routing/pattern.h"
#include "waypost/routing/router.h"

namespace waypost::analysis {

// Whether there is more to the pattern than a walk from its first segment on can see: the tail of a
// wildcard, or a `path_regex`.
bool has_late_tests(const routing::Pattern& pattern);

// Encoded paths that the pattern matches, with as much as they can keep of `path`, which fits the
// segments before any wildcard. The nearest comes first.
Texts paths_near(const std::string& path, const routing::Pattern& pattern,
                 const routing::RouterOptions& options, ValueSampler& sampler);

}  // namespace waypost::analysis
