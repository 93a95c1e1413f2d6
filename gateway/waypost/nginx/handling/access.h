#pragma once

#include "waypost/nginx/handling/handling.h"

namespace waypost::nginx {

// Adds the plugins for `limit_req`, `allow`, `deny`, `auth_basic` and `auth_request`. False if no
// request can pass them, and the handling is then a 403.
bool add_guards(Walk& walk, Handling& handling);

}  // namespace waypost::nginx
