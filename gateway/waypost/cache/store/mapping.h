#pragma once

#include <cstddef>
#include <span>

#include "waypost/base/pinned.h"

namespace waypost::cache {

size_t page_size();

// Zeroed memory straight from the system. A page is resident only once it has been written to.
class Mapping : Pinned {
 public:
  // Throws std::system_error if there is no address space for it.
  explicit Mapping(size_t size);
  ~Mapping();

  std::span<char> bytes() const { return bytes_; }

 private:
  std::span<char> bytes_;
};

// Hands the whole pages within part of a Mapping back to the system. Whoever else holds them keeps
// their content, and the next write gets new ones. False if the system refuses.
bool drop_pages(std::span<char> bytes);

}  // namespace waypost::cache
