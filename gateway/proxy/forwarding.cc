#include "waypost/proxy/forwarding.h"

#include <algorithm>
#include <optional>

#include "waypost/base/text.h"
#include "waypost/http/hops.h"
#include "waypost/http/syntax.h"

namespace waypost::proxy {
namespace {

using http::FieldId;

constexpr size_t kMaxRequestId = 128;
constexpr size_t kOwnRequestId = 32;
constexpr size_t kMaxGatewayHops = 10;

bool claims_origin(const http::Field& field) {
  constexpr std::string_view kFamily = "x-forwarded-";
  return field.id == FieldId::kForwarded || http::is_spelling_of(field.name, "x-real-ip") ||
         http::is_spelling_of(field.name.substr(0, kFamily.size()), kFamily);
}

bool is_trusted(const net::IpAddress& address, std::span<const net::IpNetwork> trusted) {
  return std::ranges::any_of(
      trusted, [&address](const net::IpNetwork& block) { return block.contains(address); });
}

std::string_view unquoted(std::string_view text) {
  const bool is_quoted = text.size() > 2 && text.front() == '"' && text.back() == '"';
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

// Some proxies add a port, brackets or quotes.
std::optional<net::IpAddress> parse_hop(std::string_view hop) {
  hop = unquoted(hop);
  if (hop.starts_with('[')) return net::IpAddress::parse(hop.substr(1, hop.find(']') - 1));
  return net::IpAddress::parse(std::ranges::count(hop, ':') == 1 ? hop.substr(0, hop.find(':'))
                                                                 : hop);
}

// One parameter of one member of Forwarded (RFC 7239).
std::string_view forwarded_parameter(std::string_view member, std::string_view name) {
  while (!member.empty()) {
    std::string_view value = trim(take_until(member, ';'));
    if (equals_ignoring_case(take_until(value, '='), name)) return unquoted(value);
  }
  return {};
}

// What the nearest proxy says there. Members further left may be the client's own word.
std::string_view last_forwarded(const http::Headers& headers, std::string_view name, Arena& arena) {
  const std::string_view members = http::joined_list(headers, FieldId::kForwarded, arena);
  return forwarded_parameter(members.substr(members.rfind(',') + 1), name);
}

// The rightmost hop that is not trusted. Whatever stands left of it is the client's own word.
net::IpAddress find_client(const http::Headers& headers, net::IpAddress client,
                           std::span<const net::IpNetwork> trusted, Arena& arena) {
  FieldId source = FieldId::kXForwardedFor;
  if (!headers.has(source))
    source = headers.has(FieldId::kXRealIp) ? FieldId::kXRealIp : FieldId::kForwarded;
  std::string_view hops = http::joined_list(headers, source, arena);
  while (!hops.empty() && is_trusted(client, trusted)) {
    const size_t comma = hops.rfind(',');
    const std::string_view hop =
        trim(comma == std::string_view::npos ? hops : hops.substr(comma + 1));
    hops = hops.substr(0, comma == std::string_view::npos ? 0 : comma);
    const std::optional<net::IpAddress> address =
        parse_hop(source == FieldId::kForwarded ? forwarded_parameter(hop, "for") : hop);
    if (!address) break;
    client = *address;
  }
  return client;
}

std::string_view address_text(const net::IpAddress& address, Arena& arena) {
  return address.format(arena.make_array<net::IpAddress::Text>(1).front());
}

std::string_view request_id_for(const http::Headers& headers, Random& random, Arena& arena) {
  static constexpr ByteSet kIdBytes([](char c) { return is_alnum(c) || is_one_of(c, "-_.:=/+@"); });
  const std::string_view sent = headers.find(FieldId::kXRequestId).value_or("");
  if (!sent.empty() && sent.size() <= kMaxRequestId && kIdBytes.contains_all(sent)) return sent;
  return random.hex(arena.make_array<char>(kOwnRequestId));
}

}  // namespace

Origin identify_origin(http::RequestHead& request, const net::IpAddress& peer,
                       std::span<const net::IpNetwork> trusted, Random& random, Arena& arena,
                       std::string_view scheme) {
  http::Headers& headers = request.headers;
  const std::string_view peer_ip = address_text(peer, arena);
  Origin origin{peer_ip, peer_ip, scheme, request_id_for(headers, random, arena), peer};
  if (!is_trusted(peer, trusted)) {
    if (std::ranges::any_of(headers, claims_origin)) headers.remove_if(claims_origin);
    return origin;
  }
  origin.client = find_client(headers, peer, trusted, arena);
  origin.client_ip = address_text(origin.client, arena);
  std::string_view schemes =
      headers.find(FieldId::kXForwardedProto).value_or(last_forwarded(headers, "proto", arena));
  const std::string_view claimed = trim(take_until(schemes, ','));
  for (const std::string_view known : {"http", "https"}) {
    if (equals_ignoring_case(claimed, known)) origin.scheme = known;
  }
  return origin;
}

http::Headers without_origin_claims(http::Headers fields) {
  fields.remove_if(claims_origin);
  return fields;
}

void add_forwarding_fields(http::RequestHead& request, const Origin& origin,
                           std::string_view removed_prefix, Arena& arena) {
  http::Headers& headers = request.headers;
  http::add_gateway_hop(headers, request.protocol, arena);
  http::append_to_list(headers, FieldId::kXForwardedFor, origin.peer_ip, arena);
  if (!headers.has(FieldId::kXForwardedProto))
    headers.add(FieldId::kXForwardedProto, origin.scheme);
  if (!headers.has(FieldId::kXForwardedHost)) {
    std::string_view host = last_forwarded(headers, "host", arena);
    if (host.empty() || !http::host_of_authority(host)) host = request.authority;
    if (!host.empty()) headers.add(FieldId::kXForwardedHost, host);
  }
  if (!removed_prefix.empty()) {
    const std::string_view outer_prefix = headers.find(FieldId::kXForwardedPrefix).value_or("");
    headers.set(FieldId::kXForwardedPrefix, arena.join({outer_prefix, removed_prefix}));
  }
  headers.set(FieldId::kXRequestId, origin.request_id);
}

bool is_looping(const http::Headers& headers) {
  return http::count_gateway_hops(headers) >= kMaxGatewayHops;
}

}  // namespace waypost::proxy
