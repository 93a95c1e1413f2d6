#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "waypost/base/memory.h"
#include "waypost/base/unique_fd.h"
#include "waypost/net/event_loop.h"
#include "waypost/server/overload/memory_reserve.h"

namespace waypost::server {

// Keeps the process within limits.memory: measures what it uses, and sets the pressure that the
// workers act on. It belongs to the control thread.
class MemoryWatch : Pinned {
 public:
  // `shed` is called when memory is short, to free what can be done without.
  MemoryWatch(net::EventLoop& loop, std::function<void()> shed);

  // Nothing stands for "auto". The first call starts the watch.
  void set_limit(std::optional<uint64_t> limit);

 private:
  struct Usage {
    // Resident, and not backed by a file.
    size_t resident = 0;
    size_t mapped = 0;
  };

  Usage measure() const;
  // These two give 1 at the limit.
  double fullness();
  double fullness_of_address_space(size_t mapped) const;
  void reclaim();
  void check();
  void announce(MemoryPressure pressure);

  net::EventLoop& loop_;
  std::function<void()> shed_;
  MemoryReserve reserve_;
  // Kept open, since descriptors may be short too.
  UniqueFd statm_;
  net::Timer timer_;
  std::optional<uint64_t> configured_limit_;
  size_t system_memory_ = 0;
  // Address space that traffic has no part in: code, stacks and the reserve.
  std::optional<size_t> standing_space_;
  // Address space that malloc had and did not use, at the last reclaim().
  size_t free_heap_ = 0;
  Instant next_reclaim_;
  Instant next_warning_;
  bool owes_all_clear_ = false;
};

}  // namespace waypost::server
