#include "waypost/net/pipe.h"

#include <fcntl.h>
#include <unistd.h>

#include <sys/uio.h>
#include <algorithm>
#include <array>
#include <cerrno>

namespace waypost::net {
namespace {

// Both smaller and larger pieces measured slower.
constexpr size_t kPipeCapacity = size_t{256} * 1024;

}  // namespace

bool Pipe::open(DescriptorBudget* budget) {
  if (inlet_ || is_refused_) return !is_refused_;
  if (budget != nullptr && !budget->has_plenty()) return false;
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC) != 0) return false;
  outlet_.reset(ends[0]);
  inlet_.reset(ends[1]);
  // A small pipe is slower than a copy, and a sandbox may forbid even a splice of nothing.
  is_refused_ = ::fcntl(inlet_.get(), F_SETPIPE_SZ, static_cast<int>(kPipeCapacity)) < 0 ||
                ::splice(outlet_.get(), nullptr, inlet_.get(), nullptr, 0, 0) != 0;
  return !is_refused_;
}

ssize_t Pipe::fill_from(int socket, size_t most) {
  const ssize_t count = ::splice(socket, nullptr, inlet_.get(), nullptr,
                                 std::min(most, kPipeCapacity), SPLICE_F_NONBLOCK);
  if (count > 0) size_ += static_cast<size_t>(count);
  return count;
}

bool Pipe::borrow(std::string_view bytes) {
  if (!may_borrow_) return false;
  const iovec pages{const_cast<char*>(bytes.data()), bytes.size()};
  const ssize_t count = ::vmsplice(inlet_.get(), &pages, 1, SPLICE_F_NONBLOCK);
  if (count < 0 && (errno == EPERM || errno == ENOSYS)) may_borrow_ = false;
  if (count > 0) size_ += static_cast<size_t>(count);
  return count > 0;
}

ssize_t Pipe::pour_into(int socket) {
  const ssize_t count = ::splice(outlet_.get(), nullptr, socket, nullptr, size_, SPLICE_F_NONBLOCK);
  if (count > 0) size_ -= static_cast<size_t>(count);
  return count;
}

bool Pipe::drain_into(Buffer& buffer) {
  if (size_ == 0) return true;
  const ssize_t count = ::read(outlet_.get(), buffer.extend(size_), size_);
  if (count != static_cast<ssize_t>(size_)) {
    buffer.clear();
    return false;
  }
  size_ = 0;
  return true;
}

// Closing it is the one sure way to keep these bytes from another connection.
void Pipe::clear() {
  if (size_ == 0) return;
  size_ = 0;
  outlet_.reset();
  inlet_.reset();
}

}  // namespace waypost::net
