#include "waypost/actions/proxy/buffering_responder.h"

#include "waypost/base/memory.h"

namespace waypost::actions {

BufferingResponder::BufferingResponder(const Context& context)
    : ProxyResponder(context),
      spool_(context.worker.loop),
      timer_(context.worker.loop, bind<&BufferingResponder::on_timeout>(this)) {}

void BufferingResponder::start(pipeline::ResponseSink& sink) {
  reader_ = &sink;
  phase_.move_to(Phase::kReading);
  failure_.reset();
  holds_response_end_ = false;
  http::RequestHead& head = context().request.head;
  const bool may_need_file = head.content_length.value_or(UINT64_MAX) > Spool::kMostInMemory;
  if (const auto failure = context().admission.take_share("buffer_request", may_need_file))
    return sink.on_responder_failed(*failure);

  patience_ = pipeline::action_of<Proxy>(context().request).terms.timeouts.idle;
  timer_.expire_after(patience_);
  if (!head.headers.has(http::FieldId::kExpect)) return;
  head.headers.remove(http::FieldId::kExpect);
  http::ResponseHead go_ahead;
  go_ahead.status = 100;
  sink.on_response(go_ahead);
}

void BufferingResponder::send_data(std::string_view data) {
  if (failure_) return;
  timer_.expire_after(patience_);
  failure_ = spool_.append(data, reader_->client_allowance());
  if (failure_) context().worker.loop.at_end_of_pass(advance_task_);
}

void BufferingResponder::send_end(const http::Headers& /*trailers*/) {
  phase_.move_to(Phase::kRead);
  timer_.cancel();
  context().worker.loop.at_end_of_pass(advance_task_);
}

void BufferingResponder::on_timeout() {
  if (reader_->is_holding_up()) return timer_.expire_after(patience_);
  reader_->on_responder_failed({http::Cause::kRequestTimeout});
}

void BufferingResponder::advance() {
  if (failure_) return reader_->on_responder_failed(*failure_);
  if (phase_ == Phase::kRead) call_upstream();
  if (phase_ == Phase::kSending) send_body();
}

void BufferingResponder::call_upstream() {
  phase_.move_to(Phase::kSending);
  http::RequestHead& head = context().request.head;
  head.content_length = spool_.size();
  head.has_body = spool_.size() > 0;
  head.may_have_trailers = head.announces_trailers = false;
  head.headers.remove("Trailer");
  ProxyResponder::start(*reader_);
}

void BufferingResponder::send_body() {
  for (int slices = 0; !spool_.is_read(); ++slices) {
    if (ProxyResponder::is_congested()) return;
    if (slices == http::kSlicesPerPass) return context().worker.loop.in_next_pass(advance_task_);
    const std::string_view slice = spool_.read(piece_size(reader_->client_allowance()));
    if (slice.empty()) return reader_->on_responder_failed({http::Cause::kFileError});
    ProxyResponder::send_data(slice);
  }
  phase_.move_to(Phase::kSent);
  spool_.clear();
  ProxyResponder::send_end(http::no_trailers());
  if (holds_response_end_) reader_->on_response_end(http::no_trailers());
}

// The sink has passed on all of the request, so it would close a connection that a login needs.
void BufferingResponder::on_response_end(const http::Headers& trailers) {
  holds_response_end_ = phase_ == Phase::kSending && needs_whole_request();
  if (!holds_response_end_) reader_->on_response_end(trailers);
}

void BufferingResponder::on_call_writable() {
  if (phase_ == Phase::kSending) send_body();
}

void BufferingResponder::close() {
  phase_.move_to(Phase::kClosed);
  timer_.cancel();
  advance_task_.unlink();
  spool_.clear();
  ProxyResponder::close();
}

std::string_view BufferingResponder::phase_name() const {
  return phase_ == Phase::kReading ? "request_body" : ProxyResponder::phase_name();
}

}  // namespace waypost::actions
