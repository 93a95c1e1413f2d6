#pragma once

#include <string_view>

#include "waypost/base/result.h"
#include "waypost/config/settings.h"
#include "waypost/config/source/source.h"
#include "waypost/net/address.h"

// The path of a Unix socket is relative to `source`.
namespace waypost::config {

Result<net::SocketAddress> parse_listen_address(std::string_view text, const Source& source);

// "http://host:port/" or "https://host".
Result<UpstreamServer> parse_server_url(std::string_view text);
// "host:port", "http://host:port/", "https://host", ":3000" or "unix:PATH".
Result<UpstreamServer> parse_server(std::string_view text, const Source& source);

// Whether the two could not both be bound.
bool overlap(const net::SocketAddress& a, const net::SocketAddress& b);

}  // namespace waypost::config
