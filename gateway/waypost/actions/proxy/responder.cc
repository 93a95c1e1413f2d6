#include "waypost/actions/proxy/responder.h"

#include <algorithm>
#include <utility>

#include "waypost/actions/proxy/buffering_responder.h"

#include "waypost/actions/proxy/split.h"
#include "waypost/actions/url_template.h"

#include "waypost/base/text.h"
#include "waypost/http/grpc.h"

#include "waypost/actions/proxy/cached/request_key.h"
#include "waypost/actions/proxy/cached/responder.h"
#include "waypost/actions/proxy/destination.h"
#include "waypost/pipeline/plan/versions.h"
#include "waypost/pipeline/route_table.h"
#include "waypost/routing/query.h"

namespace waypost::actions {
namespace {

// A path that a client may not send must not reach a backend by way of a rewrite either.
bool is_forbidden_path(std::string_view text, Arena& arena) {
  if (text.find_first_of("%;") == std::string_view::npos) return false;
  const auto path = routing::RequestPath::parse(text, arena);
  return path.error() != routing::PathError::kNone ||
         (path.has_loose_reading() && path.loose_reading(arena).had_parent_step());
}

// From what templates see too, since a `rewrite` may bring the query.
void withhold_query_fields(pipeline::Request& request) {
  std::string_view& query = request.plan.request.query;
  const size_t size = query.size();
  for (const auto& plugin : request.plan.route->plugins) {
    for (const std::string& name : plugin->traits.withheld_query_fields)
      query = routing::without_query_field(query, name, request.arena);
  }
  if (query.size() == size) return;
  const std::string_view path = request.target.substr(0, request.target.find('?'));
  request.target = query.empty() ? path : request.arena.join({path, "?", query});
}

// The path and query that the upstream gets; or nothing, for a 400.
std::optional<std::string_view> forward_target(const Proxy& proxy, pipeline::Request& request) {
  Arena& arena = request.arena;
  const std::string_view target = request.target;
  const size_t path_size = std::min(target.find('?'), target.size());
  // With its question mark, which an empty query keeps too.
  const std::string_view query = proxy.keep_query ? target.substr(path_size) : "";
  std::string_view path = request.plan.request.path.forward();

  if (!request.onward_path.empty()) {
    path = request.onward_path;
  } else if (proxy.rewrite) {
    const std::optional<std::string_view> rewritten =
        expand_url(*proxy.rewrite, request.variables(), arena);
    if (!rewritten || !rewritten->starts_with('/')) return std::nullopt;
    path = *rewritten;
    const size_t mark = path.find('?');
    if (is_forbidden_path(path.substr(0, mark), arena)) return std::nullopt;
    if (mark != std::string_view::npos) {
      const bool lacks_query = query.size() > 1 && !proxy.rewrite->brings_query();
      return lacks_query ? arena.join({path, "&", query.substr(1)}) : path;
    }
  } else if (!proxy.replace_prefix.empty()) {
    path = routing::replace_prefix(proxy.replace_prefix, request.plan.match.rest, arena);
  } else if (path == target.substr(0, path_size)) {
    return proxy.keep_query ? target : path;
  }
  return query.empty() ? path : arena.join({path, query});
}

}  // namespace

pipeline::Outcome Proxy::settle(pipeline::Request& request, answers::Answer& /*answer*/) const {
  if (request.plan.route->lineage) pipeline::tell_newest_version(request);
  if (request.plan.route->withholds_query_fields) withhold_query_fields(request);
  const std::optional<std::string_view> target = forward_target(*this, request);
  if (!target) return pipeline::kUnsafeValue;
  request.head.target = *target;
  if (request.cache.cache != nullptr && !bypasses_cache(request))
    return pipeline::Delegated{.responder = pipeline::responder_of<CachingResponder>};
  // A gRPC stream may not end until it has been answered.
  const bool buffers = buffer_request && request.head.has_body && !request.is_grpc;
  return pipeline::Delegated{.responder = buffers ? pipeline::responder_of<BufferingResponder>
                                                  : pipeline::responder_of<ProxyResponder>,
                             .takes_body = true};
}

size_t Proxy::choose_branch(pipeline::Request& request, Random& random) const {
  if (!split) return 0;
  return actions::choose_branch(*split, hash_of(split->on, request), request.affinity(), random);
}

void ProxyResponder::start(pipeline::ResponseSink& sink) {
  sink_ = &sink;
  settings_ = &pipeline::action_of<Proxy>(request_);
  removed_prefix_ = request_.plan.removed_prefix();
  const std::optional<Destination> destination = destination_of(request_, context_.worker.random);
  if (!destination) return sink.on_refusal(pipeline::kUnsafeValue);
  upstream::Cluster& cluster = *destination->cluster;
  if (const auto failure =
          context_.admission.take_share(cluster.settings().name, !cluster.settings().http2))
    return sink.on_responder_failed(*failure);

  start_mirrors(context_, mirrors_);
  call_.start(cluster, destination->terms, request_.head,
              hash_of(cluster.settings().hash_on, request_),
              request_.is_grpc ? http::grpc::timeout_in(request_.head.headers) : kForever,
              request_.affinity());
}

void ProxyResponder::send_data(std::string_view data) {
  for (upstream::Mirror* mirror : mirrors_) mirror->send_data(data);
  call_.send_data(data);
}

void ProxyResponder::send_end(const http::Headers& trailers) {
  while (!mirrors_.empty()) {
    upstream::Mirror* mirror = mirrors_.back();
    mirrors_.pop_back();
    mirror->send_end(trailers);
  }
  call_.send_end(trailers);
}

void ProxyResponder::close() {
  for (upstream::Mirror* mirror : mirrors_) mirror->abandon();
  mirrors_.clear();
  if (call_.is_open()) call_.close();
}

void ProxyResponder::on_response(http::ResponseHead& head) {
  if (const auto problem = interception_of(head, *settings_, request_.arena))
    return sink_->on_refusal(*problem);
  if (!head.is_interim()) {
    map_for_client(*settings_, {request_.head, request_.origin.scheme, removed_prefix_},
                   *call_.member(), head.headers, request_.arena);
  }
  sink_->on_response(head);
}

void ProxyResponder::describe(telemetry::AccessRecord& record, Instant now) const {
  describe_call(call_, record, now);
}

}  // namespace waypost::actions
