#include "waypost/actions/proxy/destination.h"

#include <algorithm>

#include "waypost/actions/proxy/location.h"
#include "waypost/base/hash.h"
#include "waypost/http/hops.h"
#include "waypost/http/syntax.h"
#include "waypost/pipeline/route_table.h"

namespace waypost::actions {
namespace {

// In a loop, each round would double the copies.
constexpr size_t kMostMirroredHops = 4;

std::optional<std::string_view> host_for(const Proxy& proxy,
                                         const config::UpstreamSettings& upstream,
                                         pipeline::Request& request) {
  if (!proxy.host) return upstream.host;
  const std::optional<std::string_view> host =
      proxy.host->expand(request.variables(), routing::Escaping::kHeader, request.arena);
  if (!host || !http::host_of_authority(*host)) return std::nullopt;
  return host->empty() ? upstream.host : host;
}

}  // namespace

std::optional<Destination> destination_of(pipeline::Request& request, Random& random) {
  const auto& proxy = pipeline::action_of<Proxy>(request);
  const size_t branch = proxy.split ? pipeline::branch_of(request, random) : 0;
  const auto& usual = (*request.route->clusters)[branch];
  const auto& cluster = request.chosen_upstream ? request.chosen_upstream : usual;
  const config::UpstreamSettings& upstream = cluster->settings();
  const std::optional<std::string_view> host = host_for(proxy, upstream, request);
  if (!host) return std::nullopt;

  const Terms& terms = proxy.split ? proxy.split->branches[branch].terms : proxy.terms;
  // Where the route overrides neither, an upstream that a script has chosen keeps its own.
  const bool is_other = cluster != usual;
  const config::Timeouts& timeouts =
      is_other && terms.timeouts == usual->settings().timeouts ? upstream.timeouts : terms.timeouts;
  const config::Retry& retry =
      is_other && terms.retry == usual->settings().retry ? upstream.retry : terms.retry;
  return Destination{cluster, {timeouts, retry, *host}};
}

std::optional<uint64_t> hash_of(const routing::Template& key, pipeline::Request& request) {
  if (key.is_constant() && key.constant_text().empty()) return std::nullopt;
  const std::string_view text =
      key.expand(request.variables(), routing::Escaping::kText, request.arena).value_or("");
  // With its variables empty, a key's fixed text would send all such requests one way.
  if (text.size() == key.constant_text().size() && !key.is_constant()) return std::nullopt;
  return stable_hash(text);
}

void start_mirrors(const pipeline::Responder::Context& context,
                   std::vector<upstream::Mirror*>& started) {
  constexpr uint64_t kPartsOfAPercent = 1'000'000;
  pipeline::Request& request = context.request;
  const http::RequestHead& head = request.head;
  const std::vector<Mirror>& all = pipeline::action_of<Proxy>(request).mirrors;
  if (all.empty() || head.upgrades || http::count_gateway_hops(head.headers) > kMostMirroredHops)
    return;
  const auto clusters = std::span(*request.route->clusters).last(all.size());
  // Nothing may throw between a mirror's start and its being listed.
  started.reserve(all.size());
  for (size_t i = 0; i < all.size(); ++i) {
    const uint64_t draw = context.worker.random.below(100 * kPartsOfAPercent);
    if (static_cast<double>(draw) >= all[i].percent * kPartsOfAPercent) continue;
    const std::optional<uint64_t> hash = hash_of(clusters[i]->settings().hash_on, request);
    if (upstream::Mirror* mirror = context.mirrors.start(clusters[i], head, hash))
      started.push_back(mirror);
  }
}

// It keeps the fields without which the status would be of no use to the client.
std::optional<answers::Problem> interception_of(const http::ResponseHead& head, const Proxy& proxy,
                                                Arena& arena) {
  if (std::ranges::count(proxy.intercept_errors, head.status) == 0) return std::nullopt;
  const auto kept = [&](std::string_view name) {
    return http::joined_list(head.headers, name, arena);
  };
  return answers::Problem{.status = head.status,
                          .detail = "The upstream answered with an error.",
                          .retry_after = kept("Retry-After"),
                          .challenge = kept("WWW-Authenticate"),
                          .allow = kept("Allow"),
                          .content_range = head.status == 416 ? kept("Content-Range") : ""};
}

void map_for_client(const Proxy& proxy, const SentRequest& request, const upstream::Member& member,
                    http::Headers& response, Arena& arena) {
  if (!proxy.rewrite_location || !has_mappable_fields(response)) return;
  const http::RequestHead& head = request.head;
  const auto sent = [&head](http::FieldId id) {
    std::string_view values = head.headers.find(id).value_or("");
    return trim(take_until(values, ','));
  };
  const UrlMapping mapping{
      .client = {.scheme = request.scheme,
                 .authorities = {sent(http::FieldId::kHost), sent(http::FieldId::kXForwardedHost)},
                 .prefix = request.removed_prefix,
                 .whole_prefix = sent(http::FieldId::kXForwardedPrefix)},
      .upstream = {.scheme = member.scheme(),
                   .authorities = {head.authority, member.authority, member.server->label()},
                   .port = member.server->endpoint()->destination.address.port(),
                   .prefix = proxy.replace_prefix,
                   .path = head.path()}};
  map_fields(response, mapping, arena);
}

void describe_call(const upstream::Call& call, telemetry::AccessRecord& record, Instant now) {
  if (!call.is_open()) return;
  record.upstream = call.cluster().settings().name;
  if (call.member() != nullptr) record.server = call.member()->server->label();
  record.upstream_duration = now - call.started_at();
  record.attempts = call.attempts();
}

}  // namespace waypost::actions
