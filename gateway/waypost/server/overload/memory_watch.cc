#include "waypost/server/overload/memory_watch.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "waypost/base/log/log.h"
#include "waypost/base/text.h"
#include "waypost/server/overload/resources.h"

namespace waypost::server {
namespace {

constexpr double kWatchfulFullness = 0.5;
constexpr double kTightFullness = 0.75;
constexpr Duration kCalmInterval = std::chrono::milliseconds(100);
constexpr Duration kWatchfulInterval = std::chrono::milliseconds(20);
// Reclaiming holds malloc's locks, so it gets no more than a twentieth of the time.
constexpr Duration kReclaimInterval = std::chrono::milliseconds(250);
constexpr int kRestPerReclaim = 20;
constexpr Duration kMemoryWarningInterval = std::chrono::seconds(30);

// The rest is for requests in flight to grow into, and for the system's socket buffers.
constexpr size_t usable_part_of(size_t memory) { return memory / 4 * 3; }

MemoryPressure pressure_at(double fullness) {
  if (fullness >= 1) return MemoryPressure::kExhausted;
  return fullness >= kTightFullness ? MemoryPressure::kTight : MemoryPressure::kNone;
}

}  // namespace

MemoryWatch::MemoryWatch(net::EventLoop& loop, std::function<void()> shed)
    : loop_(loop),
      shed_(std::move(shed)),
      statm_(::open("/proc/self/statm", O_RDONLY | O_CLOEXEC)),
      timer_(loop, bind<&MemoryWatch::check>(this)) {
  if (!statm_) log_warning("limits.memory cannot be kept: /proc/self/statm cannot be read");
}

void MemoryWatch::set_limit(std::optional<uint64_t> limit) {
  configured_limit_ = limit;
  system_memory_ = usable_memory();
  if (!standing_space_) {
    const Usage usage = measure();
    standing_space_ = usage.mapped - usage.resident;
  }
  check();
}

MemoryWatch::Usage MemoryWatch::measure() const {
  std::array<char, 256> space{};
  const ssize_t size = ::pread(statm_.get(), space.data(), space.size(), 0);
  std::string_view fields(space.data(), static_cast<size_t>(std::max<ssize_t>(size, 0)));
  const auto next = [&fields] {
    return parse_decimal(take_until(fields, ' ')).value_or(0) * static_cast<size_t>(getpagesize());
  };
  const size_t mapped = next();
  const size_t resident = next();
  return {.resident = resident - std::min(next(), resident), .mapped = mapped};
}

double MemoryWatch::fullness() {
  const Usage usage = measure();
  const size_t limit = configured_limit_.value_or(
      usable_part_of(std::min(system_memory_, address_space_limit().value_or(system_memory_))));
  process_memory.limit = limit;
  process_memory.used = usage.resident;
  return std::max(static_cast<double>(usage.resident) / static_cast<double>(limit),
                  fullness_of_address_space(usage.mapped));
}

// Under such a limit, pages that were never touched count too.
double MemoryWatch::fullness_of_address_space(size_t mapped) const {
  const size_t standing = standing_space_.value_or(0);
  const size_t limit = address_space_limit().value_or(0);
  if (limit <= standing) return 0;
  const size_t unused = standing + free_heap_;
  return static_cast<double>(mapped - std::min(unused, mapped)) /
         static_cast<double>(usable_part_of(limit - standing));
}

// What has been freed must not count as used, or service would never come back.
void MemoryWatch::reclaim() {
  const Instant start = loop_.update_now();
  malloc_trim(0);
  free_heap_ = address_space_limit() ? mallinfo2().fordblks : 0;
  const Instant end = loop_.update_now();
  next_reclaim_ = end + std::max(kReclaimInterval, (end - start) * kRestPerReclaim);
}

void MemoryWatch::check() {
  double full = fullness();
  // Traffic can fill a heap that was free, and no figure of the system's shows that.
  const bool may_hide_use =
      free_heap_ > 0 && fullness_of_address_space(measure().mapped + free_heap_) >= kTightFullness;
  if ((full >= kTightFullness || may_hide_use) && loop_.now() >= next_reclaim_) {
    if (full >= kTightFullness) shed_();
    reclaim();
    full = fullness();
  }
  timer_.expire_after(full < kWatchfulFullness ? kCalmInterval : kWatchfulInterval);
  const MemoryPressure pressure =
      MemoryReserve::refill() ? pressure_at(full) : MemoryPressure::kExhausted;
  if (pressure != memory_pressure()) process_memory.pressure = pressure;
  announce(pressure);
}

void MemoryWatch::announce(MemoryPressure pressure) {
  if (pressure == MemoryPressure::kNone && std::exchange(owes_all_clear_, false))
    log_info("memory is no longer short");
  if (pressure != MemoryPressure::kExhausted || loop_.now() < next_warning_) return;
  next_warning_ = loop_.now() + kMemoryWarningInterval;
  owes_all_clear_ = true;
  log_warning("memory has run short, with " + std::to_string(process_memory.used >> 20U) +
              " MiB resident and limits.memory at " + std::to_string(process_memory.limit >> 20U) +
              " MiB: new requests get 503");
}

}  // namespace waypost::server
