#pragma once

#include "waypost/nginx/handling/handling.h"

namespace waypost::nginx {

// For `error_page` and `proxy_intercept_errors`, once the handling has its action.
void add_error_pages(Walk& walk, Handling& handling);

}  // namespace waypost::nginx
