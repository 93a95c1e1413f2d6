#pragma once

#include <sys/stat.h>

#include <memory>
#include <string>
#include <string_view>

#include "waypost/actions/preconditions.h"
#include "waypost/base/arena.h"
#include "waypost/base/unique_fd.h"

namespace waypost::actions {

// What an answer's head says of a file.
struct FileFacts {
  Representation representation;
  std::string_view last_modified;
  std::string_view content_type;
};

FileFacts facts_of(std::string_view name, const struct stat& status, Arena& arena);

// Where a file's bytes are to be had: in memory, or else from a descriptor.
struct FileContent {
  std::shared_ptr<const std::string> bytes;
  // Only if the file had to be opened.
  UniqueFd file;
};

// Something under a root that has been looked for.
struct FileEntry {
  // The errno of the search, or 0 if the rest is filled in.
  int error = 0;
  mode_t mode = 0;
  FileFacts facts;
  FileContent content;

  bool is_file() const { return S_ISREG(mode); }
  bool is_folder() const { return S_ISDIR(mode); }
};

}  // namespace waypost::actions
