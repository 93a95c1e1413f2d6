#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "waypost/base/result.h"

namespace waypost::plugins::basic_auth {

// Each user's hash, by name.
using Users = std::map<std::string, std::string, std::less<>>;

// Reads what `htpasswd` writes. An error names the line, and quotes none of it.
Result<Users> parse_users(std::string_view text);

}  // namespace waypost::plugins::basic_auth
