#pragma once

#include "waypost/base/unique_fd.h"

namespace waypost {

// In TMPDIR or /tmp, with no name. Empty if none can be made.
UniqueFd open_temporary_file();

// Traffic must not fill a disk that the logs and the system use too.
bool has_free_space(const UniqueFd& file);

}  // namespace waypost
