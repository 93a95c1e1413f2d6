#include "waypost/cache/store/index.h"

namespace waypost::cache {

Index::Index(size_t slots)
    : mapping_(slots * kSlotSize),
      slots_(reinterpret_cast<Slot*>(mapping_.bytes().data()), slots) {}

Shared<Entry> Index::find(const Key& key) {
  const size_t slot = key.hash % slots_.size();
  const std::lock_guard lock(mutex_of(slot));
  Entry* entry = slots_[slot].by_key;
  while (entry != nullptr && (entry->hash != key.hash || entry->key() != key.text))
    entry = entry->next_by_key;
  return Shared(entry);
}

void Index::add(Shared<Entry> entry) {
  Entry*& first = slots_[slot_of_url(entry->url())].by_url;
  if (first != nullptr) first->link_by_url = &entry->next_by_url;
  entry->next_by_url = std::exchange(first, entry.get());
  entry->link_by_url = &first;

  const size_t slot = entry->hash % slots_.size();
  const std::lock_guard lock(mutex_of(slot));
  entry->next_by_key = slots_[slot].by_key;
  slots_[slot].by_key = entry.release();
}

Shared<Entry> Index::remove(Entry& entry) {
  *entry.link_by_url = entry.next_by_url;
  if (entry.next_by_url != nullptr) entry.next_by_url->link_by_url = entry.link_by_url;

  const size_t slot = entry.hash % slots_.size();
  const std::lock_guard lock(mutex_of(slot));
  Entry** link = &slots_[slot].by_key;
  while (*link != &entry) link = &(*link)->next_by_key;
  *link = entry.next_by_key;
  return Shared<Entry>::adopt(&entry);
}

}  // namespace waypost::cache
