#include "waypost/cache/window.h"

#include <algorithm>
#include <atomic>

#include "waypost/base/temporary_file.h"

namespace waypost::cache {
namespace {

// For all windows together.
constexpr uint64_t kMostSetAside = uint64_t{1} << 30U;
std::atomic<uint64_t> all_set_aside{0};

}  // namespace

Window::~Window() { all_set_aside -= file_size_; }

std::string_view Window::before(uint64_t offset) const {
  return std::string_view(recent_).substr(0, offset - std::min(offset, start_));
}

void Window::drop_before(uint64_t offset) {
  const size_t count = before(offset).size();
  recent_.erase(0, count);
  start_ += count;
}

void Window::set_aside_before(uint64_t offset, net::EventLoop& loop) {
  const std::string_view part = before(offset);
  if (part.empty() || all_set_aside >= kMostSetAside) return;
  if (!file_) {
    file_ = open_temporary_file();
    if (file_ && !loop.may_keep(file_)) file_.reset();
  }
  if (!file_ || !has_free_space(file_)) return;
  const ssize_t count = ::pwrite(file_.get(), part.data(), part.size(), static_cast<off_t>(start_));
  if (count <= 0) return;
  file_size_ += static_cast<uint64_t>(count);
  all_set_aside += static_cast<uint64_t>(count);
  drop_before(start_ + static_cast<uint64_t>(count));
}

std::string_view Window::read(uint64_t offset, size_t most) const {
  thread_local std::string copy;
  if (offset >= start_) return copy.assign(recent_, offset - start_, most);
  copy.resize(std::min<uint64_t>(most, start_ - offset));
  const ssize_t count = ::pread(file_.get(), copy.data(), copy.size(), static_cast<off_t>(offset));
  return {copy.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
}

}  // namespace waypost::cache
