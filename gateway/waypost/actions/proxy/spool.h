#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "waypost/base/memory.h"
#include "waypost/base/pinned.h"
#include "waypost/base/unique_fd.h"
#include "waypost/http/failure.h"
#include "waypost/net/event_loop.h"

namespace waypost::actions {

// A body that is written whole and then read once. It moves to a temporary file that has no name
// when it outgrows kMostInMemory, or sooner if memory is short.
class Spool : Pinned {
 public:
  static constexpr size_t kMostInMemory = size_t{1} << 20U;

  explicit Spool(net::EventLoop& loop) : loop_(loop) {}

  // The allowance is the client's, and may be null.
  std::optional<http::Failure> append(std::string_view data, Allowance* allowance);
  uint64_t size() const { return size_; }
  bool is_read() const { return read_ == size_; }
  // Empty if the file cannot be read. Good until the next call on this thread.
  std::string_view read(size_t most);
  void clear();

 private:
  std::optional<http::Failure> move_to_disk();
  std::optional<http::Failure> write(std::string_view data);

  net::EventLoop& loop_;
  std::string text_;
  Reservation reservation_;
  UniqueFd file_;
  uint64_t size_ = 0;
  uint64_t read_ = 0;
  // The size at which to look at the disk's free space again.
  uint64_t next_look_at_ = 0;
};

}  // namespace waypost::actions
