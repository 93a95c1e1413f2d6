#pragma once

#include "waypost/actions/proxy/destination.h"
#include "waypost/cache/rules/key.h"
#include "waypost/cache/rules/stored_head.h"

// What a cache is told of a request and of its upstream.
namespace waypost::actions {

// For a request whose route has a cache. If it is true, the request's outcome says why.
bool bypasses_cache(pipeline::Request& request);

cache::Key cache_key_of(pipeline::Request& request, const Destination& destination);
cache::Requester requester_of(const pipeline::Request& request);

cache::Source source_of(const config::UpstreamSettings& upstream, const upstream::Member& member);
// An answer goes with the server that gave it, and outlasts any other change to its upstream.
bool is_listed(const cache::Source& source, const config::UpstreamSettings& upstream);

}  // namespace waypost::actions
