#include "waypost/net/waker.h"

namespace waypost::net {

void Waker::Handle::wake() const {
  if (!link_) return;
  const std::lock_guard lock(link_->mutex);
  Waker* waker = link_->waker;
  if (waker == nullptr) return;
  if (waker->thread_ == std::this_thread::get_id())
    return waker->loop_.at_end_of_pass(waker->task_);
  waker->loop_.post([handle = *this] { handle.wake(); });
}

Waker::~Waker() {
  if (!link_) return;
  const std::lock_guard lock(link_->mutex);
  link_->waker = nullptr;
}

Waker::Handle Waker::handle() {
  if (!link_) {
    link_ = std::make_shared<Link>();
    link_->waker = this;
  }
  return Handle(link_);
}

}  // namespace waypost::net
