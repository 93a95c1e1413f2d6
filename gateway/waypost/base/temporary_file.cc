#include "waypost/base/temporary_file.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>

namespace waypost {

UniqueFd open_temporary_file() {
  std::error_code error;
  std::string path = std::filesystem::temp_directory_path(error) / "waypost-XXXXXX";
  if (error) return {};
  UniqueFd file(::mkostemp(path.data(), O_CLOEXEC));
  if (file) ::unlink(path.c_str());
  return file;
}

bool has_free_space(const UniqueFd& file) {
  constexpr uint64_t kMostLeftFree = uint64_t{256} << 20U;
  struct statvfs disk {};
  if (::fstatvfs(file.get(), &disk) != 0 || disk.f_blocks == 0) return true;
  return disk.f_bavail > std::min<uint64_t>(disk.f_blocks / 20, kMostLeftFree / disk.f_frsize);
}

}  // namespace waypost
