// The forms in which one file may be sent.
#pragma once

#include <string_view>

#include "waypost/actions/files/serve.h"

namespace waypost::actions {

// `extension` is in lower case, and has its dot.
bool has_extension(std::string_view name, std::string_view extension);

// Gives `entry`, which is the file called `name`, the type that the route has for it, and puts a
// compressed copy in its place if there is one for this request. Returns that one's coding, or "".
std::string_view choose_variant(const FileSource& source, std::string_view name,
                                const http::Headers& request, Arena& arena, FileEntry& entry);

}  // namespace waypost::actions
