#include "waypost/pipeline/report.h"

#include "waypost/cache/cache.h"
#include "waypost/config/secrets/path_mask.h"
#include "waypost/http/grpc.h"
#include "waypost/pipeline/dispatcher.h"
#include "waypost/pipeline/log_fields.h"
#include "waypost/routing/conditions.h"

namespace waypost::pipeline {

void Report::note_arrival(const config::Settings& settings) {
  const routing::RouterOptions& options = settings.router.options();
  const http::RequestHead& head = request_.head;
  facts_.requested_version = routing::range_in_fields(
      options.version_query.empty() ? "" : head.query(), &head.headers, options, request_.arena);
  if (!settings.log_content->tested.empty())
    facts_.matched_on = tested_values(*settings.log_content, request_);
}

void Report::note_plan() {
  if (request_.plan.route == nullptr) return;
  facts_.counts = dispatcher_.counts_of_route(request_.plan.match.rule);
  if (facts_.counts != nullptr) facts_.counts->prefetch();
}

void Report::join_trace(const config::TracingSettings& tracing) {
  facts_.trace = telemetry::join_trace(request_.head.headers, tracing.sample,
                                       dispatcher_.worker().random, request_.arena);
}

void Report::note_failure(const http::Failure& failure, std::string_view phase) {
  facts_.failure = failure.cause;
  facts_.failed_phase = phase;
  facts_.error_detail =
      failure.diagnosis.empty() ? failure.detail : request_.arena.copy(failure.diagnosis);
}

void Report::note_responder(const Responder& responder) {
  if (!is_wanted()) return;
  telemetry::AccessRecord& record = request_.arena.make_array<telemetry::AccessRecord>(1).front();
  if (facts_.onward != nullptr) record = *facts_.onward;
  responder.describe(record, dispatcher_.worker().loop.update_now());
  record.server = request_.arena.copy(record.server);
  facts_.onward = &record;
}

void Report::note_head(const http::ResponseHead& head, bool is_event_stream) {
  facts_.status = head.status;
  facts_.is_event_stream = is_event_stream;
  note_trailers(head.headers);
}

void Report::note_trailers(const http::Headers& trailers) {
  if (request_.is_grpc && !facts_.grpc_status) facts_.grpc_status = http::grpc::status_in(trailers);
}

bool Report::is_wanted() const {
  const config::RouteSettings* route = request_.route->settings.get();
  return route == nullptr || route->log != config::RouteLog::kNone || facts_.trace.is_sampled();
}

bool Report::is_logged() const {
  const config::RouteSettings* route = request_.route->settings.get();
  if (route == nullptr || route->log == config::RouteLog::kAll) return true;
  // A gRPC call fails with a 200, and an error page may have one too.
  return route->log == config::RouteLog::kErrors &&
         (facts_.failure || status() >= 400 || facts_.refusal >= 400 ||
          !request_.findings.empty() || facts_.grpc_status.value_or(0) != 0);
}

unsigned Report::status() const {
  const bool was_left =
      facts_.status == 0 || (facts_.is_event_stream && facts_.failure == http::Cause::kClientGone);
  return static_cast<unsigned>(was_left ? http::traits_of(http::Cause::kClientGone).status
                                        : facts_.status);
}

unsigned Report::grpc_status() const {
  const bool was_left = facts_.failure == http::Cause::kClientGone;
  return facts_.grpc_status.value_or(was_left ? http::grpc::kCancelled : http::grpc::kUnknown);
}

// A gRPC call fails with a 200, and so may an error page, or an answer that breaks off.
telemetry::Fault Report::fault() const {
  const unsigned worst = std::max(status(), static_cast<unsigned>(facts_.refusal));
  const unsigned call = request_.is_grpc && worst < 400 ? grpc_status() : 0;
  if (worst >= 500 || http::grpc::is_server_error(call) ||
      (facts_.failure && http::traits_of(*facts_.failure).side != http::Side::kClient))
    return telemetry::Fault::kServer;
  return worst >= 400 || call != 0 || facts_.failure ? telemetry::Fault::kClient
                                                     : telemetry::Fault::kNone;
}

// A query may hold a secret, and so may the fragment that a faulty client sends.
std::string_view Report::logged_path() const {
  std::string_view path = request_.target;
  path = take_until(path, '?');
  path = take_until(path, '#');
  const auto& mask = request_.route->policy->path_mask;
  return mask ? mask->apply(path, request_.arena) : path;
}

void Report::file(const Responder* responder, telemetry::RouteStats::Bytes bytes) {
  const Instant now = dispatcher_.worker().loop.update_now();
  count(now - facts_.started_at, bytes);
  const bool goes_to_log = is_logged();
  if (!goes_to_log && !facts_.trace.is_sampled()) return;

  telemetry::AccessRecord record =
      facts_.onward != nullptr ? *facts_.onward : telemetry::AccessRecord();
  if (responder != nullptr) responder->describe(record, now);
  describe_request(record);
  describe_outcome(record);
  record.bytes_in = bytes.in;
  record.bytes_out = bytes.out;
  record.duration = now - facts_.started_at;
  record.ended_at = now;
  if (goes_to_log) dispatcher_.access_log().write(dispatcher_.worker().id, record);
  if (facts_.trace.is_sampled()) dispatcher_.spans().add(facts_.trace, record);
}

void Report::count(Duration duration, telemetry::RouteStats::Bytes bytes) const {
  const WorkerId worker = dispatcher_.worker().id;
  telemetry::RouteStats& stats = *request_.route->stats;
  if (status() < 500 && fault() == telemetry::Fault::kServer) stats.record_hidden_error(worker);
  if (facts_.counts != nullptr && !request_.plan.is_pinned) {
    facts_.counts->record(request_.head.method, status(), duration, bytes);
  } else {
    stats.record(worker, request_.head.method, status(), duration, bytes);
  }
  if (request_.is_grpc) stats.record_grpc(worker, grpc_status());
  if (const auto result = request_.cache.outcome.result)
    request_.cache.cache->stats().record(worker, *result);
  const plugin::Instance* holder = chain_.intervener();
  // A gRPC client is refused with a 200.
  const int outcome = facts_.refusal != 0 ? facts_.refusal : facts_.status;
  if (holder != nullptr && outcome >= 300) holder->stats().record_refusal(worker, outcome);
  if (request_.plan.lifecycle != nullptr || request_.plan.route == nullptr) count_visit();
}

// Of a caller to a route that is being retired, or to a path that no route has.
void Report::count_visit() const {
  const WorkerId worker = dispatcher_.worker().id;
  const plugin::Instance* holder = chain_.intervener();
  const bool is_refused = facts_.refusal >= 400 || (holder != nullptr && status() >= 400);
  const WallTime now = wall_time();
  const telemetry::Visits visit{1, is_refused ? 1U : 0U, now, now};
  if (request_.plan.lifecycle == nullptr) {
    if (facts_.refusal == 404)
      dispatcher_.table().traffic()->record_unmatched(worker, logged_path(), visit);
    return;
  }
  // Whoever has no valid credentials is no user of the API.
  const bool is_stranger =
      chain_.has_failed_inquiry() || (holder != nullptr && request_.consumer.empty() &&
                                      (holder->settings()->traits.identifies || status() == 401));
  if (!is_stranger) request_.route->stats->record_caller(worker, request_.consumer, visit);
}

void Report::describe_request(telemetry::AccessRecord& record) const {
  const http::RequestHead& head = request_.head;
  record.request_id = request_.origin.request_id;
  record.client = request_.origin.client_ip;
  record.scheme = request_.origin.scheme;
  record.listener = request_.listener;
  record.method = head.method_name;
  record.host = head.host;
  record.path = logged_path();
  record.requested_version = facts_.requested_version;
  record.matched_on = facts_.matched_on;
  if (const config::LogContent& content = *request_.route->policy->log_content;
      !content.fields.empty()) {
    const bool is_masked = !request_.target.starts_with(record.path);
    record.fields = own_fields(content, is_masked ? record.path : "", request_);
  }
  record.protocol = http::protocol_name(head.protocol);
  record.user_agent = head.headers.find(http::FieldId::kUserAgent).value_or("");
  record.consumer = request_.consumer;
  record.trace_id = facts_.trace.trace_id;
  if (const auto& route = request_.route->settings) {
    record.route = route->name;
    if (route->rule.version) record.version = route->rule.version->text();
    record.pattern =
        route->masked_pattern.empty() ? route->rule.pattern.text() : route->masked_pattern;
  }
}

void Report::describe_outcome(telemetry::AccessRecord& record) const {
  record.status = status();
  record.fault = fault();
  if (request_.is_grpc) record.grpc_status = grpc_status();
  record.reason = request_.findings.empty() ? facts_.reason : request_.findings;
  if (chain_.intervener() != nullptr || (chain_.holder() != nullptr && facts_.failure)) {
    record.plugin = chain_.holder()->settings()->name;
    if (record.reason.empty() && !facts_.failure && record.status >= 300)
      record.reason = "The plugin answered in place of the route.";
  }
  record.dropped_trailers = facts_.dropped_trailers;
  if (const cache::Outcome& outcome = request_.cache.outcome; outcome.result) {
    record.cache = telemetry::kCacheResultNames[static_cast<size_t>(*outcome.result)];
    record.cache_reason = outcome.reason;
  }
  if (!facts_.failure) return;
  const http::CauseTraits traits = http::traits_of(*facts_.failure);
  record.error = traits.log_name;
  record.ended_by = http::side_name(traits.side);
  record.phase = facts_.failed_phase;
  record.error_detail = facts_.error_detail;
}

}  // namespace waypost::pipeline
