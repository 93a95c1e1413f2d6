#include "waypost/config/sections/addresses.h"

#include <optional>
#include <string>

#include "waypost/base/text.h"
#include "waypost/http/syntax.h"
#include "waypost/net/url.h"

namespace waypost::config {
namespace {

constexpr std::string_view kUnixPrefix = "unix:";
constexpr std::string_view kSchemeEnd = "://";
constexpr size_t kLongestHostName = 253;
constexpr size_t kLongestLabel = 63;

bool is_host_name(std::string_view host) {
  static constexpr ByteSet kLabelBytes([](char c) { return is_alnum(c) || is_one_of(c, "-_"); });
  static constexpr ByteSet kDigits(is_digit);
  if (host.size() > kLongestHostName) return false;
  std::string_view label;
  while (!host.empty()) {
    label = take_until(host, '.');
    if (label.empty() || label.size() > kLongestLabel || !kLabelBytes.contains_all(label)) {
      return false;
    }
  }
  // What ends in a number is a mistyped IP address.
  return !kDigits.contains_all(label);
}

UpstreamServer server_at(const net::SocketAddress& address) {
  return {address, address.to_string()};
}

Result<UpstreamServer> parse_host_and_port(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']')) {
    return Error{R"(expected a host and port, such as "127.0.0.1:3000" or "users.internal:80")"};
  }
  const std::optional<uint64_t> port = parse_decimal(text.substr(colon + 1));
  if (!port || *port == 0 || *port > UINT16_MAX) {
    return Error{"the port must be a number from 1 to 65535"};
  }
  const std::string host = colon == 0 ? "127.0.0.1" : lowercase(text.substr(0, colon));
  const std::string tidy = host + ":" + std::to_string(*port);
  if (const Result<net::SocketAddress> address = net::SocketAddress::parse(tidy)) {
    // The name is kept, since it stands for ::1 as well.
    return host == "localhost" ? UpstreamServer{*address, tidy} : server_at(*address);
  }
  if (host.find(':') != std::string::npos && !host.starts_with('[')) {
    return Error{R"(an IPv6 address goes in brackets, as in "[::1]:3000")"};
  }
  if (!is_host_name(host)) return Error{"expected a host name or an IP address before the port"};
  return UpstreamServer{HostAndPort{host, static_cast<uint16_t>(*port)}, tidy};
}

}  // namespace

Result<net::SocketAddress> parse_listen_address(std::string_view text, const Source& source) {
  if (text.starts_with(kUnixPrefix) && text != kUnixPrefix) {
    if (text.find('\0') != std::string_view::npos) {
      return Error{"a path cannot hold a NUL character"};
    }
    std::string_view path = text.substr(kUnixPrefix.size());
    // As in unix:///run/a.sock.
    if (path.starts_with("///")) path.remove_prefix(2);
    return net::SocketAddress::parse(std::string(kUnixPrefix) + source.resolve(path).string());
  }
  if (text.find(kSchemeEnd) != std::string_view::npos) {
    return Error{R"(expected an address with no scheme, such as "127.0.0.1:8080" or ":8080")"};
  }
  return net::SocketAddress::parse(text);
}

Result<UpstreamServer> parse_server_url(std::string_view text) {
  if (!http::is_http_url(text))
    return Error{R"(expected "host:port", "http://host:port" or "https://host:port")"};
  const Result<net::Url> url = net::Url::parse_callable(text);
  if (!url) return url.error();
  if (url->target() != "/") {
    return Error{R"(a server cannot have a path; set "rewrite" or "replace_prefix" on the route)",
                 url->origin().size()};
  }
  Result<UpstreamServer> server =
      parse_host_and_port(std::string(url->host()) + ':' + std::to_string(url->http_port()));
  if (server) server->uses_tls = url->is_https();
  return server;
}

Result<UpstreamServer> parse_server(std::string_view text, const Source& source) {
  if (text.starts_with(kUnixPrefix)) {
    const Result<net::SocketAddress> address = parse_listen_address(text, source);
    if (!address) return address.error();
    return server_at(*address);
  }
  if (text.find(kSchemeEnd) == std::string_view::npos) return parse_host_and_port(text);
  return parse_server_url(text);
}

bool overlap(const net::SocketAddress& a, const net::SocketAddress& b) {
  if (a.is_unix() || b.is_unix()) return a == b;
  // The system gives each port 0 a port of its own.
  if (a.port() != b.port() || a.port() == 0) return false;
  const auto covers = [](const net::IpAddress& wide, const net::IpAddress& other) {
    return wide.is_unspecified() && (!wide.is_v4() || other.is_v4());
  };
  return a.ip() == b.ip() || covers(a.ip(), b.ip()) || covers(b.ip(), a.ip());
}

}  // namespace waypost::config
