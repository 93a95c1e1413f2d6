#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "waypost/cache/store/shared.h"

namespace waypost::cache {

// The content of an answer, in as many extents as it takes. One thread appends. Others may read
// meanwhile, as far as that thread has told them under a lock.
class Body : public Pooled, Pinned {
  struct Chunk;

 public:
  // What each extent loses to its own record.
  static constexpr size_t kChunkOverhead = 24;

  class Reader {
   public:
    // As much from `offset` to `end` as lies together. Offsets never go back.
    std::string_view read(const Body& body, uint64_t offset, uint64_t end);
    // Whether the pages of what was just read may go to a net::Pipe.
    bool lend() const;

   private:
    Chunk* chunk_ = nullptr;
    uint64_t chunk_offset_ = 0;
  };

  using Pooled::Pooled;
  ~Body();

  // Only where the last one is full.
  void add_extent(Pool::Extent extent);
  // As much as there is room for, which it takes off `data`.
  void append(std::string_view& data);
  // Gives back the room that is left.
  void shrink();

  uint64_t size() const { return size_; }
  // The memory that it takes.
  size_t cost() const { return cost_; }

 private:
  struct Chunk {
    char* data() { return reinterpret_cast<char*>(this + 1); }
    Pool::Extent extent() { return {reinterpret_cast<char*>(this), extent_size}; }

    Chunk* next = nullptr;
    uint32_t capacity = 0;
    uint32_t extent_size = 0;
    // It shares no page with another extent.
    bool has_own_pages = false;
    std::atomic<bool> is_lent{false};
  };
  static_assert(sizeof(Chunk) == kChunkOverhead);

  Chunk* first_ = nullptr;
  Chunk* last_ = nullptr;
  uint64_t size_ = 0;
  size_t cost_ = extent_size;
  // In the last chunk.
  size_t room_ = 0;
};

}  // namespace waypost::cache
