#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <span>
#include <string_view>

#include "waypost/cache/store/entry.h"

namespace waypost::cache {

// Finds entries by key and by URL, and holds each. find() is for any thread at any time, and takes
// one of many locks, so workers do not wait for each other. The rest is for one thread at a time.
class Index : Pinned {
  struct Slot {
    Entry* by_key;
    Entry* by_url;
  };

 public:
  static constexpr size_t kSlotSize = sizeof(Slot);

  explicit Index(size_t slots);

  Shared<Entry> find(const Key& key);
  // It hides any other of its key, so that there is no moment without one.
  void add(Shared<Entry> entry);
  Shared<Entry> remove(Entry& entry);

  size_t slot_count() const { return slots_.size(); }
  size_t slot_of_url(std::string_view url) const { return hash_of(url) % slots_.size(); }
  // For the entries whose URLs have that slot. `visit` may remove the one that it is given.
  template <typename Visitor>
  void for_each_in(size_t slot, Visitor visit) {
    for (Entry* next = slots_[slot].by_url; next != nullptr;)
      visit(*std::exchange(next, next->next_by_url));
  }

 private:
  struct alignas(64) Stripe {
    std::mutex mutex;
  };

  std::mutex& mutex_of(size_t slot) { return stripes_[slot % stripes_.size()].mutex; }

  std::array<Stripe, 256> stripes_;
  Mapping mapping_;
  std::span<Slot> slots_;
};

}  // namespace waypost::cache
