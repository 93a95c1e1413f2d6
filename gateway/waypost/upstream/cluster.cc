#include "waypost/upstream/cluster.h"

#include <algorithm>

namespace waypost::upstream {
namespace {

// So that a quiet service can retry too. The workers share it out.
constexpr uint64_t kRetryFloor = 10;
constexpr uint64_t kLeastRetryFloorPerWorker = 2;

}  // namespace

Cluster::Cluster(std::shared_ptr<const config::UpstreamSettings> settings, StateRegistry& registry,
                 telemetry::Metrics& metrics, size_t workers)
    : settings_(std::move(settings)),
      stats_(metrics.upstream(settings_->name)),
      load_(registry.get<Load>(settings_->name,
                               [workers] { return std::make_shared<Load>(workers); })),
      detector_(registry.get<OutlierDetector>(settings_->name,
                                              [] { return std::make_shared<OutlierDetector>(); })),
      views_(workers) {}

void Cluster::set_members(std::vector<Member> members, bool resolving,
                          OutlierDetector::Handler on_ejection) {
  std::vector<Member> serving = members;
  std::erase_if(serving, [](const Member& member) { return member.is_draining; });
  detector_->configure(serving, settings_->eject, std::move(on_ejection));
  const std::lock_guard lock(mutex_);
  // A new generation would start each worker's turns afresh.
  if (members == members_ && resolving == resolving_) return;
  members_ = std::move(members);
  resolving_ = resolving;
  ++generation_;
}

std::vector<Member> Cluster::members() const {
  const std::lock_guard lock(mutex_);
  return members_;
}

Cluster::Listing Cluster::listing() const {
  const std::lock_guard lock(mutex_);
  return listing_;
}

void Cluster::move_to(config::UpstreamServer server) {
  const std::lock_guard lock(mutex_);
  const config::UpstreamServer& present = listing_->front();
  if (present.text == server.text && present.uses_tls == server.uses_tls) return;
  auto servers = std::make_shared<std::vector<config::UpstreamServer>>();
  servers->push_back(std::move(server));
  listing_ = std::move(servers);
  members_.clear();
  resolving_ = true;
  ++generation_;
  if (on_move_) on_move_();
}

void Cluster::set_move_handler(std::function<void()> handler) {
  const std::lock_guard lock(mutex_);
  on_move_ = std::move(handler);
}

bool Cluster::admit(WorkerContext& worker) {
  if (settings_->max_requests) {
    uint64_t count = load_->in_flight;
    do {
      if (count >= *settings_->max_requests) return false;
    } while (!load_->in_flight.compare_exchange_weak(count, count + 1));
  }
  load_->budgets[worker.id].count_request(worker.loop.now());
  return true;
}

void Cluster::release() {
  if (settings_->max_requests) --load_->in_flight;
}

bool Cluster::spend_retry(WorkerContext& worker) {
  const uint64_t floor = std::max(kRetryFloor / views_.size(), kLeastRetryFloorPerWorker);
  return load_->budgets[worker.id].spend(worker.loop.now(), settings_->retry.budget_percent, floor);
}

std::shared_ptr<const Target> Cluster::pick(WorkerContext& worker, const Preference& preference) {
  refresh(worker);
  return views_[worker.id].balancer.pick(*settings_, preference, worker.loop.now(), worker.random);
}

Choice Cluster::pick_first(WorkerContext& worker, const Preference& preference,
                           bool is_repeatable) {
  refresh(worker);
  return views_[worker.id].balancer.pick_first(*settings_, preference, is_repeatable,
                                               worker.loop.now(), worker.random);
}

void Cluster::refresh(WorkerContext& worker) {
  View& view = views_[worker.id];
  if (view.generation == generation_.load(std::memory_order_relaxed)) return;
  const std::lock_guard lock(mutex_);
  view.generation = generation_;
  view.resolving = resolving_;
  view.has_members = !members_.empty();
  std::vector<std::shared_ptr<const Target>> targets;
  targets.reserve(members_.size());
  for (const Member& member : members_) {
    if (member.is_draining) continue;
    targets.push_back(std::make_shared<Target>(
        Target{member, &worker.pools.pool_for(member.server->endpoint())}));
  }
  view.balancer.set_targets(std::move(targets));
}

http::Cause Cluster::cause_of_no_pick(WorkerId worker) const {
  // A Service lists only its ready pods, while a name with no address is a fault of DNS.
  const bool lacks_addresses = !views_[worker].has_members && settings_->service() == nullptr;
  return lacks_addresses ? http::Cause::kDnsError : http::Cause::kNoHealthyServer;
}

void Cluster::count_answer(WorkerContext& worker, const Attempt& attempt) {
  views_[worker.id].balancer.note_wait(worker.loop.now() - attempt.sent_at);
  detector_->count_answer(attempt, worker.id, worker.loop.now());
}

}  // namespace waypost::upstream
