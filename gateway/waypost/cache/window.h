#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "waypost/base/pinned.h"
#include "waypost/base/unique_fd.h"
#include "waypost/net/event_loop.h"

namespace waypost::cache {

// The part of a body that passes through unstored. It holds a little in memory. What only slow
// readers still need goes to a temporary file, so that they hold up no others. Offsets count from
// the first byte that it was given.
class Window : Pinned {
 public:
  Window() = default;
  ~Window();

  void append(std::string_view data) { recent_.append(data); }
  // Nobody needs what comes before `offset`.
  void drop_before(uint64_t offset);
  // Moves that to the file instead, if the process has room there.
  void set_aside_before(uint64_t offset, net::EventLoop& loop);
  // Empty if the file cannot be read. Good until this thread's next call.
  std::string_view read(uint64_t offset, size_t most) const;

  bool is_full() const { return recent_.size() >= kSize; }

 private:
  static constexpr size_t kSize = size_t{64} * 1024;

  std::string_view before(uint64_t offset) const;

  std::string recent_;
  // Of `recent_`.
  uint64_t start_ = 0;
  UniqueFd file_;
  uint64_t file_size_ = 0;
};

}  // namespace waypost::cache
