#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <string_view>

#include "waypost/cache/store/index.h"
#include "waypost/cache/store/queues.h"
#include "waypost/telemetry/metrics/cache_stats.h"

namespace waypost::cache {

// The entries of one cache, within a fixed amount of memory. That includes bodies which are still
// arriving, and those which have been evicted but are still being read. Any thread may use it.
class Store : Pinned {
 public:
  // A body on its way in. Used by one thread.
  class Intake : Pinned {
   public:
    Intake(Store& store, std::optional<uint64_t> length, uint64_t max_object);
    ~Intake() { store_.arriving_ -= counted_; }

    // Takes what there is room for off `data`.
    void append(std::string_view& data);
    // Null if there was no room even for an empty one.
    const Shared<Body>& body() const { return body_; }

   private:
    bool grow(size_t at_hand);

    Store& store_;
    std::optional<uint64_t> length_;
    size_t most_arriving_;
    size_t counted_ = 0;
    Shared<Body> body_;
  };

  // `stats` must outlast it.
  Store(size_t size, telemetry::CacheStats& stats);
  ~Store();

  size_t size() const { return size_; }

  // The first counts as a use.
  Shared<Entry> find(const Key& key);
  Shared<Entry> peek(const Key& key) { return index_.find(key); }
  // In place of what the key had, unless that is an answer to a later request. False for lack of
  // room. `is_wanted_again` says that more than one request has had it.
  bool put(const Entry::Content& content, bool is_wanted_again = false);
  // If it is still there.
  void remove(const Key& key, const Entry& entry);

  // Each says how many answers went.
  size_t purge_url(std::string_view url);
  size_t purge_if(const std::function<bool(const Entry&)>& is_unwanted);
  // Evicts this fraction of what it holds, and hands the memory back to the system.
  void shed(double fraction);

 private:
  // `least` is for a caller that can do with a part.
  Pool::Extent allocate(size_t size, size_t least, size_t unit = Pool::kGrain);
  bool evict();
  void drop(Entry& entry);
  size_t purge_slot(size_t slot, const std::function<bool(const Entry&)>& is_unwanted);

  size_t size_;
  telemetry::CacheStats& stats_;
  Pool pool_;
  Index index_;
  // Guards the queues, and all changes to the index.
  std::mutex mutex_;
  Queues queues_;
  std::atomic<size_t> arriving_{0};
};

}  // namespace waypost::cache
