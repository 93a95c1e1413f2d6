#include "waypost/upstream/health/prober.h"

#include <algorithm>

#include "waypost/base/log/log.h"
#include "waypost/http/grpc.h"

namespace waypost::upstream {
namespace {

using CheckType = config::HealthCheck::Type;

// grpc.health.v1 messages after their five bytes of framing: a request about the whole server, and
// the answer SERVING.
constexpr std::string_view kGrpcQuestion("\0\0\0\0\0", 5);
constexpr std::string_view kGrpcServing("\0\0\0\0\2\x08\1", 7);

}  // namespace

Prober::Prober(net::EventLoop& loop, Server& server, Settings settings)
    : loop_(loop),
      server_(server),
      settings_(std::move(settings)),
      endpoint_(server.endpoint()),
      pool_(loop, endpoint_),
      timer_(loop, bind<&Prober::on_timer>(this)),
      client_(loop) {
  timer_.expire_after(Duration::zero());
}

void Prober::on_timer() {
  if (connect_.is_busy()) return conclude("timeout");
  if (handshake_) return conclude(handshake_->is_passing() ? "" : "timeout");
  started_at_ = loop_.now();
  if (settings_.check.type != CheckType::kTcp) return send_request();
  timer_.expire_after(settings_.check.timeout);
  // An HTTP/2 connection counts only once the server has spoken, which is proof enough.
  if (endpoint_->destination.tls && !endpoint_->http2) {
    handshake_.emplace(loop_, endpoint_->destination, bind<&Prober::on_handshake>(this));
    return;
  }
  connect_.start();
}

void Prober::on_connect(const http::Failure* failure) {
  if (failure != nullptr) return on_failure(*failure);
  conclude("");
}

void Prober::on_handshake(std::optional<http::Cause> fault) {
  if (fault) return on_failure({.cause = *fault});
  conclude("");
}

void Prober::send_request() {
  const bool is_grpc = settings_.check.type == CheckType::kGrpc;
  http::Headers headers;
  headers.add(http::FieldId::kUserAgent, "waypost-health");
  if (is_grpc) headers.add(http::FieldId::kContentType, http::grpc::kContentType);
  // Reading to the end spares the server a reset, and its log an error.
  HttpClient::Request request{.target = settings_.check.path,
                              .authority = settings_.host,
                              .headers = headers,
                              .timeout = settings_.check.timeout,
                              .max_reply_body = kGrpcServing.size(),
                              .overflow = HttpClient::Overflow::kTruncate};
  if (is_grpc) {
    request.method = "POST";
    request.target = "/grpc.health.v1.Health/Check";
    request.body = kGrpcQuestion;
    request.accepts_trailers = true;
  }
  // On a new connection each time, since taking one is part of being healthy.
  client_.send(pool_, request, bind<&Prober::on_reply>(this));
}

void Prober::on_reply(HttpClient::Reply& reply) {
  if (reply.cause == http::Cause::kOutOfResources) return end_check();
  if (reply.cause == http::Cause::kTotalTimeout) return conclude("timeout");
  if (!reply.failure.empty()) return conclude(std::string(reply.failure_summary));
  const std::vector<int>& good = settings_.check.statuses;
  if (good.empty() ? reply.status >= 400 : std::ranges::count(good, reply.status) == 0)
    return conclude("status " + std::to_string(reply.status));
  const bool is_serving =
      settings_.check.type != CheckType::kGrpc ||
      (http::grpc::status_in(reply.trailers) == 0U && reply.body == kGrpcServing);
  conclude(is_serving ? "" : "not serving");
}

void Prober::on_failure(const http::Failure& failure) {
  if (failure.cause != http::Cause::kOutOfResources) return conclude(http::summary_of(failure));
  // That says nothing of the server.
  end_check();
}

void Prober::end_check() {
  connect_.cancel();
  handshake_.reset();
  timer_.expire_at(deadline_after(started_at_, settings_.check.interval));
}

void Prober::conclude(std::string fault) {
  end_check();
  last_fault_ = std::move(fault);
  const bool passed = last_fault_.empty();
  contrary_results_ = passed == server_.passes_checks() ? 0 : contrary_results_ + 1;
  if (contrary_results_ < (passed ? settings_.check.rise : settings_.check.fall)) return;

  contrary_results_ = 0;
  server_.set_passes_checks(passed);
  if (passed) {
    log_info(server_.description() + " is up: it passes its health check");
  } else {
    log_warning(server_.description() + " is down: it fails its health check (" + last_fault_ +
                ")");
  }
}

}  // namespace waypost::upstream
