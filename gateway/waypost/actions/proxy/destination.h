#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "waypost/actions/proxy/proxy.h"
#include "waypost/pipeline/responder.h"
#include "waypost/upstream/call.h"

// What all responders do that call a route's upstream.
namespace waypost::actions {

// Where one request goes. What it refers to lasts as long as the route's action and the cluster.
struct Destination {
  const std::shared_ptr<upstream::Cluster>& cluster;
  upstream::CallTerms terms;
};

// Nothing if the route's `host` gives something that is no host.
std::optional<Destination> destination_of(pipeline::Request& request, Random& random);

// For `hash_on` and `split_on`. Nothing where the key is empty.
std::optional<uint64_t> hash_of(const routing::Template& key, pipeline::Request& request);

// Adds those that are to get this request to `started`.
void start_mirrors(const pipeline::Responder::Context& context,
                   std::vector<upstream::Mirror*>& started);

// For `intercept_errors`: what takes the place of this answer, if anything does.
std::optional<answers::Problem> interception_of(const http::ResponseHead& head, const Proxy& proxy,
                                                Arena& arena);

// A request as it went to the upstream, and what the client's own differed in.
struct SentRequest {
  const http::RequestHead& head;
  std::string_view scheme;
  std::string_view removed_prefix;
};

// For `rewrite_location`.
void map_for_client(const Proxy& proxy, const SentRequest& request, const upstream::Member& member,
                    http::Headers& response, Arena& arena);

void describe_call(const upstream::Call& call, telemetry::AccessRecord& record, Instant now);

}  // namespace waypost::actions
