#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "waypost/base/unique_fd.h"

namespace waypost::actions {

// Empty if the file cannot be read there. Good until this thread's next call.
inline std::string_view read_slice(const UniqueFd& file, uint64_t offset, size_t most) {
  thread_local std::vector<char> space(size_t{64} * 1024);
  const ssize_t count =
      ::pread(file.get(), space.data(), std::min(most, space.size()), static_cast<off_t>(offset));
  return {space.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
}

}  // namespace waypost::actions
