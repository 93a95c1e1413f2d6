// How an Exchange begins and ends, and what its two directions share.

#include "waypost/pipeline/exchange.h"

#include <utility>

#include "waypost/base/text.h"
#include "waypost/http/grpc.h"
#include "waypost/pipeline/dispatcher.h"
#include "waypost/pipeline/plan/outcome.h"

namespace waypost::pipeline {
namespace {

// A call that its server reset gets the status that its client would have made of that reset.
void restate_for_reset(const http::Failure& failure, Arena& arena, http::Headers& fields) {
  if (!failure.reset_code) return;
  const Digits status(http::grpc::status_for_reset(*failure.reset_code));
  fields.set(http::grpc::kStatusField, arena.copy(status.view()));
}

}  // namespace

Exchange::Exchange(Dispatcher& dispatcher)
    : dispatcher_(dispatcher),
      admission_(dispatcher.shares(), dispatcher.worker().id, request_),
      request_body_(dispatcher.worker(), request_.arena,
                    {.on_whole = bind<&Exchange::on_whole_body>(this),
                     .on_end = bind<&Exchange::on_request_body_passed>(this),
                     .on_interrupted = bind<&Exchange::on_interrupted>(this)}),
      response_body_(dispatcher.worker(), request_.arena,
                     {.on_whole = bind<&Exchange::on_whole_body>(this),
                      .on_end = bind<&Exchange::on_response_body_passed>(this),
                      .on_interrupted = bind<&Exchange::on_interrupted>(this)}),
      chain_(dispatcher.worker(), request_, {request_body_, response_body_},
             bind<&Exchange::follow>(this)),
      responders_({dispatcher.worker(), dispatcher.mirrors(), dispatcher.background(), request_,
                   admission_}),
      report_(dispatcher, request_, chain_),
      request_timer_(dispatcher.worker().loop, bind<&Exchange::on_request_timeout>(this)) {}

void Exchange::begin(http::ServerStream& client, const http::Peer& peer,
                     std::string_view listener) {
  request_state_.move_to(RequestState::kAwaitingHead);
  request_.reset();
  request_.peer = peer;
  request_.listener = listener;
  client_ = &client;
  offer_ = {};
  drain_ = {};
  request_body_.start(client_, nullptr, client.allowance());
  response_body_.forget_bytes();
  report_.begin(dispatcher_.worker().loop.now());
}

void Exchange::set_route(const Route& route) {
  request_.route = &route;
  policy_ = route.policy.get();
  chain_.prepare(dispatcher_.table(), client_allowance());
}

void Exchange::outlive_table() {
  if (own_route_) return;
  request_.listener = request_.plan.request.listener = arena().copy(request_.listener);
  if (request_.route == nullptr) return;
  own_route_ = std::make_unique<const Route>(*request_.route);
  request_.route = own_route_.get();
}

void Exchange::follow(const Verdict& verdict) {
  const bool is_on_answer = response_state_ == ResponseState::kFiltering;
  switch (verdict.kind) {
    case Verdict::Kind::kPass:
      return is_on_answer ? send_head(chain_.final_head()) : act();
    case Verdict::Kind::kWait:
      return wait_for_plugin();
    case Verdict::Kind::kReadBody:
      return is_on_answer ? collect_response_body() : collect_request_body();
    case Verdict::Kind::kRefuse:
      return on_refusal({verdict.status, verdict.text});
    case Verdict::Kind::kAnswer:
    case Verdict::Kind::kRespond:
    case Verdict::Kind::kStream:
      return send_plugin_answer(verdict);
    case Verdict::Kind::kFail:
      return fail({http::Cause::kPluginError});
    case Verdict::Kind::kTimeOut:
      return fail({http::Cause::kPluginTimeout});
  }
}

void Exchange::wait_for_plugin() {
  (response_state_ == ResponseState::kFiltering ? response_body_ : request_body_).hold();
  // A responder has a share already.
  if (responder_ != nullptr) return;
  if (const auto failure = admission_.take_share(chain_.holder()->settings()->name, true))
    fail(*failure);
}

void Exchange::on_whole_body() {
  if (request_state_ == RequestState::kCollecting) {
    request_state_.move_to(RequestState::kFiltering);
    request_timer_.cancel();
  }
  follow(chain_.on_whole_body());
}

void Exchange::on_interrupted(const Interruption& interruption) {
  if (interruption.plugin != nullptr) chain_.set_holder(*interruption.plugin);
  if (interruption.status == 0 || is_head_sent()) return fail(interruption.failure);
  on_refusal({interruption.status, interruption.failure.detail});
}

void Exchange::close_responder() {
  if (responder_ == nullptr) return;
  report_.note_responder(*responder_);
  response_body_.forget_source();
  std::exchange(responder_, nullptr)->close();
}

void Exchange::fail(const http::Failure& failure) {
  if (request_.route == nullptr) {
    identify(dispatcher_.table().settings(), request_, dispatcher_.worker().random);
    plan_unrouted(request_);
    set_route(dispatcher_.table().unmatched());
  }
  report_.note_failure(failure, phase_name());
  if (failure.cause == http::Cause::kClientGone) return finish();
  if (is_head_sent()) {
    if (request_.is_grpc && response_state_ == ResponseState::kSending) end_grpc_call(failure);
    return finish();
  }
  // The client's stream may be past reading from.
  request_body_.stop();
  const answers::Problem problem = problem_for(failure);
  report_.note_refusal(problem.status);
  describe_refusal(problem, policy().pages(), request_, answer_);
  if (request_.is_grpc) restate_for_reset(failure, arena(), answer_.head.headers);
  send_answer(true);
}

// A status says more to a gRPC client than a reset does.
void Exchange::end_grpc_call(const http::Failure& failure) {
  http::Headers trailers;
  answers::add_grpc_status(problem_for(failure), arena(), trailers);
  restate_for_reset(failure, arena(), trailers);
  report_.note_trailers(trailers);
  client_->send_end(trailers);
}

void Exchange::finish() {
  if (client_ == nullptr) return;
  report_.file(responder_, {request_body_.bytes_received(), response_body_.bytes_sent()});
  if (responder_ != nullptr) std::exchange(responder_, nullptr)->close();
  if (!chain_.is_idle()) chain_.finish();
  request_body_.stop();
  response_body_.stop();
  request_timer_.cancel();
  end_response_early_.unlink();
  admission_.give_back();

  request_state_.move_to(RequestState::kDiscarding);
  request_state_.move_to(RequestState::kIdle);
  response_state_.move_to(ResponseState::kAwaitingHead);
  std::exchange(client_, nullptr)->close();
  dispatcher_.recycle(*this, std::move(own_route_));
}

std::string_view Exchange::phase_name() const {
  if (chain_.is_waiting()) return "plugin";
  if (is_head_sent() && offer_.kind == Kind::kTunnel) return "tunnel";
  if (responder_ != nullptr && !responder_->phase_name().empty()) return responder_->phase_name();
  if (is_head_sent()) return "response_body";
  if (request_state_ == RequestState::kCollecting || request_state_ == RequestState::kMeasuring)
    return "request_body";
  return chain_.holder() != nullptr ? "plugin" : "request_head";
}

}  // namespace waypost::pipeline
