#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "waypost/cache/store/entry.h"

namespace waypost::cache {

// Chooses what to evict, by S3-FIFO (Yang and others, SOSP 2023). A new entry waits in a small
// queue, and moves to the main one only if it is asked for again, so one pass over cold URLs leaves
// the hot ones alone. A hit takes no lock here. All else is for one thread at a time.
class Queues : Pinned {
  // What is remembered of an entry that left the small queue unused.
  struct Ghost {
    uint32_t fingerprint;
    uint32_t left_at;
  };

 public:
  static constexpr size_t kSlotSize = sizeof(Ghost);

  // `capacity` is in bytes.
  Queues(size_t capacity, size_t slots);

  static void note_use(Entry& entry);
  // It inherits from the one that it replaces, which may be null.
  void add(Entry& entry, const Entry* replaced);
  void remove(Entry& entry);
  // The caller removes it. Null if none would free any memory. `arriving` is the size of the
  // answers that are on their way into the small queue.
  Entry* choose_victim(size_t arriving, Instant now);

 private:
  struct Queue {
    IntrusiveList<Entry> entries;
    size_t bytes = 0;
    size_t count = 0;
  };

  void push(Entry& entry, bool is_in_main);
  Entry* victim_in(Queue& queue, size_t bytes_to_leave, Instant now);
  Ghost& ghost_of(const Entry& entry) { return ghosts_[entry.hash % ghosts_.size()]; }

  size_t small_share_;
  Queue small_;
  Queue main_;
  Mapping mapping_;
  std::span<Ghost> ghosts_;
  // Counts the ghosts that have been made.
  uint32_t departures_ = 0;
};

}  // namespace waypost::cache
