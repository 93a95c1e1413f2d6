#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "waypost/base/containers/buffer.h"
#include "waypost/base/memory.h"
#include "waypost/base/state_machine.h"
#include "waypost/config/settings.h"
#include "waypost/http/stream.h"
#include "waypost/upstream/affinity.h"
#include "waypost/upstream/cluster.h"
#include "waypost/upstream/retry/failover.h"
#include "waypost/upstream/worker_context.h"

namespace waypost::upstream {

// What a Call tells its user, under the same rules as a stream's handler.
class CallHandler {
 public:
  virtual void on_response(http::ResponseHead& head) = 0;
  virtual void on_response_data(std::string_view data) = 0;
  virtual size_t response_pipe_room() const { return 0; }
  virtual void on_response_piped(net::Pipe& /*data*/) {}
  virtual void on_response_end(const http::Headers& trailers) = 0;
  virtual void on_call_writable() = 0;
  // No attempt is left. The handler calls close().
  virtual void on_call_failed(const http::Failure& failure) = 0;
  // When the answer's reader last took any of it.
  virtual Instant last_reader_progress() = 0;
  // Whether a wait for either body is the handler's own doing, and so no sign of an idle peer.
  virtual bool is_holding_up() const { return false; }
  virtual Allowance* client_allowance() { return nullptr; }

 protected:
  ~CallHandler() = default;
};

// What a route may set otherwise than its upstream does.
struct CallTerms {
  const config::Timeouts& timeouts;
  const config::Retry& retry;
  // Empty keeps the request's.
  std::string_view host;

  static CallTerms of(const config::UpstreamSettings& upstream) {
    return {upstream.timeouts, upstream.retry, upstream.host};
  }
};

// One request to an upstream, over as many attempts as it takes: it picks servers, keeps the
// timeouts, and repeats the request where that is safe. Reusable after close(). Lives on a worker.
class Call final : http::ResponseHandler, Pinned {
 public:
  Call(WorkerContext& worker, CallHandler& handler);

  // What the arguments refer to must last until close(). The request's authority becomes `host`;
  // an empty one is filled in for each server. `hash` is that of `hash_on`, and `patience` the
  // client's own limit on the whole call. Without an `affinity`, a connection that the request logs
  // in closes after it.
  void start(Cluster& cluster, const CallTerms& terms, http::RequestHead& request,
             std::optional<uint64_t> hash, Duration patience = kForever, Affinity affinity = {});
  void send_data(std::string_view data);
  size_t pipe_room() const { return stream_ == nullptr ? 0 : stream_->pipe_room(); }
  void send_piped(net::Pipe& data);
  void send_end(const http::Headers& trailers);
  bool carries_trailers() const { return stream_ != nullptr && stream_->carries_trailers(); }
  bool is_congested() const { return stream_ == nullptr || stream_->is_congested(); }
  void set_paused(bool paused);
  // For a call that goes on without its client, once the handler no longer gives an allowance.
  void forget_client() {
    if (stream_ != nullptr) stream_->forget_client();
  }
  // Cancels whatever is unfinished.
  void close();

  bool is_open() const { return phase_ != Phase::kClosed; }
  // Whether the rest of the request is worth sending though the answer has ended: the connection
  // is in the middle of a login, and could not be used again otherwise.
  bool needs_whole_request() const { return needs_whole_request_; }

  // These hold until close().
  const Cluster& cluster() const { return *cluster_; }
  unsigned attempts() const { return attempts_; }
  // Of the latest attempt. Null before the first.
  const Member* member() const { return target_ ? &target_->member : nullptr; }
  std::string_view phase_name() const;
  Instant started_at() const { return started_at_; }

 private:
  enum class Phase : uint8_t {
    kClosed,
    kChoosing,  // It has no server: it waits for DNS, or is about to fail.
    kConnecting,
    kSending,       // The request has not ended, and the answer's final head has not come.
    kAwaitingHead,  // The request has ended.
    kReceiving,     // The handler has the final head, so there can be no other attempt.
  };
  // A retry goes back to kConnecting, unless it finds a pooled connection.
  static constexpr Transitions<Phase> kPhases[] = {
      {Phase::kClosed, {Phase::kChoosing, Phase::kConnecting, Phase::kSending}},
      {Phase::kChoosing,
       {Phase::kConnecting, Phase::kSending, Phase::kAwaitingHead, Phase::kClosed}},
      {Phase::kConnecting, {Phase::kSending, Phase::kAwaitingHead, Phase::kClosed}},
      {Phase::kSending,
       {Phase::kConnecting, Phase::kAwaitingHead, Phase::kReceiving, Phase::kClosed}},
      {Phase::kAwaitingHead, {Phase::kConnecting, Phase::kReceiving, Phase::kClosed}},
      {Phase::kReceiving, {Phase::kClosed}},
  };

  void on_connected() override;
  void on_response(http::ResponseHead& head) override;
  void on_data(std::string_view data) override;
  size_t onward_pipe_room() const override { return handler_.response_pipe_room(); }
  void on_piped(net::Pipe& data) override;
  void on_end(const http::Headers& trailers) override;
  Allowance* client_allowance() override { return handler_.client_allowance(); }
  void on_writable() override;
  void on_failure(const http::Failure& failure) override;

  Server& server() const { return *target_->member.server; }
  void make_first_attempt();
  bool awaits_dns() const;
  bool awaits_server() const {
    return phase_ == Phase::kAwaitingHead || (phase_ == Phase::kSending && awaits_continue_);
  }
  void choose_again_or_fail();
  void send_request(Reuse reuse);
  Pool& choose_pool();
  void begin_login();
  void on_login_demanded();
  void report_if_writable();
  void close_stream();

  Attempt attempt() const {
    return {target_->member, request_->method_name, request_->target, attempt_started_at_};
  }
  void count_status(int status);
  void count_failure(const http::Failure& failure);
  void count_stall();
  void count_given_up();
  bool is_hasty_timeout(http::Cause cause) const;
  bool is_worth_retrying(const http::ResponseHead& head) const;
  bool is_worth_retrying(const http::Failure& failure) const;
  bool suits_brief_trial() const;
  bool can_repeat(bool may_have_been_processed) const;
  // Counts the attempt. Null if there is to be none.
  std::shared_ptr<const Target> pick_for_retry(Failover::FailedAttempt failure);
  void retry(std::shared_ptr<const Target> target);
  void hold_body(std::string_view data);
  void stop_holding_request();

  void enter(Phase phase);
  void restart_timer();
  Instant deadline_from(Instant activity) const;
  void set_deadline(Instant deadline);
  void on_stall();
  void on_timeout();
  http::Cause cause_of_timeout() const;

  WorkerContext& worker_;
  CallHandler& handler_;
  net::Timer timer_;

  Cluster* cluster_ = nullptr;
  const config::Timeouts* timeouts_ = nullptr;
  const config::Retry* retry_ = nullptr;
  http::RequestHead* request_ = nullptr;
  std::shared_ptr<const Target> target_;
  std::optional<uint64_t> hash_;
  Affinity affinity_;
  // Of the latest attempt. Null if it uses the target's own pool.
  std::shared_ptr<Pool> private_pool_;
  Failover failover_;
  http::ClientStream* stream_ = nullptr;
  // The body so far, for another attempt.
  Buffer held_body_;
  Charge held_charge_;

  Instant started_at_;
  Instant attempt_started_at_;
  Instant total_deadline_;
  // Of the present phase. The timer may be set for the stall before it.
  Instant deadline_;
  Instant phase_began_at_;
  Instant stalls_at_ = kNever;
  unsigned attempts_ = 0;
  StateMachine<Phase, kPhases> phase_;
  // These three are of the latest attempt.
  Trial trial_ = Trial::kNone;
  bool went_to_ejected_ = false;
  bool fault_counted_ = false;
  bool met_stale_connection_ = false;
  // The client holds its body back until the server says 100.
  bool awaits_continue_ = false;
  bool is_admitted_ = false;
  bool holds_request_ = false;
  bool request_ended_ = false;
  bool fills_authority_ = false;
  bool paused_ = false;
  bool offers_login_ = false;
  bool needs_whole_request_ = false;
};

}  // namespace waypost::upstream
