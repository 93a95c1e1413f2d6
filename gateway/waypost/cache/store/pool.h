#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>

#include "waypost/base/containers/intrusive_list.h"
#include "waypost/cache/store/mapping.h"

namespace waypost::cache {

// A fixed stretch of memory, given out in extents. With malloc, a few lasting objects would keep
// many pages resident, and each thread would have a heap of its own: no size could be promised. Any
// thread may use it.
class Pool : Pinned {
 public:
  using Extent = std::span<char>;
  // Every extent's start and size are multiples of this.
  static constexpr size_t kGrain = 64;

  static constexpr size_t round_up(size_t size, size_t unit = kGrain) {
    return (size + unit - 1) / unit * unit;
  }

  // Its own records are within `size`. What it has given out is added to `gauge`.
  Pool(size_t size, std::atomic<int64_t>& gauge);

  // Each gives an empty extent if it has none. With `unit`, the start and the size are multiples of
  // that. The second gives one of the largest.
  Extent take(size_t size, size_t unit = kGrain);
  Extent take_between(size_t least, size_t most);
  // All of an extent, or its end.
  void give_back(Extent extent);
  // Hands what is free back to the system.
  void drop_free_pages();

  size_t size() const { return space_.size(); }
  size_t free_size() const { return free_size_.load(std::memory_order_relaxed); }

 private:
  // At the start of each free extent. Its size stands in its last bytes too.
  struct Hole : ListNode<Hole> {
    size_t size = 0;
  };

  // Four for each power of two.
  static constexpr size_t kClasses = 160;
  static size_t class_of(size_t size);

  Extent cut(Hole& hole, size_t offset, size_t size);
  void add_hole(Extent extent);
  Extent remove_hole(Hole& hole);
  void mark_edges(Extent extent, bool is_free);
  bool is_edge(const char* grain) const;

  Mapping mapping_;
  // One bit for each grain, which is set for the first and the last of a hole.
  std::span<char> edges_;
  Extent space_;
  std::atomic<int64_t>& gauge_;

  std::mutex mutex_;
  std::atomic<size_t> free_size_{0};
  std::array<IntrusiveList<Hole>, kClasses> holes_;
};

}  // namespace waypost::cache
