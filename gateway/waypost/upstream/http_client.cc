#include "waypost/upstream/http_client.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "waypost/base/assert.h"
#include "waypost/base/reentry.h"
#include "waypost/http/request_rules.h"

namespace waypost::upstream {

HttpClient::HttpClient(net::EventLoop& loop) : timer_(loop, bind<&HttpClient::on_timeout>(this)) {}

void HttpClient::send(WorkerContext& worker, std::shared_ptr<Cluster> cluster,
                      const Request& request, Handler on_reply, const Affinity& affinity) {
  prepare(request);
  on_reply_ = on_reply;
  cluster_ = std::move(cluster);
  CallHandler& handler = *this;
  Call& call = call_.emplace(worker, handler);
  call.start(*cluster_, CallTerms::of(cluster_->settings()), request_, std::nullopt,
             request.timeout, affinity.shared_with(logins_));
  if (!request_.has_body) call.send_end(http::no_trailers());
  if (!call.is_congested()) on_call_writable();
}

void HttpClient::send(Pool& pool, const Request& request, Handler on_reply) {
  prepare(request);
  on_reply_ = on_reply;
  timer_.expire_after(request.timeout);
  stream_ = &pool.open_stream(*this, Reuse::kNever, Duration::zero());
  stream_->send_head(request_);
  if (request_.has_body) stream_->send_data(std::exchange(unsent_body_, {}));
  stream_->send_end(http::no_trailers());
}

void HttpClient::prepare(const Request& request) {
  WAYPOST_ASSERT(!is_busy());
  arena_.reset();
  http::clear(request_);
  request_.method_name = arena_.copy(request.method);
  request_.method = http::method_from_name(request.method);
  request_.target = arena_.copy(request.target);
  request_.authority = arena_.copy(request.authority);
  request_.accepts_trailers = request.accepts_trailers;
  copy_fields(request.headers, request_.headers);
  if (!request_.target.starts_with('/') || !http::has_valid_request_line(request_) ||
      !http::has_valid_fields(request_))
    throw std::invalid_argument("a fetch is not valid HTTP");

  unsent_body_ = arena_.copy(request.body);
  request_.has_body = !request.body.empty();
  if (request_.has_body) request_.content_length = request.body.size();
  max_reply_body_ = request.max_reply_body;
  overflow_ = request.overflow;
  reply_ = Reply();
  reply_body_.clear();
}

void HttpClient::copy_fields(std::span<const http::Field> from, http::Headers& to) {
  for (const http::Field& field : from) {
    if (field.id != http::FieldId::kExpect)
      to.add({arena_.copy(field.name), arena_.copy(field.value), field.id});
  }
}

// The body waits for a connection, so that a refusal loses none of it.
void HttpClient::on_call_writable() {
  if (unsent_body_.empty() || !call_) return;
  call_->send_data(std::exchange(unsent_body_, {}));
  call_->send_end(http::no_trailers());
}

void HttpClient::on_response(http::ResponseHead& head) {
  if (head.is_interim()) return;
  reply_.status = head.status;
  copy_fields(head.headers, reply_.headers);
}

void HttpClient::on_response_data(std::string_view data) {
  constexpr std::string_view kTooLarge = "response_too_large";
  const size_t room = max_reply_body_ - reply_body_.size();
  if (data.size() > room && overflow_ == Overflow::kFail)
    return deliver({.failure = kTooLarge, .failure_summary = kTooLarge, .status = 502});
  reply_body_ += data.substr(0, room);
}

void HttpClient::on_response_end(const http::Headers& trailers) {
  reply_.body = reply_body_;
  copy_fields(trailers, reply_.trailers);
  deliver(std::move(reply_));
}

void HttpClient::on_call_failed(const http::Failure& failure) {
  const http::CauseTraits traits = http::traits_of(failure.cause);
  const std::string summary = http::summary_of(failure);
  deliver({.failure = traits.log_name,
           .failure_summary = summary,
           .cause = failure.cause,
           .status = std::max(traits.status, 502)});
}

void HttpClient::deliver(Reply reply) {
  const Handler on_reply = *on_reply_;
  cancel();
  notify(on_reply)(reply);
}

void HttpClient::cancel() {
  if (call_ && call_->is_open()) call_->close();
  if (stream_ != nullptr) std::exchange(stream_, nullptr)->close();
  timer_.cancel();
  logins_.reset();
  on_reply_.reset();
}

}  // namespace waypost::upstream
