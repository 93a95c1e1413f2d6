#pragma once

#include <memory>

#include "waypost/config/keys.h"
#include "waypost/config/settings.h"

namespace waypost::config {

const Keys<UpstreamSettings>& upstream_keys();

// One [upstream.NAME].
std::shared_ptr<const UpstreamSettings> read_upstream(const Value& definition);

// An upstream of one server, with every default, for the gateway's own use. `address` was taken
// from `where`. Null after an error.
std::shared_ptr<const UpstreamSettings> read_lone_server(std::string name, const Value& where,
                                                         std::string_view address,
                                                         const Value& tls);

// The timeouts that a route can override.
const Keys<Timeouts>& request_timeout_keys();
// Those of `retry` that a route can override.
const Keys<Retry>& request_retry_keys();

// A template whose result is hashed, as for `hash_on`.
routing::Template read_hash_key(const Value& value);

}  // namespace waypost::config
