#pragma once

#include <string_view>

#include "waypost/base/arena.h"
#include "waypost/base/random.h"
#include "waypost/config/settings.h"
#include "waypost/http/message.h"
#include "waypost/net/address.h"

// Who a request is from, and what the next hop is told of that.
namespace waypost::pipeline {

// Its views are of the request and its arena.
struct Origin {
  // The other end of the connection.
  std::string_view peer_ip;
  // The peer, or the client that trusted proxies speak for.
  std::string_view client_ip;
  std::string_view scheme;
  std::string_view request_id;
  // The same as client_ip.
  net::IpAddress client;
  // What the client asked a trusted proxy for, where Forwarded says so.
  std::string_view authority;
};

// Unless the peer is trusted, this removes what the request claims about its own origin.
Origin identify_origin(http::RequestHead& request, const net::IpAddress& peer,
                       const config::ServerSettings& server, Random& random, Arena& arena,
                       std::string_view scheme = "http");

// For trailers, which a backend may merge into the head.
http::Headers without_origin_claims(http::Headers fields);

// Sets Via, X-Forwarded-For, -Proto, -Host and -Prefix, and X-Request-Id.
void add_forwarding_fields(http::RequestHead& request, const Origin& origin,
                           std::string_view removed_prefix, Arena& arena);

// Whether the request has passed through so many Waypost gateways that it must be going round.
bool is_looping(const http::Headers& headers);

}  // namespace waypost::pipeline
