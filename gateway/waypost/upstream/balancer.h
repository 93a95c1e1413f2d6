#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "waypost/base/random.h"
#include "waypost/config/settings.h"
#include "waypost/upstream/balance/target.h"
#include "waypost/upstream/balance/tier.h"
#include "waypost/upstream/balance/trial_queue.h"

namespace waypost::upstream {

// Where a request goes first.
struct Choice {
  std::shared_ptr<const Target> target;
  Trial trial = Trial::kNone;
};

// Chooses among one upstream's servers, for one worker. It sorts them into tiers when their
// health or weight changes, and not for each request.
class Balancer {
 public:
  void set_targets(std::vector<std::shared_ptr<const Target>> targets);
  bool empty() const { return seats_.empty(); }

  // Null if every server fails its health check.
  std::shared_ptr<const Target> pick(const config::UpstreamSettings& settings,
                                     const Preference& preference, Instant now, Random& random);
  // As pick(), but an ejected server whose trial is due may get the request.
  Choice pick_first(const config::UpstreamSettings& settings, const Preference& preference,
                    bool is_repeatable, Instant now, Random& random);

  // Notes how long a good answer took to begin.
  void note_wait(Duration wait) { usual_wait_ += (wait - usual_wait_) / kWaitsAveraged; }
  // How long an attempt may go unanswered before it has stalled.
  Duration stall_time(Trial trial) const;

 private:
  static constexpr int kWaitsAveraged = 8;

  void keep_up_to_date(Duration slow_start, Instant now);
  void sort_into_tiers(Duration slow_start, Instant now);
  void queue_trials();
  Seat* choose(config::Balance balance, const Preference& preference, Random& random);

  std::vector<Seat> seats_;
  std::unordered_map<const Server*, const Seat*> by_server_;
  // Those that pass their checks, in order of preference: healthy ones, their backups, ejected
  // ones, and ejected backups.
  // Most upstreams only ever need the first, and the others are made when one of them is.
  std::vector<Tier> tiers_;
  TrialQueue trials_for_any_{false};
  TrialQueue trials_for_repeatable_{true};
  // The tiers are good until either of these is passed.
  uint64_t health_changes_ = 0;
  Instant weighed_until_ = Instant::min();
  Duration usual_wait_{};
};

}  // namespace waypost::upstream
