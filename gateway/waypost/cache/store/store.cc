#include "waypost/cache/store/store.h"

#include <algorithm>

#include "waypost/base/memory.h"

namespace waypost::cache {
namespace {

constexpr size_t kBytesPerSlot = 1024;
constexpr size_t kLargestChunk = size_t{256} * 1024;
constexpr size_t kLeastChunk = 512;
// From this size on, a chunk gets pages of its own, which can be sent with no copy.
constexpr size_t kLeastPagedChunk = size_t{32} * 1024;
// With this part of the pool free, holes merge, and few bodies have to be split.
constexpr size_t kSlackDivisor = 64;
// For one extent. Past this the pool is too broken up, and the answer is not worth the loss.
constexpr size_t kMostEvictions = 4096;
// So that a purge holds up no miss for long.
constexpr size_t kSlotsPerTurn = 256;

constexpr size_t slots_for(size_t size) { return size / kBytesPerSlot; }

}  // namespace

Store::Intake::Intake(Store& store, std::optional<uint64_t> length, uint64_t max_object)
    : store_(store),
      length_(length),
      // Else many slow answers at once would push out all that is hot.
      most_arriving_(std::max(store.pool_.size() / 2, max_object + kLargestChunk)) {
  const Pool::Extent extent = store.allocate(sizeof(Body), sizeof(Body));
  if (!extent.empty()) body_ = Shared<Body>::make(store.pool_, extent);
}

void Store::Intake::append(std::string_view& data) {
  if (!body_) return;
  body_->append(data);
  while (!data.empty() && grow(data.size())) body_->append(data);
}

bool Store::Intake::grow(size_t at_hand) {
  // A body of unknown length doubles.
  const uint64_t expected = length_ ? *length_ - std::min(*length_, body_->size()) : body_->size();
  const size_t size =
      std::min(std::max<uint64_t>(expected, at_hand) + Body::kChunkOverhead, kLargestChunk);
  if (store_.arriving_ + size > most_arriving_) return false;
  const Pool::Extent extent = store_.allocate(
      size, std::min(size, kLeastChunk), size >= kLeastPagedChunk ? page_size() : Pool::kGrain);
  if (extent.empty()) return false;
  body_->add_extent(extent);
  counted_ += extent.size();
  store_.arriving_ += extent.size();
  return true;
}

Store::Store(size_t size, telemetry::CacheStats& stats)
    : size_(size),
      stats_(stats),
      pool_(size - slots_for(size) * (Index::kSlotSize + Queues::kSlotSize), stats.bytes),
      index_(slots_for(size)),
      queues_(pool_.size(), slots_for(size)) {}

Store::~Store() {
  for (size_t slot = 0; slot < index_.slot_count() && pool_.free_size() < pool_.size(); ++slot)
    index_.for_each_in(slot, [this](Entry& entry) { drop(entry); });
}

Shared<Entry> Store::find(const Key& key) {
  Shared<Entry> entry = index_.find(key);
  if (entry) Queues::note_use(*entry);
  return entry;
}

bool Store::put(const Entry::Content& content, bool is_wanted_again) {
  const Pool::Extent extent = allocate(content.size(), content.size());
  if (extent.empty()) return false;
  const auto entry = Shared<Entry>::make(pool_, extent, content);
  const std::lock_guard lock(mutex_);
  const Shared<Entry> replaced = index_.find(content.key);
  if (replaced && replaced->is_answer() &&
      replaced->facts.requested_at > content.facts.requested_at)
    return true;
  index_.add(entry);
  queues_.add(*entry, replaced.get());
  if (is_wanted_again) Queues::note_use(*entry);
  if (entry->is_answer()) ++stats_.entries;
  if (replaced) drop(*replaced);
  return true;
}

void Store::remove(const Key& key, const Entry& entry) {
  const std::lock_guard lock(mutex_);
  if (const Shared<Entry> found = index_.find(key); found.get() == &entry) drop(*found);
}

void Store::drop(Entry& entry) {
  if (entry.is_answer()) --stats_.entries;
  queues_.remove(entry);
  index_.remove(entry);
}

Pool::Extent Store::allocate(size_t size, size_t least, size_t unit) {
  if (memory_pressure() != MemoryPressure::kNone || least > pool_.size() / 2) return {};
  Pool::Extent extent = pool_.take(size, unit);
  for (size_t evictions = 0; extent.empty(); ++evictions) {
    const bool has_slack = pool_.free_size() >= size + pool_.size() / kSlackDivisor;
    if (has_slack) extent = pool_.take_between(least, size);
    if (!extent.empty()) break;
    if (evictions == kMostEvictions || !evict()) return pool_.take_between(least, size);
    extent = pool_.take(size, unit);
  }
  return extent;
}

bool Store::evict() {
  const std::lock_guard lock(mutex_);
  Entry* victim = queues_.choose_victim(arriving_, Clock::now());
  if (victim == nullptr) return false;
  if (victim->is_answer()) ++stats_.evictions;
  drop(*victim);
  return true;
}

size_t Store::purge_slot(size_t slot, const std::function<bool(const Entry&)>& is_unwanted) {
  size_t count = 0;
  index_.for_each_in(slot, [&](Entry& entry) {
    if (!is_unwanted(entry)) return;
    if (entry.is_answer()) ++count;
    entry.is_purged = true;
    drop(entry);
  });
  if (count > 0) stats_.purged += static_cast<int64_t>(count);
  return count;
}

size_t Store::purge_url(std::string_view url) {
  const size_t slot = index_.slot_of_url(url);
  const std::lock_guard lock(mutex_);
  return purge_slot(slot, [url](const Entry& entry) { return entry.url() == url; });
}

size_t Store::purge_if(const std::function<bool(const Entry&)>& is_unwanted) {
  size_t count = 0;
  for (size_t slot = 0; slot < index_.slot_count();) {
    const std::lock_guard lock(mutex_);
    for (const size_t end = std::min(slot + kSlotsPerTurn, index_.slot_count()); slot < end; ++slot)
      count += purge_slot(slot, is_unwanted);
  }
  return count;
}

void Store::shed(double fraction) {
  const auto used = static_cast<double>(pool_.size() - pool_.free_size());
  const size_t wanted = pool_.free_size() + static_cast<size_t>(used * fraction);
  while (pool_.free_size() < wanted && evict()) continue;
  pool_.drop_free_pages();
}

}  // namespace waypost::cache
