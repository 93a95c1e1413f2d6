#include "waypost/cache/store/pool.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>
#include <memory>

namespace waypost::cache {
namespace {

// Holes of one class differ in size, so the first may not do. A longer search is not worth its
// time.
constexpr int kHolesTriedPerClass = 8;

}  // namespace

Pool::Pool(size_t size, std::atomic<int64_t>& gauge)
    : mapping_(size / kGrain * kGrain),
      edges_(mapping_.bytes().first(round_up(size / kGrain / CHAR_BIT + 1))),
      space_(mapping_.bytes().subspan(edges_.size())),
      gauge_(gauge) {
  add_hole(space_);
}

size_t Pool::class_of(size_t size) {
  const size_t grains = size / kGrain;
  const auto shift = static_cast<size_t>(std::bit_width(grains / 8));
  return 4 * shift + (grains >> shift);
}

Pool::Extent Pool::take(size_t size, size_t unit) {
  size = round_up(size, unit);
  const auto lead_of = [unit](const Hole& hole) {
    const auto address = reinterpret_cast<uintptr_t>(&hole);
    return round_up(address, unit) - address;
  };
  const std::lock_guard lock(mutex_);
  for (size_t place = class_of(size); place < kClasses; ++place) {
    int tries = 0;
    const auto fits = [&](const Hole& hole) { return lead_of(hole) + size <= hole.size; };
    Hole* hole = holes_[place].find(
        [&](const Hole& each) { return fits(each) || ++tries == kHolesTriedPerClass; });
    if (hole != nullptr && fits(*hole)) return cut(*hole, lead_of(*hole), size);
  }
  return {};
}

Pool::Extent Pool::take_between(size_t least, size_t most) {
  const std::lock_guard lock(mutex_);
  for (size_t place = kClasses; place-- > class_of(least);) {
    Hole* hole = holes_[place].front();
    if (hole != nullptr && hole->size >= least)
      return cut(*hole, 0, std::min(hole->size, round_up(most)));
  }
  return {};
}

Pool::Extent Pool::cut(Hole& hole, size_t offset, size_t size) {
  const Extent whole = remove_hole(hole);
  add_hole(whole.first(offset));
  add_hole(whole.subspan(offset + size));
  gauge_ += static_cast<int64_t>(size);
  return whole.subspan(offset, size);
}

void Pool::give_back(Extent extent) {
  if (extent.empty()) return;
  const std::lock_guard lock(mutex_);
  gauge_ -= static_cast<int64_t>(extent.size());
  char* start = extent.data();
  char* end = start + extent.size();
  if (end != space_.data() + space_.size() && is_edge(end))
    end += remove_hole(*reinterpret_cast<Hole*>(end)).size();
  if (start != space_.data() && is_edge(start - kGrain)) {
    size_t size = 0;
    std::memcpy(&size, start - sizeof size, sizeof size);
    start = remove_hole(*reinterpret_cast<Hole*>(start - size)).data();
  }
  add_hole({start, end});
}

void Pool::drop_free_pages() {
  const std::lock_guard lock(mutex_);
  for (IntrusiveList<Hole>& holes : std::span(holes_).subspan(class_of(page_size()))) {
    holes.for_each([](Hole& hole) {
      drop_pages({reinterpret_cast<char*>(&hole) + kGrain, hole.size - 2 * kGrain});
    });
  }
}

void Pool::add_hole(Extent extent) {
  if (extent.empty()) return;
  Hole* hole = std::construct_at(reinterpret_cast<Hole*>(extent.data()));
  hole->size = extent.size();
  std::memcpy(extent.last(sizeof hole->size).data(), &hole->size, sizeof hole->size);
  holes_[class_of(hole->size)].push_front(*hole);
  mark_edges(extent, true);
  free_size_ += extent.size();
}

Pool::Extent Pool::remove_hole(Hole& hole) {
  const Extent extent(reinterpret_cast<char*>(&hole), hole.size);
  std::destroy_at(&hole);
  mark_edges(extent, false);
  free_size_ -= extent.size();
  return extent;
}

void Pool::mark_edges(Extent extent, bool is_free) {
  const size_t first = static_cast<size_t>(extent.data() - space_.data()) / kGrain;
  for (const size_t grain : {first, first + extent.size() / kGrain - 1}) {
    const unsigned bit = 1U << (grain % CHAR_BIT);
    const unsigned others = static_cast<unsigned char>(edges_[grain / CHAR_BIT]) & ~bit;
    edges_[grain / CHAR_BIT] = static_cast<char>(is_free ? others | bit : others);
  }
}

bool Pool::is_edge(const char* grain) const {
  const size_t place = static_cast<size_t>(grain - space_.data()) / kGrain;
  return (static_cast<unsigned char>(edges_[place / CHAR_BIT]) & (1U << (place % CHAR_BIT))) != 0;
}

}  // namespace waypost::cache
