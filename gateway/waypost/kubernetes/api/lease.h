#pragma once

#include <functional>
#include <string>

#include "waypost/kubernetes/api/client.h"
#include "waypost/kubernetes/api/json.h"

namespace waypost::kubernetes {

// As the API writes a time, such as "2026-06-01T12:00:00Z".
std::string timestamp(bool has_microseconds = false);

// Takes part in the choice of one replica, by a Lease. Another's term is timed by this process's
// own clock, from when it was seen to be renewed, so clocks need not agree.
class Lease : Pinned {
 public:
  Lease(Client& client, std::string space, std::string name, std::function<void()> on_elected);

  bool is_held() const { return client_.loop().now() < held_until_; }
  // Lets another replica take over at once, and takes no more part. `on_done` follows within a
  // second.
  void resign(std::function<void()> on_done);

 private:
  void look();
  void on_seen(const ApiCall::Reply& reply);
  void claim();
  void on_claimed(const ApiCall::Reply& reply, Instant asked_at);
  void retry(const ApiCall::Reply& reply);
  void release(Json lease);
  void leave();
  std::string path() const;

  Client& client_;
  std::string space_;
  std::string name_;
  std::string identity_;
  std::function<void()> on_elected_;
  // As it was last seen, and when its version was first. Null if there is none.
  Json lease_;
  Instant seen_at_;
  Instant held_until_;
  ApiCall call_;
  net::Timer timer_;
  std::function<void()> on_resigned_;
  net::Timer resign_timer_{client_.loop(), bind<&Lease::leave>(this)};
};

}  // namespace waypost::kubernetes
