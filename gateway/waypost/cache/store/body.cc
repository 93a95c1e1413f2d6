#include "waypost/cache/store/body.h"

#include <algorithm>

namespace waypost::cache {

std::string_view Body::Reader::read(const Body& body, uint64_t offset, uint64_t end) {
  if (chunk_ == nullptr) chunk_ = body.first_;
  while (offset >= chunk_offset_ + chunk_->capacity) {
    chunk_offset_ += chunk_->capacity;
    chunk_ = chunk_->next;
  }
  return {chunk_->data() + (offset - chunk_offset_),
          std::min(end, chunk_offset_ + chunk_->capacity) - offset};
}

bool Body::Reader::lend() const {
  if (chunk_->has_own_pages && !chunk_->is_lent.load(std::memory_order_relaxed))
    chunk_->is_lent.store(true, std::memory_order_relaxed);
  return chunk_->has_own_pages;
}

Body::~Body() {
  while (first_ != nullptr) {
    Chunk& chunk = *std::exchange(first_, first_->next);
    const Pool::Extent extent = chunk.extent();
    // A socket may have yet to send from these pages, so they must never hold another answer.
    if (!chunk.is_lent || drop_pages(extent)) pool.give_back(extent);
  }
}

void Body::add_extent(Pool::Extent extent) {
  Chunk* chunk = std::construct_at(reinterpret_cast<Chunk*>(extent.data()));
  room_ = extent.size() - kChunkOverhead;
  chunk->capacity = static_cast<uint32_t>(room_);
  chunk->extent_size = static_cast<uint32_t>(extent.size());
  chunk->has_own_pages =
      reinterpret_cast<uintptr_t>(chunk) % page_size() == 0 && extent.size() % page_size() == 0;
  (last_ != nullptr ? last_->next : first_) = chunk;
  last_ = chunk;
  cost_ += extent.size();
}

void Body::append(std::string_view& data) {
  if (room_ == 0) return;
  const size_t count = data.copy(last_->data() + (last_->capacity - room_), room_);
  data.remove_prefix(count);
  room_ -= count;
  size_ += count;
}

void Body::shrink() {
  if (room_ == 0) return;
  const Pool::Extent spare = last_->extent().subspan(Pool::round_up(
      last_->extent_size - room_, last_->has_own_pages ? page_size() : Pool::kGrain));
  last_->extent_size -= static_cast<uint32_t>(spare.size());
  cost_ -= spare.size();
  room_ = 0;
  pool.give_back(spare);
}

}  // namespace waypost::cache
