#pragma once

#include "waypost/config/settings.h"

namespace waypost::analysis {

// The same for all the patterns of one route, so that what holds for several is said once.
using WholeRoute = const routing::Pattern*;

inline WholeRoute whole_route(const config::RouteSettings& route) {
  return route.patterns().data();
}

}  // namespace waypost::analysis
