#include "waypost/kubernetes/api/lease.h"

#include <fmt/chrono.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "waypost/base/log/log.h"

namespace waypost::kubernetes {
namespace {

constexpr std::chrono::seconds kTerm{15};
// The holder stops well before another may begin.
constexpr Duration kSafeTerm = std::chrono::seconds(10);
constexpr Duration kLookInterval = std::chrono::seconds(2);
constexpr Duration kLeasePatience = std::chrono::seconds(5);
constexpr Duration kResignPatience = std::chrono::seconds(1);

// An upgrade has two processes in one pod.
std::string own_identity(Random& random) {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  std::array<char, 16> suffix{};
  return fmt::format("{}_{}", host.data(), random.hex(suffix));
}

}  // namespace

std::string timestamp(bool has_microseconds) {
  const auto now = std::chrono::system_clock::now();
  const auto fraction =
      (now.time_since_epoch() % std::chrono::seconds(1)) / std::chrono::microseconds(1);
  return fmt::format("{:%FT%T}{}Z", fmt::gmtime(std::chrono::system_clock::to_time_t(now)),
                     has_microseconds ? fmt::format(".{:06}", fraction) : "");
}

Lease::Lease(Client& client, std::string space, std::string name, std::function<void()> on_elected)
    : client_(client),
      space_(std::move(space)),
      name_(std::move(name)),
      identity_(own_identity(client.random())),
      on_elected_(std::move(on_elected)),
      call_(client),
      timer_(client.loop(), bind<&Lease::look>(this)) {
  look();
}

std::string Lease::path() const {
  return "/apis/coordination.k8s.io/v1/namespaces/" + space_ + "/leases";
}

void Lease::look() {
  call_.send({.target = path() + '/' + name_, .patience = kLeasePatience},
             std::bind_front(&Lease::on_seen, this));
}

void Lease::on_seen(const ApiCall::Reply& reply) {
  if (on_resigned_) return release(parse_json(reply.body));
  if (!reply.is_success() && reply.status != 404) return retry(reply);
  const Instant now = client_.loop().now();
  Json seen = reply.is_success() ? parse_json(reply.body) : Json();
  if (at(seen, "spec") != at(lease_, "spec")) seen_at_ = now;
  lease_ = std::move(seen);
  const Json& spec = at(lease_, "spec");
  const std::string holder = text_at(spec, "holderIdentity");
  const std::chrono::seconds term(number_at(spec, "leaseDurationSeconds"));
  if (holder.empty() || holder == identity_ || now - seen_at_ > term) return claim();
  held_until_ = {};
  timer_.expire_after(kLookInterval);
}

// The server refuses it if another replica has been quicker, since it names the version that it
// saw.
void Lease::claim() {
  const bool is_new = lease_.is_null();
  Json lease = is_new ? Json{{"metadata", {{"name", name_}}}} : lease_;
  Json& spec = lease["spec"];
  if (text_at(spec, "holderIdentity") != identity_) {
    spec["acquireTime"] = timestamp(true);
    spec["leaseTransitions"] = number_at(spec, "leaseTransitions", -1) + 1;
  }
  spec["holderIdentity"] = identity_;
  spec["leaseDurationSeconds"] = kTerm.count();
  spec["renewTime"] = timestamp(true);
  call_.send({is_new ? "POST" : "PUT", is_new ? path() : path() + '/' + name_, dump(lease),
              kLeasePatience},
             [this, asked_at = client_.loop().now()](const ApiCall::Reply& reply) {
               on_claimed(reply, asked_at);
             });
}

void Lease::on_claimed(const ApiCall::Reply& reply, Instant asked_at) {
  if (on_resigned_) return look();
  if (!reply.is_success()) return retry(reply);
  lease_ = parse_json(reply.body);
  const bool was_held = is_held();
  held_until_ = asked_at + kSafeTerm;
  timer_.expire_after(kLookInterval);
  if (was_held) return;
  log_info("kubernetes: this replica now writes the status");
  on_elected_();
}

void Lease::retry(const ApiCall::Reply& reply) {
  if (reply.status != 0 && reply.status != 409)
    client_.warn("cannot use the Lease " + space_ + '/' + name_ +
                 ", so no status is written: " + reply.summary());
  timer_.expire_after(std::max(kLookInterval, reply.retry_after));
}

void Lease::resign(std::function<void()> on_done) {
  on_resigned_ = std::move(on_done);
  held_until_ = {};
  timer_.cancel();
  resign_timer_.expire_after(kResignPatience);
  // A claim may have succeeded though its answer was lost, or is yet to come.
  if (!call_.is_busy()) look();
}

void Lease::release(Json lease) {
  if (text_of(at(lease, "spec", "holderIdentity")) != identity_) return leave();
  lease["spec"]["holderIdentity"] = "";
  call_.send({"PUT", path() + '/' + name_, dump(lease)},
             [this](const ApiCall::Reply& /*reply*/) { leave(); });
}

void Lease::leave() {
  call_.cancel();
  resign_timer_.cancel();
  on_resigned_();
}

}  // namespace waypost::kubernetes
