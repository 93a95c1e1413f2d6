#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

#include "require.h"
#include "waypost/base/pinned.h"

namespace waypost::fuzz {

// A new, empty folder, which goes when this does.
class ScratchFolder : Pinned {
 public:
  ScratchFolder() : path_(std::filesystem::temp_directory_path() / "waypost-fuzz-XXXXXX") {
    require(::mkdtemp(path_.data()) != nullptr, "a temporary folder can be made");
  }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace waypost::fuzz
