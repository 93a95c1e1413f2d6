#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "waypost/base/containers/per_worker.h"
#include "waypost/telemetry/metrics/counters.h"

namespace waypost::telemetry {

// What a cache did with a request.
enum class CacheResult : uint8_t { kHit, kStale, kCollapsed, kRevalidated, kMiss, kBypass };
inline constexpr auto kCacheResultNames =
    std::to_array<std::string_view>({"hit", "stale", "collapsed", "revalidated", "miss", "bypass"});

// Of one cache, by its name. Any thread may use it.
class CacheStats {
 public:
  // By CacheResult.
  using Requests = std::array<uint64_t, kCacheResultNames.size()>;

  explicit CacheStats(size_t workers) : requests_(workers) {}

  void record(WorkerId worker, CacheResult result) {
    requests_[worker][static_cast<size_t>(result)].add();
  }
  Requests requests() const {
    Requests totals{};
    requests_.for_each([&totals](const auto& counts) {
      for (size_t i = 0; i < totals.size(); ++i) totals[i] += counts[i].value();
    });
    return totals;
  }

  // Stores add to the first two and take away, since a resized cache has two for a while.
  std::atomic<int64_t> bytes{0};
  std::atomic<int64_t> entries{0};
  std::atomic<int64_t> size{0};
  std::atomic<int64_t> evictions{0};
  std::atomic<int64_t> purged{0};

 private:
  PerWorker<std::array<Counter, kCacheResultNames.size()>> requests_;
};

}  // namespace waypost::telemetry
