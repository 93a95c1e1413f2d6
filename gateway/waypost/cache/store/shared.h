#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include "waypost/cache/store/pool.h"

namespace waypost::cache {

// Base of what stands at the start of an extent, and counts its own holders.
struct Pooled {
  Pooled(Pool& from, Pool::Extent place)
      : pool(from), extent_size(static_cast<uint32_t>(place.size())) {}

  bool has_other_holders() const { return holders.load(std::memory_order_relaxed) > 1; }

  Pool& pool;
  uint32_t extent_size;
  std::atomic<uint32_t> holders{0};
};

// A shared pointer to such a T. The pool must outlast it.
template <typename T>
class Shared {
 public:
  Shared() = default;
  explicit Shared(T* object) : object_(object) {
    if (object_ != nullptr) object_->holders.fetch_add(1, std::memory_order_relaxed);
  }
  Shared(const Shared& other) : Shared(other.object_) {}
  Shared(Shared&& other) noexcept : object_(other.release()) {}
  Shared& operator=(Shared other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Shared() {
    if (object_ == nullptr || object_->holders.fetch_sub(1, std::memory_order_acq_rel) > 1) return;
    Pool& pool = object_->pool;
    const Pool::Extent extent(reinterpret_cast<char*>(object_), object_->extent_size);
    std::destroy_at(object_);
    pool.give_back(extent);
  }

  template <typename... Arguments>
  static Shared make(Pool& pool, Pool::Extent extent, Arguments&&... arguments) {
    return Shared(std::construct_at(reinterpret_cast<T*>(extent.data()), pool, extent,
                                    std::forward<Arguments>(arguments)...));
  }
  // These two hand a hold to a plain pointer, and take it back.
  T* release() { return std::exchange(object_, nullptr); }
  static Shared adopt(T* object) {
    Shared shared;
    shared.object_ = object;
    return shared;
  }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  T* object_ = nullptr;
};

}  // namespace waypost::cache
