#include "plugins/basic_auth/hash_queue.h"

#include <apr_md5.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace waypost::plugins::basic_auth {
namespace {

constexpr size_t kMostOfOneClient = 256;
constexpr size_t kMostJobs = 4096;
constexpr unsigned kMostThreads = 4;
constexpr unsigned kCpusForEachThread = 4;
// A tenth of a busy CPU, so that logins still go through under load.
constexpr int kNiceness = 10;

// One IPv6 client has a whole /64.
net::IpAddress client_of(const net::IpAddress& address) {
  net::IpAddress::Bytes bytes = address.bytes();
  if (!address.is_v4()) std::fill(bytes.begin() + 8, bytes.end(), 0);
  return net::IpAddress(bytes);
}

}  // namespace

HashQueue& HashQueue::shared() {
  static HashQueue queue;
  return queue;
}

HashQueue::HashQueue() {
  const unsigned count =
      std::clamp(std::thread::hardware_concurrency() / kCpusForEachThread, 1U, kMostThreads);
  for (unsigned i = 0; i < count; ++i)
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

bool HashQueue::add(Login login, const net::IpAddress& client, const Waiter& waiter) {
  const std::scoped_lock lock(mutex_);
  auto job = jobs_.find(login.digest);
  if (job == jobs_.end()) {
    const net::IpAddress owner = client_of(client);
    // One that has nothing waiting always gets in, so the bound is soft by one for each client.
    const auto line = lines_.find(owner);
    if (line != lines_.end() &&
        (line->second.size() >= kMostOfOneClient || jobs_.size() >= kMostJobs))
      return false;
    if (line == lines_.end()) turns_.push_back(owner);
    const LoginDigest digest = login.digest;
    job = jobs_.emplace(digest, Job{std::move(login)}).first;
    lines_[owner].push_back(job);
    has_work_.notify_one();
  }
  std::vector<Waiter::weak_type>& waiters = job->second.waiters;
  if (waiters.size() == waiters.capacity())
    std::erase_if(waiters, [](const auto& one) { return one.expired(); });
  waiters.emplace_back(waiter);
  return true;
}

HashQueue::Jobs::iterator HashQueue::take_turn() {
  const auto line = lines_.find(turns_.front());
  turns_.pop_front();
  const Jobs::iterator job = line->second.front();
  line->second.pop_front();
  if (line->second.empty()) {
    lines_.erase(line);
  } else {
    turns_.push_back(line->first);
  }
  return job;
}

void HashQueue::work(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "passwords");
  setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), kNiceness);
  std::unique_lock lock(mutex_);
  while (has_work_.wait(lock, stop, [this] { return !turns_.empty(); }) && !stop.stop_requested()) {
    const auto job = take_turn();
    if (std::ranges::all_of(job->second.waiters, &Waiter::weak_type::expired)) {
      jobs_.erase(job);
      continue;
    }
    const Login& login = job->second.login;
    lock.unlock();
    const bool matches =
        apr_password_validate(login.password.c_str(), login.hash.c_str()) == APR_SUCCESS;
    lock.lock();
    const auto done = jobs_.extract(job);
    lock.unlock();
    for (const Waiter::weak_type& each : done.mapped().waiters) {
      if (const Waiter waiter = each.lock()) (*waiter)(matches);
    }
    lock.lock();
  }
}

}  // namespace waypost::plugins::basic_auth
