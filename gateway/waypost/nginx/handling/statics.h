#pragma once

#include <optional>
#include <string>

#include "waypost/nginx/handling/handling.h"

namespace waypost::nginx {

// A folder, and a path under it.
struct FilePath {
  std::string root;
  Text path;
};

// Where `root` or `alias` puts this path. Nothing if there is neither. Throws Unsupported.
std::optional<FilePath> file_for(const Text& path, Walk& walk);

// For a walk that has ended where files are served, or are tried first. Throws Unsupported.
void add_files(Walk& walk, Handling& handling);

}  // namespace waypost::nginx
