#include "waypost/upstream/balancer.h"

#include <algorithm>
#include <utility>

#include "waypost/upstream/health/outlier_detector.h"

namespace waypost::upstream {
namespace {

// Weights are counted in these parts, so that a slow start can rise by steps.
constexpr int64_t kWeightSteps = 100;
constexpr int64_t kFirstStep = 10;
// A brief trial waits this many times as long as answers usually take.
constexpr int kTrialWaitFactor = 8;

int64_t weight_now(const Member& member, Duration slow_start, Instant now) {
  const Duration age = now - member.server->healthy_since();
  if (slow_start == Duration::zero() || age >= slow_start) return member.weight * kWeightSteps;
  const auto steps =
      static_cast<int64_t>(std::chrono::duration<double>(age) / slow_start * kWeightSteps);
  return member.weight * std::max(steps, kFirstStep);
}

constexpr size_t kBackupTier = 1;
constexpr size_t kEjectedTier = 2;

size_t tier_of(const Member& member) {
  return (member.server->is_ejected() ? kEjectedTier : 0) + (member.is_backup ? kBackupTier : 0);
}

}  // namespace

void Balancer::set_targets(std::vector<std::shared_ptr<const Target>> targets) {
  seats_.clear();
  by_server_.clear();
  for (std::shared_ptr<const Target>& target : targets) seats_.push_back({std::move(target)});
  for (const Seat& seat : seats_) by_server_.emplace(&seat.server(), &seat);
  weighed_until_ = Instant::min();
}

std::shared_ptr<const Target> Balancer::pick(const config::UpstreamSettings& settings,
                                             const Preference& preference, Instant now,
                                             Random& random) {
  if (seats_.empty()) return nullptr;
  if (seats_.size() == 1) return preference.allows(seats_[0].member()) ? seats_[0].target : nullptr;
  if (preference.login != nullptr && preference.login->is_healthy()) {
    const auto found = by_server_.find(preference.login);
    if (found != by_server_.end()) return found->second->target;
  }
  keep_up_to_date(settings.slow_start, now);
  const Seat* seat = choose(settings.balance, preference, random);
  return seat != nullptr ? seat->target : nullptr;
}

Choice Balancer::pick_first(const config::UpstreamSettings& settings, const Preference& preference,
                            bool is_repeatable, Instant now, Random& random) {
  if (seats_.size() < 2 || preference.login != nullptr)
    return {pick(settings, preference, now, random)};
  keep_up_to_date(settings.slow_start, now);
  // A key has an owner, and only a server that would take the key from it may have the request.
  const bool has_key = settings.balance == config::Balance::kHash && preference.hash;
  const Seat* seat = has_key ? choose(settings.balance, preference, random) : nullptr;
  TrialQueue& trials = is_repeatable ? trials_for_repeatable_ : trials_for_any_;
  if (const auto [tried, trial] = trials.take(preference, seat, now); tried != nullptr)
    return {tried->target, trial};
  if (!has_key) seat = choose(settings.balance, preference, random);
  return {seat != nullptr ? seat->target : nullptr};
}

// An ejected server may well be back, so it is a better hope than one that has just failed this
// request.
Seat* Balancer::choose(config::Balance balance, const Preference& preference, Random& random) {
  for (const Tried tried : {Tried::kSkipped, Tried::kAllowed}) {
    for (Tier& tier : tiers_) {
      if (Seat* seat = tier.pick(balance, preference, tried, random)) return seat;
    }
  }
  return nullptr;
}

void Balancer::keep_up_to_date(Duration slow_start, Instant now) {
  const uint64_t changes = seats_.front().server().health_changes().count();
  if (std::exchange(health_changes_, changes) == changes && now < weighed_until_) return;
  sort_into_tiers(slow_start, now);
  queue_trials();
}

void Balancer::sort_into_tiers(Duration slow_start, Instant now) {
  weighed_until_ = Instant::max();
  for (Tier& tier : tiers_) tier.clear();
  for (Seat& seat : seats_) {
    if (!seat.server().passes_checks()) continue;
    seat.weight = weight_now(seat.member(), slow_start, now);
    if (seat.weight < seat.member().weight * kWeightSteps)
      weighed_until_ = now + slow_start / kWeightSteps;
    const size_t tier = tier_of(seat.member());
    if (tier >= tiers_.size()) tiers_.resize(tier == 0 ? 1 : kEjectedTier + kBackupTier + 1);
    tiers_[tier].add(seat);
  }
  for (Tier& tier : tiers_) tier.arrange();
}

// A trial is for a request that could go to the server if it were back, and that has a healthy one
// to fall back on.
void Balancer::queue_trials() {
  if (tiers_.size() <= kEjectedTier) return;
  const bool is_on_backups = tiers_.front().seats().empty();
  const size_t in_use = is_on_backups ? kBackupTier : 0;
  for (TrialQueue* trials : {&trials_for_any_, &trials_for_repeatable_}) {
    trials->clear();
    if (tiers_[in_use].seats().empty()) continue;
    for (Seat* seat : tiers_[kEjectedTier + in_use].seats()) trials->add(*seat, Claim::kItsShare);
    if (!is_on_backups) continue;
    for (Seat* seat : tiers_[kEjectedTier].seats()) trials->add(*seat, Claim::kEveryKey);
  }
}

Duration Balancer::stall_time(Trial trial) const {
  if (trial == Trial::kBrief)
    return std::max(OutlierDetector::kLeastWait, kTrialWaitFactor * usual_wait_);
  return seats_.size() > 1 ? OutlierDetector::kStallTime : kForever;
}

}  // namespace waypost::upstream
