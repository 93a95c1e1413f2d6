#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "waypost/base/containers/per_worker.h"
#include "waypost/base/containers/state_registry.h"
#include "waypost/config/settings.h"
#include "waypost/http/failure.h"
#include "waypost/telemetry/metrics/metrics.h"
#include "waypost/upstream/balancer.h"
#include "waypost/upstream/health/outlier_detector.h"
#include "waypost/upstream/retry/budget.h"
#include "waypost/upstream/worker_context.h"

namespace waypost::upstream {

// An upstream while it runs: its settings, and the servers that they stand for just now. All
// workers share it, and it outlasts any reload that leaves its settings alone.
class Cluster : Pinned {
 public:
  Cluster(std::shared_ptr<const config::UpstreamSettings> settings, StateRegistry& registry,
          telemetry::Metrics& metrics, size_t workers);

  const config::UpstreamSettings& settings() const { return *settings_; }
  telemetry::UpstreamStats& stats() const { return *stats_; }

  // From the control thread. `resolving`: some source has not had its first answer.
  void set_members(std::vector<Member> members, bool resolving,
                   OutlierDetector::Handler on_ejection);
  std::vector<Member> members() const;
  // Without a copy, and so under a lock.
  template <typename Visitor>
  void for_each_member(Visitor visit) const {
    const std::lock_guard lock(mutex_);
    for (const Member& member : members_) visit(member);
  }

  // The entries of `servers`, or the one that has taken their place.
  using Listing = std::shared_ptr<const std::vector<config::UpstreamServer>>;
  Listing listing() const;
  // From any thread. Requests wait for the new members, as they do for DNS.
  void move_to(config::UpstreamServer server);
  // It is called on that thread.
  void set_move_handler(std::function<void()> handler);

  // Counts a new request. False if max_requests has no room; otherwise call release() at its end.
  bool admit(WorkerContext& worker);
  void release();
  bool spend_retry(WorkerContext& worker);

  // Null if there is no server, or no healthy one.
  std::shared_ptr<const Target> pick(WorkerContext& worker, const Preference& preference);
  Choice pick_first(WorkerContext& worker, const Preference& preference, bool is_repeatable);
  // Lets go of servers that are no longer members. pick() does this too.
  void refresh(WorkerContext& worker);
  // Whether that worker has ever picked one.
  bool is_used_by(WorkerId worker) const { return views_[worker].generation != 0; }
  // As of that worker's last pick.
  bool is_resolving(WorkerId worker) const { return views_[worker].resolving; }
  http::Cause cause_of_no_pick(WorkerId worker) const;

  const std::shared_ptr<OutlierDetector>& outlier_detector() const { return detector_; }
  // For a status below 500.
  void count_answer(WorkerContext& worker, const Attempt& attempt);
  // How long an attempt may go unanswered before it has stalled.
  Duration stall_time(WorkerId worker, Trial trial) const {
    return settings_->eject ? views_[worker].balancer.stall_time(trial) : kForever;
  }

 private:
  // What an upstream keeps even when its settings change.
  struct Load {
    explicit Load(size_t workers) : budgets(workers) {}

    // Kept only under max_requests, since all workers write it.
    std::atomic<uint64_t> in_flight{0};
    PerWorker<RetryBudget> budgets;
  };

  struct View {
    uint64_t generation = 0;
    Balancer balancer;
    bool resolving = true;
    // Those that drain count, though the balancer has none of them.
    bool has_members = false;
  };

  std::shared_ptr<const config::UpstreamSettings> settings_;
  std::shared_ptr<telemetry::UpstreamStats> stats_;
  std::shared_ptr<Load> load_;
  std::shared_ptr<OutlierDetector> detector_;
  PerWorker<View> views_;

  // Workers take the lock only when the generation has moved.
  std::atomic<uint64_t> generation_{0};
  mutable std::mutex mutex_;
  Listing listing_{settings_, &settings_->servers};
  std::function<void()> on_move_;
  std::vector<Member> members_;
  bool resolving_ = true;
};

}  // namespace waypost::upstream
