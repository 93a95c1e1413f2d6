#include "waypost/upstream/call.h"

#include <algorithm>

#include "waypost/base/reentry.h"

namespace waypost::upstream {
namespace {

using http::Cause;

constexpr size_t kMaxHeldBody = size_t{64} * 1024;
constexpr size_t kMaxHeldBodyWhenShort = size_t{4} * 1024;
constexpr Duration kResolvingPoll = std::chrono::milliseconds(5);
// Ports run out for one address at a time, and that shows at once. A shortage of descriptors shows
// only after a wait, and would be the same for every server.
constexpr Duration kShortageFailoverTime = std::chrono::milliseconds(100);
constexpr int kFirstServerError = 500;

// Whether the server gave no answer: another might, and this one may be down.
bool is_silence(Cause cause) {
  switch (cause) {
    case Cause::kConnectionRefused:
    case Cause::kUnroutable:
    case Cause::kConnectionTimeout:
    case Cause::kTlsProtocolError:
    case Cause::kTlsCertificateError:
    case Cause::kConnectionTerminated:
    case Cause::kResponseIncomplete:
    case Cause::kResponseTimeout:
      return true;
    default:
      return false;
  }
}

// If each round of a loop tried again, the requests would multiply.
bool reports_loop(const http::ResponseHead& head) {
  return head.headers.find("Proxy-Status")
             .value_or("")
             .find(http::traits_of(Cause::kLoop).proxy_status) != std::string_view::npos;
}

}  // namespace

Call::Call(WorkerContext& worker, CallHandler& handler)
    : worker_(worker), handler_(handler), timer_(worker.loop, bind<&Call::on_timeout>(this)) {}

void Call::start(Cluster& cluster, const CallTerms& terms, http::RequestHead& request,
                 std::optional<uint64_t> hash, Duration patience, Affinity affinity) {
  const NoCallbacks no_callbacks;
  WAYPOST_ASSERT(!is_open());
  cluster_ = &cluster;
  timeouts_ = &terms.timeouts;
  retry_ = &terms.retry;
  request_ = &request;
  hash_ = hash;
  affinity_ = affinity;
  offers_login_ = offers_connection_login(request);
  started_at_ = worker_.loop.now();
  total_deadline_ = deadline_after(started_at_, std::min(timeouts_->total, patience));
  attempts_ = 0;
  holds_request_ = true;
  request_ended_ = paused_ = met_stale_connection_ = needs_whole_request_ = false;
  awaits_continue_ = request.headers.has(http::FieldId::kExpect);
  if (!terms.host.empty()) request.authority = terms.host;
  fills_authority_ = request.authority.empty();
  is_admitted_ = cluster.admit(worker_);
  if (!is_admitted_) return enter(Phase::kChoosing);
  make_first_attempt();
}

void Call::make_first_attempt() {
  const Login* login = affinity_.login_to(cluster_->settings().name);
  const std::shared_ptr<const Server> logged_in = login != nullptr ? login->server.lock() : nullptr;
  Choice choice =
      cluster_->pick_first(worker_, {.hash = hash_, .login = logged_in.get()}, suits_brief_trial());
  target_ = std::move(choice.target);
  trial_ = choice.trial;
  if (target_ && target_->member.is_backup && awaits_dns()) target_.reset();
  if (!target_) return enter(Phase::kChoosing);
  attempts_ = 1;
  send_request(Reuse::kIfIdle);
}

// The server may still be at work on it when another is asked, so it must change nothing.
bool Call::suits_brief_trial() const {
  return (request_->method == http::Method::kGet || request_->method == http::Method::kHead) &&
         !request_->has_body && !offers_login_ && retry_->attempts > 1;
}

void Call::send_request(Reuse reuse) {
  attempt_started_at_ = worker_.loop.now();
  went_to_ejected_ = server().is_ejected();
  fault_counted_ = false;
  if (fills_authority_) request_->authority = target_->member.default_host();

  stream_ = &worker_.open_stream(choose_pool(), *this, reuse, timeouts_->pool_idle);
  server().add_in_flight(worker_.id, 1);
  stream_->send_head(*request_);
  if (!held_body_.empty()) stream_->send_data(held_body_.view());
  if (request_ended_) stream_->send_end(http::no_trailers());
  if (paused_) stream_->set_paused(true);
  if (stream_->is_connecting()) return enter(Phase::kConnecting);
  enter(request_ended_ ? Phase::kAwaitingHead : Phase::kSending);
}

Pool& Call::choose_pool() {
  private_pool_.reset();
  const Login* login = affinity_.login_to(cluster_->settings().name);
  if (login != nullptr && login->server.lock() == target_->member.server) {
    private_pool_ = login->pool;
  } else if (offers_login_) {
    begin_login();
  }
  return private_pool_ ? *private_pool_ : *target_->pool;
}

void Call::begin_login() {
  // The pool is abandoned with the server, though another upstream may still have the endpoint.
  private_pool_ = worker_.pools.private_pool({target_->member.server, server().endpoint().get()});
  affinity_.keep(cluster_->settings().name, target_->member.server, private_pool_);
}

// An HTTP/2 connection has seen no credentials if it is shared, and can stay so.
void Call::on_login_demanded() {
  if (!affinity_.has_client() || target_->pool->is_http2()) return;
  needs_whole_request_ =
      offers_login_ && !awaits_continue_ && request_->protocol != http::Protocol::kHttp2;
  if (needs_whole_request_) http::h1::ClientConnection::of(*stream_).keep_unsent_output();
  // A login that is under way is not disturbed.
  if (private_pool_ || affinity_.login_to(cluster_->settings().name) != nullptr) return;
  begin_login();
  private_pool_->take_from(*target_->pool, *stream_);
}

void Call::send_data(std::string_view data) {
  const NoCallbacks no_callbacks;
  awaits_continue_ = false;
  if (holds_request_) hold_body(data);
  if (stream_ == nullptr) return;
  stream_->send_data(data);
  if (phase_ != Phase::kConnecting) restart_timer();
}

void Call::send_piped(net::Pipe& data) {
  const NoCallbacks no_callbacks;
  if (holds_request_ && held_body_.size() + data.size() <= kMaxHeldBody) {
    // Another attempt may need it, so it is copied after all.
    Buffer copy;
    if (data.drain_into(copy)) return send_data(copy.view());
  }
  awaits_continue_ = false;
  stop_holding_request();
  stream_->send_piped(data);
  restart_timer();
}

void Call::send_end(const http::Headers& trailers) {
  const NoCallbacks no_callbacks;
  request_ended_ = true;
  if (!trailers.empty()) stop_holding_request();
  if (stream_ == nullptr) return;
  stream_->send_end(trailers);
  if (phase_ == Phase::kSending) enter(Phase::kAwaitingHead);
}

void Call::hold_body(std::string_view data) {
  Allowance* allowance = client_allowance();
  // Until there is a stream, this is the only copy.
  const bool must_save = stream_ != nullptr && allowance != nullptr && allowance->is_short();
  if (held_body_.size() + data.size() > (must_save ? kMaxHeldBodyWhenShort : kMaxHeldBody))
    return stop_holding_request();
  held_body_.append(data);
  held_charge_.set(allowance, held_body_.capacity());
}

void Call::stop_holding_request() {
  holds_request_ = false;
  held_body_.clear();
  held_charge_.release();
}

void Call::set_paused(bool paused) {
  const NoCallbacks no_callbacks;
  if (std::exchange(paused_, paused) == paused || stream_ == nullptr) return;
  stream_->set_paused(paused);
  if (phase_ == Phase::kReceiving) restart_timer();
}

void Call::close() {
  const NoCallbacks no_callbacks;
  if (stream_ != nullptr) {
    if (phase_ != Phase::kReceiving) server().stats().record_cancelled(worker_.id);
    count_given_up();
    close_stream();
  }
  if (std::exchange(is_admitted_, false)) cluster_->release();
  phase_.move_to(Phase::kClosed);
  timer_.cancel();
  stop_holding_request();
  private_pool_.reset();
  target_.reset();
  failover_.reset();
}

void Call::close_stream() {
  server().add_in_flight(worker_.id, -1);
  std::exchange(stream_, nullptr)->close();
}

void Call::on_connected() {
  enter(request_ended_ ? Phase::kAwaitingHead : Phase::kSending);
  report_if_writable();
}

void Call::report_if_writable() {
  if (!is_congested()) notify(handler_).on_call_writable();
}

void Call::on_response(http::ResponseHead& head) {
  if (head.status == 100 && std::exchange(awaits_continue_, false)) restart_timer();
  if (head.is_interim()) return notify(handler_).on_response(head);
  count_status(head.status);
  server().stats().record(worker_.id, static_cast<unsigned>(head.status), worker_.loop.now());
  cluster_->stats().record_duration(worker_.id, worker_.loop.now() - attempt_started_at_);

  if (is_worth_retrying(head)) {
    if (std::shared_ptr<const Target> next = pick_for_retry({.was_sent = true})) {
      close_stream();
      return retry(std::move(next));
    }
  }
  stop_holding_request();
  if (demands_connection_login(head)) on_login_demanded();
  if (head.upgrades) request_ended_ = false;
  enter(Phase::kReceiving);
  notify(handler_).on_response(head);
}

void Call::on_data(std::string_view data) {
  restart_timer();
  notify(handler_).on_response_data(data);
}

void Call::on_piped(net::Pipe& data) {
  restart_timer();
  notify(handler_).on_response_piped(data);
}

void Call::on_end(const http::Headers& trailers) { notify(handler_).on_response_end(trailers); }

void Call::on_writable() {
  restart_timer();
  notify(handler_).on_call_writable();
}

void Call::on_failure(const http::Failure& failure) {
  const bool was_answered = phase_ == Phase::kReceiving;
  const bool was_withdrawn = failure.connection_was_stale && !failure.may_have_been_processed;
  if (!was_answered && !was_withdrawn)
    server().stats().record_error(worker_.id, failure.cause, worker_.loop.now());
  const bool was_stale = is_silence(failure.cause) && failure.connection_was_stale;
  if (!was_answered && !was_stale) count_failure(failure);
  close_stream();
  if (was_answered) return notify(handler_).on_call_failed(failure);

  if (was_stale) {
    met_stale_connection_ = true;
    // That says nothing of the server, and costs no attempt. Its other pooled connections are
    // suspect.
    const bool is_allowed = !failure.may_have_been_processed || retry_->attempts > 1;
    if (is_allowed && can_repeat(failure.may_have_been_processed)) return retry(target_);
    return notify(handler_).on_call_failed(failure);
  }
  if (is_worth_retrying(failure)) {
    const bool timed_out =
        failure.cause == Cause::kConnectionTimeout || failure.cause == Cause::kResponseTimeout;
    if (auto next = pick_for_retry({failure.may_have_been_processed, timed_out}))
      return retry(std::move(next));
  }
  notify(handler_).on_call_failed(failure);
}

void Call::count_status(int status) {
  if (status < kFirstServerError) return cluster_->count_answer(worker_, attempt());
  const std::string reason = "status " + std::to_string(status);
  cluster_->outlier_detector()->count_fault(attempt(), {Fault::kFailure, reason, !fault_counted_},
                                            worker_.loop.now());
}

void Call::count_failure(const http::Failure& failure) {
  const http::CauseTraits traits = http::traits_of(failure.cause);
  // A server that resets one stream speaks of that call alone.
  if (traits.side != http::Side::kUpstream || failure.reset_code ||
      failure.cause == Cause::kResponseHeadTooLarge)
    return;
  if (is_hasty_timeout(failure.cause)) return count_given_up();
  const Fault fault = phase_ == Phase::kConnecting ? Fault::kUnreachable : Fault::kFailure;
  cluster_->outlier_detector()->count_fault(attempt(), {fault, traits.log_name, !fault_counted_},
                                            worker_.loop.now());
}

void Call::count_stall() {
  if (fault_counted_ || stream_->awaits_descriptor()) return;
  // The wait began once the client had sent its part.
  Attempt stalled = attempt();
  stalled.sent_at = phase_began_at_;
  fault_counted_ = cluster_->outlier_detector()->count_fault(stalled, {Fault::kStall, "no_answer"},
                                                             worker_.loop.now());
}

// Clients often give up on a server that hangs long before any timeout does.
void Call::count_given_up() {
  if (stalls_at_ != kNever && worker_.loop.now() - phase_began_at_ >= OutlierDetector::kLeastWait)
    count_stall();
}

// Whether it is a timeout that a route or a client made shorter than the upstream's.
bool Call::is_hasty_timeout(Cause cause) const {
  const config::Timeouts& own = cluster_->settings().timeouts;
  switch (cause) {
    case Cause::kResponseTimeout:
      return timeouts_->response < own.response;
    case Cause::kWriteTimeout:
      return timeouts_->idle < own.idle;
    case Cause::kTotalTimeout:
      return total_deadline_ < deadline_after(started_at_, own.total);
    default:
      return false;
  }
}

bool Call::is_worth_retrying(const http::ResponseHead& head) const {
  const bool is_bad = (went_to_ejected_ && head.status >= kFirstServerError) ||
                      std::ranges::count(retry_->statuses, head.status) > 0;
  return is_bad && can_repeat(true) && !reports_loop(head);
}

bool Call::is_worth_retrying(const http::Failure& failure) const {
  if (!can_repeat(failure.may_have_been_processed)) return false;
  if (failure.cause == Cause::kOutOfResources)
    return worker_.loop.now() - started_at_ < kShortageFailoverTime;
  return is_silence(failure.cause) || (went_to_ejected_ && failure.cause == Cause::kProtocolError);
}

bool Call::can_repeat(bool may_have_been_processed) const {
  return holds_request_ && (!may_have_been_processed || http::is_idempotent(request_->method));
}

std::shared_ptr<const Target> Call::pick_for_retry(Failover::FailedAttempt failure) {
  const auto pick = [this](Preference preference) {
    preference.hash = hash_;
    return cluster_->pick(worker_, preference);
  };
  const auto spend = [this] { return cluster_->spend_retry(worker_); };
  std::shared_ptr<const Target> next =
      failover_.next(*retry_, target_->member, failure, {pick, spend});
  if (!next) return nullptr;
  ++attempts_;
  trial_ = Trial::kNone;
  return next;
}

void Call::retry(std::shared_ptr<const Target> target) {
  cluster_->stats().record_retry(worker_.id);
  target_ = std::move(target);
  // One free redial is all that a request gets, or one that crashes its handler would multiply.
  send_request(met_stale_connection_ ? Reuse::kNever : Reuse::kIfIdle);
  report_if_writable();
}

void Call::enter(Phase phase) {
  phase_.move_to(phase);
  phase_began_at_ = worker_.loop.now();
  stalls_at_ = phase == Phase::kConnecting || phase == Phase::kAwaitingHead
                   ? deadline_after(phase_began_at_, cluster_->stall_time(worker_.id, trial_))
                   : kNever;
  restart_timer();
}

void Call::restart_timer() { set_deadline(deadline_from(worker_.loop.now())); }

void Call::set_deadline(Instant deadline) {
  deadline_ = deadline;
  timer_.expire_at(std::min(deadline, stalls_at_));
}

Instant Call::deadline_from(Instant activity) const {
  Duration timeout = timeouts_->idle;
  if (phase_ == Phase::kChoosing) timeout = awaits_dns() ? kResolvingPoll : Duration::zero();
  if (phase_ == Phase::kConnecting) timeout = timeouts_->connect;
  if (awaits_server()) timeout = timeouts_->response;
  return std::min(deadline_after(activity, timeout), total_deadline_);
}

bool Call::awaits_dns() const {
  const Instant patience =
      std::min(deadline_after(started_at_, timeouts_->connect), total_deadline_);
  return is_admitted_ && holds_request_ && cluster_->is_resolving(worker_.id) &&
         worker_.loop.now() < patience;
}

void Call::choose_again_or_fail() {
  if (!is_admitted_) return notify(handler_).on_call_failed({Cause::kOverloaded});
  if (holds_request_) make_first_attempt();
  if (target_) return report_if_writable();
  if (!awaits_dns()) notify(handler_).on_call_failed({cluster_->cause_of_no_pick(worker_.id)});
}

void Call::on_stall() {
  stalls_at_ = kNever;
  set_deadline(deadline_);
  count_stall();
  if (trial_ != Trial::kBrief) return;
  if (auto next = pick_for_retry({.was_sent = phase_ != Phase::kConnecting, .timed_out = true})) {
    const Cause cause =
        phase_ == Phase::kConnecting ? Cause::kConnectionTimeout : Cause::kResponseTimeout;
    server().stats().record_error(worker_.id, cause, worker_.loop.now());
    close_stream();
    retry(std::move(next));
  }
}

void Call::on_timeout() {
  if (phase_ == Phase::kChoosing) return choose_again_or_fail();
  if (worker_.loop.now() < deadline_) return on_stall();
  if (stream_->awaits_descriptor())
    return on_failure({.cause = Cause::kOutOfResources, .may_have_been_processed = false});
  const Instant now = worker_.loop.now();
  const bool is_overdue = now >= total_deadline_;
  if (!is_overdue && phase_ != Phase::kConnecting) {
    Instant activity = stream_->last_progress();
    if (phase_ == Phase::kReceiving) activity = std::max(activity, handler_.last_reader_progress());
    if (!awaits_server() && handler_.is_holding_up()) activity = now;
    if (deadline_from(activity) > now) return set_deadline(deadline_from(activity));
  }
  const http::Failure failure{.cause = is_overdue ? Cause::kTotalTimeout : cause_of_timeout(),
                              .may_have_been_processed = phase_ != Phase::kConnecting};
  if (http::traits_of(failure.cause).side == http::Side::kClient)
    return notify(handler_).on_call_failed(failure);
  on_failure(failure);
}

Cause Call::cause_of_timeout() const {
  if (phase_ == Phase::kConnecting) return Cause::kConnectionTimeout;
  if (awaits_server()) return Cause::kResponseTimeout;
  if (paused_) return Cause::kClientStalled;
  if (stream_->is_congested()) return Cause::kWriteTimeout;
  return phase_ == Phase::kSending ? Cause::kRequestTimeout : Cause::kReadTimeout;
}

std::string_view Call::phase_name() const {
  switch (phase_.get()) {
    case Phase::kChoosing:
      return "choose_server";
    case Phase::kConnecting:
      return "connect";
    case Phase::kSending:
      return "request_body";
    case Phase::kAwaitingHead:
      return "response_head";
    default:
      return "response_body";
  }
}

}  // namespace waypost::upstream
