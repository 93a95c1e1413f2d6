#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "waypost/base/arena.h"
#include "waypost/routing/conditions.h"
#include "waypost/routing/pattern.h"
#include "waypost/routing/request.h"
#include "waypost/routing/text/folding.h"

namespace waypost::routing {

// Whether a request's decoded segment fits a pattern's, which is not a wildcard. The time taken is
// linear in the length of `text`.
bool segment_matches(const Segment& segment, std::string_view text, Folding folding);

// Whether the path, from its segment `index` on, fits a wildcard and the text around it.
bool wildcard_matches(const Segment& segment, const RequestPath& path, size_t index,
                      Leniency leniency);

// The parameters of a pattern whose segments are known to match `path`.
std::span<const Parameter> bind_parameters(const Pattern& pattern, const RequestPath& path,
                                           Leniency leniency, Arena& arena);

// Where the path's first `count` segments end in its forward().
size_t raw_end_of_segments(const RequestPath& path, size_t count);

}  // namespace waypost::routing
