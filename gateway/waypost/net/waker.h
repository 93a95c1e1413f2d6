#pragma once

#include <memory>
#include <mutex>
#include <thread>

#include "waypost/net/event_loop.h"

namespace waypost::net {

// Lets other threads have a task run on its loop. It is made on that loop's thread, and may be
// destroyed while they still hold handles.
class Waker : Pinned {
  struct Link;

 public:
  class Handle {
   public:
    Handle() = default;
    // From any thread. The task never runs inside this call.
    void wake() const;

   private:
    friend class Waker;
    explicit Handle(std::shared_ptr<Link> link) : link_(std::move(link)) {}

    std::shared_ptr<Link> link_;
  };

  Waker(EventLoop& loop, Task& task) : loop_(loop), task_(task) {}
  ~Waker();

  Handle handle();

 private:
  struct Link {
    std::mutex mutex;
    Waker* waker = nullptr;
  };

  EventLoop& loop_;
  Task& task_;
  std::thread::id thread_ = std::this_thread::get_id();
  std::shared_ptr<Link> link_;
};

}  // namespace waypost::net
