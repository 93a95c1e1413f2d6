#pragma once

#include <string_view>

#include "waypost/config/settings.h"
#include "waypost/pipeline/plan/request.h"

// The listeners of a Kubernetes Gateway that have one port share a socket, and a request belongs to
// the one that names its host most closely. Only that one's routes may take it.
namespace waypost::pipeline {

struct Placement {
  // The name that routes have for that listener. Empty if there is none.
  std::string_view section;
  // The connection was opened for another of them, as when a browser reuses it for every host that
  // its certificate covers.
  bool is_misdirected = false;
};

Placement placement_of(const config::Settings& settings, const Request& request);

}  // namespace waypost::pipeline
