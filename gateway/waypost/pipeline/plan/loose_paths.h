#pragma once

#include "waypost/base/arena.h"
#include "waypost/config/settings.h"
#include "waypost/plugin/host/selection.h"
#include "waypost/routing/readings.h"

namespace waypost::pipeline {

// The readings that count for a request that `route` takes, which is null for none. Only an
// upstream may ignore letter case or a last slash.
routing::ReadingScope reading_scope(const config::Settings& settings,
                                    const config::RouteSettings* route);

// Whether a backend that reads the path more loosely than the router could be led around a guard.
bool is_ambiguous(const config::Settings& settings, const config::RouteSettings* route,
                  const routing::Request& request, const plugin::Caller& caller,
                  const routing::ReadingScope& scope, Arena& arena);

}  // namespace waypost::pipeline
