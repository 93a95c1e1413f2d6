#include "plugins/rate_limit/rate_limit.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "plugins/rate_limit/bucket_table.h"
#include "plugins/rate_limit/key.h"
#include "plugins/rate_limit/quota_fields.h"
#include "plugins/rate_limit/redis_buckets.h"
#include "plugins/rate_limit/settings.h"
#include "waypost/net/sip_hash.h"

namespace waypost::plugins {
namespace rate_limit {
namespace {

using plugin::Context;
using plugin::Next;

// What all workers have in common.
struct Commons {
  explicit Commons(const Settings& settings)
      : buckets(settings.rate, settings.max_keys), fields(settings) {}

  BucketTable buckets;
  QuotaFields fields;
  net::SipHash::Secret secret = net::SipHash::random_secret();
  std::atomic<int> workers_cut_off = 0;
};

class Limiter final : public plugin::Plugin {
 public:
  Limiter(plugin::Services& services, const Settings& settings, Commons& commons)
      : services_(services), settings_(settings), commons_(commons), hasher_(commons.secret) {
    if (settings.uses_redis)
      redis_.emplace(services, settings.redis, settings.rate, commons.workers_cut_off);
  }

  Next on_request(Context& context) override {
    const Key key = key_of(context, settings_.key, settings_.ipv6_prefix);
    if (!redis_) return draw_locally(context, key);
    if (!redis_->is_usable()) return do_without_redis(context, key);
    redis_->draw(key, [this, key, resume = context.suspend()](std::optional<Draw> draw) {
      resume([this, key, draw](Context& resumed) {
        return draw ? obey(resumed, *draw) : do_without_redis(resumed, key);
      });
    });
    return Next::kSuspended;
  }

  void on_response(Context& context, http::ResponseHead& response) override {
    if (Draw* const* draw = std::any_cast<Draw*>(&context.state()))
      commons_.fields.add(**draw, context.arena(), response.headers);
  }

 private:
  Next obey(Context& context, const Draw& draw) const {
    commons_.fields.reserve_name(context);
    // std::any holds a pointer without allocating, but not a Draw.
    context.state() = &(context.arena().make_array<Draw>(1).front() = draw);
    if (draw.is_admitted) return Next::kContinue;
    return context.refuse(429, "The rate limit has been reached.");
  }

  Next draw_locally(Context& context, const Key& key) {
    // Each kind of key has its own half of the hash.
    const uint64_t hash = hasher_(key.bytes)[static_cast<size_t>(key.kind)];
    return obey(context, commons_.buckets.draw(hash, services_.now()));
  }

  Next do_without_redis(Context& context, const Key& key) {
    if (settings_.redis.on_error == OnError::kLocal) return draw_locally(context, key);
    if (settings_.redis.on_error == OnError::kAllow) return Next::kContinue;
    context.add_response_field("Retry-After", "1");
    return context.refuse(503, "The rate limit cannot be checked.");
  }

  plugin::Services& services_;
  const Settings& settings_;
  Commons& commons_;
  net::SipHash hasher_;
  std::optional<RedisBuckets> redis_;
};

class LimiterFactory final : public plugin::Factory {
 public:
  explicit LimiterFactory(Settings settings) : settings_(std::move(settings)) {}

  Traits traits() const override { return {.reads_consumer = settings_.key.uses_consumer()}; }

  std::unique_ptr<plugin::Plugin> create(plugin::Services& services) const override {
    return std::make_unique<Limiter>(services, settings_, commons());
  }

  std::string save_state() const override {
    Commons& shared = commons();
    std::string saved = saved_heading();
    saved.append(shared.secret.begin(), shared.secret.end());
    shared.buckets.save(saved, Clock::now());
    return saved;
  }

  void restore_state(std::string_view saved) const override {
    const std::string heading = saved_heading();
    net::SipHash::Secret& secret = commons().secret;
    if (!saved.starts_with(heading) || saved.size() < heading.size() + secret.size()) return;
    std::ranges::copy(saved.substr(heading.size(), secret.size()), secret.begin());
    commons().buckets.load(saved.substr(heading.size() + secret.size()), Clock::now());
  }

 private:
  Commons& commons() const {
    const std::scoped_lock lock(mutex_);
    if (!commons_) commons_ = std::make_unique<Commons>(settings_);
    return *commons_;
  }

  // The version of what follows, and the rate, under which alone a bucket means anything.
  std::string saved_heading() const {
    return "1 " + std::to_string(settings_.rate.interval.count()) + ' ' +
           std::to_string(settings_.rate.burst) + '\n';
  }

  Settings settings_;
  mutable std::mutex mutex_;
  mutable std::unique_ptr<Commons> commons_;
};

}  // namespace
}  // namespace rate_limit

config::PluginType rate_limit_type() {
  return config::plugin_type<rate_limit::LimiterFactory>(
      "rate_limit", "Limits how many requests each client may send.", rate_limit::settings_keys());
}

}  // namespace waypost::plugins
