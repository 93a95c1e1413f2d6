#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string_view>

#include "waypost/actions/proxy/destination.h"
#include "waypost/cache/cache.h"
#include "waypost/pipeline/detached.h"

namespace waypost::actions {

// A cache's request to an upstream. It has its own copy of the request that caused it, its leader,
// and so goes on if that leaves. An answer that can be stored goes into the flight, from which the
// leader reads it as any other request does. One that cannot goes straight to the leader.
class Fetch final : public pipeline::Detached, upstream::CallHandler {
 public:
  struct Order {
    const Destination& destination;
    // The request's key, before any variant.
    cache::Key key;
    std::unique_ptr<cache::Cache::Ticket> ticket;
    cache::Company company = cache::Company::kShares;
    // The answer to ask about. May be null.
    cache::Shared<cache::Entry> stale;
    // It asks for all of the answer, whatever conditions and range the request has.
    bool asks_for_whole = true;
    // An answer of unknown length has lately proved too large.
    bool expects_too_large = false;
    // Why no answer may be stored, if that is known already.
    std::string_view veto;
  };

  // `leader` may be null. Otherwise the result lasts until leave().
  static Fetch& start(const pipeline::Responder::Context& context, Order order,
                      upstream::CallHandler* leader);
  Fetch(const pipeline::Responder::Context& context, Order order, upstream::CallHandler* leader);

  ~Fetch() override { ticket_->give_up(); }

  // For the leader.
  void leave();
  void set_paused(bool paused);
  std::string_view phase_name() const { return call_.is_open() ? call_.phase_name() : ""; }
  void describe(telemetry::AccessRecord& record, Instant now) const;

 private:
  enum class Phase : uint8_t {
    kAwaitingHead,
    kStoring,
    // The body has outgrown its room, and only passes through the flight.
    kRelaying,
    // To the leader alone.
    kPassing,
    kOver,
  };
  using enum Phase;
  static constexpr std::array<Transitions<Phase>, 4> kPhases{{
      {kAwaitingHead, {kStoring, kPassing, kOver}},
      {kStoring, {kRelaying, kOver}},
      {kRelaying, {kOver}},
      {kPassing, {kOver}},
  }};

  void on_response(http::ResponseHead& head) override;
  void on_response_data(std::string_view data) override;
  size_t response_pipe_room() const override {
    return phase_ == kPassing ? leader_->response_pipe_room() : 0;
  }
  void on_response_piped(net::Pipe& data) override { leader_->on_response_piped(data); }
  void on_response_end(const http::Headers& trailers) override;
  void on_call_writable() override {}
  void on_call_failed(const http::Failure& failure) override;
  Instant last_reader_progress() override {
    return phase_ == kPassing ? leader_->last_reader_progress() : Instant();
  }
  // A flight's readers have timeouts of their own.
  bool is_holding_up() const override {
    return phase_ == kPassing ? leader_->is_holding_up() : is_window_full_;
  }
  Allowance* client_allowance() override {
    return leader_ != nullptr ? leader_->client_allowance() : nullptr;
  }
  void abort() override { on_call_failed({http::Cause::kShutdown}); }

  void ask_for_whole();
  void call();
  cache::Judgement judge(const http::ResponseHead& head) const;
  std::string_view own_refusal(const http::ResponseHead& head) const;
  void renew(const http::ResponseHead& not_modified);
  void begin_storing(http::ResponseHead& head, const cache::Judgement& judgement, int status);
  void begin_relaying(std::string_view reason);
  void pass(http::ResponseHead& head, std::string_view reason);
  void refuse(std::string_view reason, int status);
  void detach();
  void on_flight_changed();
  void on_left_alone_too_long();
  void end();
  cache::Flight& flight() const { return *ticket_->flight(); }
  Instant now() const { return worker_.loop.now(); }

  upstream::WorkerContext& worker_;
  pipeline::Background& background_;
  upstream::CallHandler* leader_;
  // It keeps the cache alive for what follows.
  std::unique_ptr<cache::Cache::Ticket> ticket_;
  std::shared_ptr<const Proxy> proxy_;
  std::shared_ptr<upstream::Cluster> cluster_;
  cache::Defaults defaults_;
  uint64_t max_object_;

  Arena arena_;
  http::RequestHead request_;
  SentRequest sent_;
  upstream::CallTerms terms_;
  std::optional<uint64_t> hash_;
  net::IpAddress client_;
  cache::Requester requester_;
  cache::Key key_;
  cache::Company company_;
  cache::Shared<cache::Entry> stale_;
  bool expects_too_large_;
  std::string_view veto_;

  StateMachine<Phase, kPhases> phase_;
  // From kStoring on. A renewed answer has no intake, since it keeps its body.
  cache::Entry::Content answer_;
  std::optional<uint64_t> length_;
  std::optional<cache::Store::Intake> intake_;
  bool is_leader_paused_ = false;
  bool is_window_full_ = false;
  bool has_share_ = false;
  // What the call had to say, once it is over.
  telemetry::AccessRecord record_;

  upstream::Share share_;
  upstream::Call call_;
  net::Timer timer_;
  net::Task flight_task_{bind<&Fetch::on_flight_changed>(this)};
  net::Waker waker_;
};

}  // namespace waypost::actions
