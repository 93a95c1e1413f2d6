#pragma once

#include <string>

#include "waypost/nginx/model/translation.h"

namespace waypost::nginx {

// Sets Translation::address_doubt, which routes depend on.
void check_client_addresses(Translation& translation);

// [server], [limits] and the like, in TOML, once the routes have been made. nginx can set some of
// these for each server, and a table only for all.
std::string sections_of(Translation& translation, bool has_guards);

}  // namespace waypost::nginx
