#include "waypost/cache/store/mapping.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <system_error>

namespace waypost::cache {

size_t page_size() { return static_cast<size_t>(getpagesize()); }

Mapping::Mapping(size_t size) {
  void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot reserve a cache's memory");
  bytes_ = {static_cast<char*>(start), size};
}

Mapping::~Mapping() { ::munmap(bytes_.data(), bytes_.size()); }

bool drop_pages(std::span<char> bytes) {
  void* start = bytes.data();
  size_t size = bytes.size();
  if (std::align(page_size(), page_size(), start, size) == nullptr) return true;
  return ::madvise(start, size - size % page_size(), MADV_DONTNEED) == 0;
}

}  // namespace waypost::cache
