#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "waypost/http/headers.h"
#include "waypost/http/method.h"

// Message heads, the same for every protocol version. They hold views, and own no text.
namespace waypost::http {

enum class Protocol : uint8_t { kHttp10, kHttp11, kHttp2 };

// "HTTP/1.1"
constexpr std::string_view protocol_name(Protocol protocol) {
  if (protocol == Protocol::kHttp2) return "HTTP/2";
  return protocol == Protocol::kHttp10 ? "HTTP/1.0" : "HTTP/1.1";
}
// "1.1", as in a Via field.
constexpr std::string_view protocol_version(Protocol protocol) {
  return protocol_name(protocol).substr(5);
}

struct Head {
  // Without hop-by-hop fields.
  Headers headers;
  // Whether data may follow. The answer to HEAD has none, whatever its length.
  bool has_body = false;
  // It came by HTTP/2, where trailers can follow even a body of stated length.
  bool may_have_trailers = false;
  // It came that way with a Trailer field.
  bool announces_trailers = false;
  std::optional<uint64_t> content_length;
  // A request's offer to switch to another protocol, or the 101 that accepts it.
  bool upgrades = false;
  // Those that are offered or accepted, as the value of an Upgrade field.
  std::string_view upgrade_protocols;
};

struct RequestHead : Head {
  Protocol protocol = Protocol::kHttp11;
  Method method = Method::kOther;
  std::string_view method_name;
  // Path and query, as sent; or "*".
  std::string_view target;
  // host[:port], validated. Empty only in HTTP/1.0.
  std::string_view authority;
  // The authority without its port.
  std::string_view host;
  // TE: trailers
  bool accepts_trailers = false;

  std::string_view path() const { return target.substr(0, target.find('?')); }
  // Without the question mark.
  std::string_view query() const {
    const size_t mark = target.find('?');
    return mark == std::string_view::npos ? std::string_view() : target.substr(mark + 1);
  }
};

struct ResponseHead : Head {
  // Its body ends where the connection does, so one that breaks off looks whole.
  bool ends_at_close = false;
  int status = 0;
  // Empty for the usual phrase.
  std::string_view reason;

  // A 1xx that another head will follow.
  bool is_interim() const { return status < 200 && !upgrades; }
};

// Empties a head for reuse, keeping the memory of its field list.
template <typename AnyHead>
void clear(AnyHead& head) {
  Headers headers = std::move(head.headers);
  headers.clear();
  head = AnyHead();
  head.headers = std::move(headers);
}

}  // namespace waypost::http
