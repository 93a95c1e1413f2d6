// An Exchange's answer: from whatever makes it, through the response hooks, to the client.

#include "waypost/answers/respond.h"
#include "waypost/base/text.h"
#include "waypost/http/grpc.h"
#include "waypost/http/status.h"
#include "waypost/pipeline/chain/stream_responder.h"
#include "waypost/pipeline/dispatcher.h"
#include "waypost/pipeline/exchange.h"
#include "waypost/pipeline/plan/outcome.h"
#include "waypost/pipeline/plan/version_fields.h"

namespace waypost::pipeline {
namespace {

bool is_event_stream(const http::ResponseHead& head) {
  return !head.content_length &&
         starts_with_ignoring_case(head.headers.find(http::FieldId::kContentType).value_or(""),
                                   "text/event-stream");
}

}  // namespace

void Exchange::on_refusal(const answers::Problem& problem) {
  report_.note_refusal(problem.status, problem.status >= 300 ? arena().copy(problem.detail) : "");
  answers::Problem whole = problem;
  whole.errors = std::exchange(request_.objections, {});
  if (request_.plan.is_pinned) whole.available = request_.plan.refusal.available;
  describe_refusal(whole, policy().pages(), request_, answer_);
  send_answer(offer_.is_urgent);
}

void Exchange::send_plugin_answer(const Verdict& verdict) {
  answer_.clear();
  answer_.head.status = verdict.status;
  answer_.body = verdict.text;
  if (verdict.respond != nullptr &&
      !answers::respond(*verdict.respond, request_.variables(), arena(), answer_))
    return on_refusal(kUnsafeValue);
  // A gRPC client can read no other kind of refusal.
  if (request_.is_grpc && verdict.status != 200) {
    chain_.drop_content_fields();
    return on_refusal({verdict.status, http::reason_phrase(verdict.status)});
  }
  if (verdict.kind != Verdict::Kind::kStream) return send_answer(offer_.is_urgent);
  close_responder();
  auto& stream = responders_.get<StreamResponder>();
  stream.prepare(*chain_.holder(), verdict.status, chain_.take_stream());
  delegate(stream, false);
}

void Exchange::send_answer(bool is_urgent) {
  discard_request_body();
  close_responder();
  answer_.frame(request_.head.method);
  response_body_.start(nullptr, client_, client_allowance());
  response_body_.set_whole(answer_.body);
  response_body_.watch_sink(policy().idle_timeout);
  if (is_urgent) response_body_.hurry();
  filter_response(answer_.head, is_urgent);
}

void Exchange::on_response(http::ResponseHead& head) {
  if (!head.is_interim()) return filter_response(head, false);
  client_->send_head(head);
  response_body_.check_sink();
}

void Exchange::filter_response(http::ResponseHead& head, bool is_urgent) {
  response_state_.move_to(ResponseState::kFiltering);
  if (request_.cache.cache != nullptr || !dispatcher_.table().caches().empty()) inform_caches(head);
  add_version_fields(request_.plan, policy().routing, arena(), head.headers);
  if (policy().responds_with_id)
    head.headers.set(http::FieldId::kXRequestId, request_.origin.request_id);
  chain_.add_response_fields(head.headers);
  offer_ = {.status = head.status, .has_body = head.has_body, .is_urgent = is_urgent};
  if (head.upgrades) offer_.kind = Kind::kTunnel;
  if (is_event_stream(head)) offer_.kind = Kind::kEventStream;
  if (chain_.is_idle()) return send_head(head);
  follow(chain_.on_response(head, !is_urgent, responder_ != nullptr && responder_->is_proxy()));
}

// A write is often on another route than the reads that it outdates, so every cache of the live
// table hears of it.
void Exchange::inform_caches(http::ResponseHead& head) {
  const bool is_proxied = responder_ != nullptr && responder_->is_proxy();
  if (is_proxied && request_.cache.outcome.result)
    cache::add_cache_status(request_.cache.outcome, head.headers, arena());
  const Plan& plan = request_.plan;
  if (http::is_safe(request_.head.method) || head.status >= 400 || request_.is_grpc) return;
  if (!is_proxied && (plan.route == nullptr || !plan.route->action->handler())) return;
  for (const auto& each : dispatcher_.table().caches()) {
    cache::invalidate(*each, request_.head.host, plan.request.path.forward(), plan.request.query,
                      head.headers, arena());
  }
}

void Exchange::collect_response_body() {
  const std::optional<uint64_t> length = chain_.final_head().content_length;
  const uint64_t limit = policy().inspected_body;
  if (!response_body_.is_whole() && length.value_or(0) > limit)
    return fail({http::Cause::kResponseTooLarge});
  response_body_.collect({limit, http::Cause::kResponseTooLarge, policy().idle_timeout}, length);
}

void Exchange::send_head(http::ResponseHead& head) {
  // A 205 is framed as if it could have content, and may have none (RFC 9110, section 15.3.6).
  const bool is_emptied = head.status == 205;
  if (is_emptied) {
    head.content_length = 0;
    // Ending the call could cut off an upload, so then the answer is read to its end. But a
    // server's own 205 says that it is done, and may state no length, so that no end would come.
    const bool is_upload_over = request_state_ == RequestState::kDiscarding ||
                                !request_.head.has_body ||
                                (offer_.status == 205 && request_state_ == RequestState::kRelayed);
    if (is_upload_over) head.has_body = false;
  }
  response_state_.move_to(ResponseState::kSending);
  report_.note_head(head, offer_.kind == Kind::kEventStream);
  client_->send_head(head);

  if (head.upgrades) {
    request_state_.move_to(RequestState::kRelaying);
    request_body_.open_tunnel();
    return response_body_.open_tunnel();
  }
  const bool has_lost_body = !head.has_body && (offer_.has_body || response_body_.is_whole());
  // An upstream's connection can be kept if its body ends within this pass. A longer one is not
  // worth the wait.
  if (has_lost_body) dispatcher_.worker().loop.at_end_of_pass(end_response_early_);
  response_body_.open(has_lost_body || is_emptied ? nullptr : client_, head.has_body);
}

void Exchange::end_response_early() { response_body_.end(http::no_trailers()); }

void Exchange::on_response_data(std::string_view data) {
  if (request_.is_grpc && ends_between_messages(data)) return;
  response_body_.write(data);
}

void Exchange::on_response_end(const http::Headers& trailers) {
  if (response_body_.is_direct() || responder_awaits_request()) return response_body_.end(trailers);
  // Plugins may take a while yet, and an upstream's connection need not wait for them.
  const http::Headers kept = http::copy_of(trailers, arena());
  discard_request_body();
  close_responder();
  response_body_.watch_sink(policy().idle_timeout);
  response_body_.end(kept);
}

bool Exchange::responder_awaits_request() const {
  if (offer_.kind == Kind::kTunnel && !is_head_sent()) return true;
  return request_state_ == RequestState::kRelaying &&
         (offer_.kind == Kind::kTunnel ||
          (responder_->needs_whole_request() && !response_body_.is_discarding()));
}

void Exchange::on_response_body_passed(const http::Headers& trailers) {
  report_.note_trailers(trailers);
  if (!trailers.empty() && !client_->carries_trailers() && !response_body_.is_discarding()) {
    report_.note_dropped_trailers("response");
    // Left unended, the answer is cut short, and so a call that failed cannot pass for a success.
    if (const unsigned status = http::grpc::status_in(trailers).value_or(0); status != 0) {
      const std::string_view diagnosis =
          arena().join({"The trailers had grpc-status ", Digits(status).view(), "."});
      return fail({.cause = http::Cause::kGrpcStatusLost, .diagnosis = diagnosis});
    }
  }
  client_->send_end(trailers);
  response_state_.move_to(ResponseState::kSent);
  if (!responder_awaits_request()) finish();
}

}  // namespace waypost::pipeline
