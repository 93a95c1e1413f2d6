#pragma once

#include "waypost/nginx/handling/handling.h"

namespace waypost::nginx {

// For a walk that has ended at a `proxy_pass`. Where the table could not keep answers apart as
// nginx does, the route gets no cache.
void add_cache(Walk& walk, Handling& handling);

}  // namespace waypost::nginx
