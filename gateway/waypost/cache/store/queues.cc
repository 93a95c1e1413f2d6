#include "waypost/cache/store/queues.h"

#include <algorithm>

namespace waypost::cache {
namespace {

constexpr uint8_t kMostUses = 3;
// Evicting an entry that is being read would free nothing. One search passes over this many.
constexpr size_t kMostPassedOver = 1024;

uint32_t fingerprint_of(const Entry& entry) { return static_cast<uint32_t>(entry.hash >> 32U); }

}  // namespace

Queues::Queues(size_t capacity, size_t slots)
    : small_share_(capacity / 10),
      mapping_(slots * kSlotSize),
      ghosts_(reinterpret_cast<Ghost*>(mapping_.bytes().data()), slots) {}

void Queues::note_use(Entry& entry) {
  if (const uint8_t uses = entry.uses.load(std::memory_order_relaxed); uses < kMostUses)
    entry.uses.store(uses + 1, std::memory_order_relaxed);
}

void Queues::add(Entry& entry, const Entry* replaced) {
  if (replaced != nullptr) {
    entry.uses = replaced->uses.load();
    return push(entry, replaced->is_in_main);
  }
  const Ghost& ghost = ghost_of(entry);
  push(entry, ghost.fingerprint == fingerprint_of(entry) &&
                  departures_ - ghost.left_at <= main_.count + small_.count);
}

void Queues::push(Entry& entry, bool is_in_main) {
  Queue& queue = is_in_main ? main_ : small_;
  entry.is_in_main = is_in_main;
  queue.entries.push_back(entry);
  queue.bytes += entry.cost();
  ++queue.count;
}

void Queues::remove(Entry& entry) {
  Queue& queue = entry.is_in_main ? main_ : small_;
  entry.unlink();
  queue.bytes -= entry.cost();
  --queue.count;
}

Entry* Queues::choose_victim(size_t arriving, Instant now) {
  Entry* victim = victim_in(small_, small_share_ - std::min(arriving, small_share_), now);
  if (victim == nullptr) victim = victim_in(main_, 0, now);
  if (victim == nullptr) victim = victim_in(small_, 0, now);
  if (victim == nullptr) victim = victim_in(main_, 0, now);
  if (victim != nullptr && !victim->is_in_main)
    ghost_of(*victim) = {fingerprint_of(*victim), ++departures_};
  return victim;
}

Entry* Queues::victim_in(Queue& queue, size_t bytes_to_leave, Instant now) {
  // Hits that come meanwhile could keep every entry in use for ever.
  size_t steps_left = (kMostUses + 1) * queue.count;
  size_t passes_left = std::min(kMostPassedOver, steps_left);
  for (; queue.bytes > bytes_to_leave && steps_left > 0 && passes_left > 0; --steps_left) {
    Entry& entry = *queue.entries.front();
    const uint8_t uses = entry.facts.terms.is_spent(now) ? 0 : entry.uses.load();
    if (uses > 0) {
      entry.uses = entry.is_in_main ? uses - 1 : 0;
    } else if (entry.has_other_holders() || (entry.body && entry.body->has_other_holders())) {
      --passes_left;
    } else {
      return &entry;
    }
    remove(entry);
    push(entry, entry.is_in_main || uses > 0);
  }
  return nullptr;
}

}  // namespace waypost::cache
