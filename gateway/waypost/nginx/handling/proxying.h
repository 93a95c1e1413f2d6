#pragma once

#include <optional>
#include <string>

#include "waypost/nginx/handling/handling.h"
#include "waypost/nginx/handling/upstreams.h"

namespace waypost::nginx {

bool is_proxy_pass(const Directive& handler);

// Each is for a walk that has ended where there is one of those, and throws Unsupported.

// The path and query that the backend gets.
Target forwarded_target(const Backend& backend, Walk& walk);
// Nothing if it is the client's own.
std::optional<Text> forwarded_host(const Backend& backend, Walk& walk);
// Sets `upstream` and the keys that go with it.
void add_proxy(Walk& walk, Handling& handling);

}  // namespace waypost::nginx
