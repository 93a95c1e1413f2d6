#pragma once

#include <toml++/toml.h>

namespace waypost::fuzz {

// Whether loading the table from an empty folder, with no path in the environment, might look at a
// file outside that folder. It errs towards yes.
bool may_leave_folder(const toml::table& table);

}  // namespace waypost::fuzz
