#pragma once

#include <array>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "waypost/base/pinned.h"
#include "waypost/net/address.h"

namespace waypost::plugins::basic_auth {

// Stands for one plugin's user and password, and gives neither away.
using LoginDigest = std::array<uint8_t, 32>;

struct Login {
  LoginDigest digest{};
  std::string password;
  std::string hash;
};

// Checks passwords on a few threads of low priority, so that however many wait, they take little
// from other traffic. Clients take turns, so one's flood holds up no other for long.
class HashQueue : Pinned {
 public:
  // Is called on one of those threads. Dropping it gives up the wait.
  using Waiter = std::shared_ptr<const std::function<void(bool matches)>>;

  // The process's own. Its threads start with the first call.
  static HashQueue& shared();

  // False if too many wait. A login that is waiting already is checked once for all.
  bool add(Login login, const net::IpAddress& client, const Waiter& waiter);

 private:
  struct Job {
    Login login;
    std::vector<Waiter::weak_type> waiters;
  };
  using Jobs = std::map<LoginDigest, Job>;

  HashQueue();

  void work(const std::stop_token& stop);
  Jobs::iterator take_turn();

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  // Those that wait, and those being checked.
  Jobs jobs_;
  std::map<net::IpAddress, std::deque<Jobs::iterator>> lines_;
  std::deque<net::IpAddress> turns_;
  // Last, so that they end first.
  std::vector<std::jthread> threads_;
};

}  // namespace waypost::plugins::basic_auth
