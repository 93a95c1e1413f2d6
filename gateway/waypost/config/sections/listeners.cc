#include "waypost/config/sections/listeners.h"

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "waypost/config/sections/addresses.h"
#include "waypost/config/sections/names.h"
#include "waypost/config/sections/tls.h"
#include "waypost/config/wording.h"
#include "waypost/http/syntax.h"

namespace waypost::config {

// A source with no lines, such as a flag, reads best as a name.
std::string claimant(const net::SocketAddress& address, const Position& position) {
  const std::string what = quote(address.to_string());
  const std::string where = position.to_string();
  return position.line == 0 ? where + " " + what : what + " at " + where;
}

// Reads addresses, and refuses one that is taken.
class AddressBook {
 public:
  std::optional<net::SocketAddress> claim(const Value& value) {
    std::optional<net::SocketAddress> address = value.parse(
        [&](std::string_view text) { return parse_listen_address(text, value.source()); });
    if (!address) return std::nullopt;
    for (const auto& [taken, position] : claims_) {
      if (!overlap(taken, *address)) continue;
      value.error("this address is taken by " + claimant(taken, position));
      return std::nullopt;
    }
    claims_.emplace_back(*address, value.position());
    return address;
  }

 private:
  std::vector<std::pair<net::SocketAddress, Position>> claims_;
};

namespace {

constexpr std::string_view kAddressMeaning =
    R"(Where to listen: `"127.0.0.1:8080"`, `"[::1]:8080"`, `":8080"` for every address, or `"unix:/run/waypost.sock"`. With port 0 the system picks a port.)";

std::optional<std::string> read_admin_token(const Value& value) {
  std::optional<std::string> token = value.nonempty_string();
  if (token && !http::kTargetBytes.contains_all(*token))
    value.error("a token cannot hold a space or a control character");
  return token;
}

void claim_address(const Value& value, net::SocketAddress& address, AddressBook& addresses) {
  store_in(address, addresses.claim(value));
}

uint64_t certificates_digest(const std::optional<ListenerTls>& tls) {
  return tls ? digest_of(tls->certificates, tls->managed_names, tls->is_auto) : 0;
}

uint64_t client_ca_digest(const std::optional<ListenerTls>& tls) {
  return tls && tls->is_mutual ? digest_of(tls->client_ca) : 0;
}

}  // namespace

const Keys<AdminSettings, AddressBook>& admin_keys() {
  static const Keys<AdminSettings, AddressBook> keys({
      {"address",
       &AdminSettings::address,
       takes::string().read_by(claim_address),
       kAddressMeaning,
       {.is_required = true, .is_secret = false}},
      {"token", &AdminSettings::token, takes::string().read_by(read_admin_token),
       "The bearer token that every path but `/metrics`, `/healthz` and `/readyz` asks for. "
       "Without a token, those other paths answer only clients on loopback."},
      {"proxy_protocol", &AdminSettings::proxy_protocol, takes::boolean(),
       "Whether a connection may start with a PROXY protocol header, as the probes of some load "
       "balancers do."},
  });
  return keys;
}

const Keys<ListenerSettings>& listener_keys() {
  static const Keys<ListenerSettings> keys(
      {
          {"address",
           &ListenerSettings::address,
           takes::string().read_elsewhere(),
           kAddressMeaning,
           {.is_required = true}},
          {"name",
           &ListenerSettings::name,
           takes::string().read_elsewhere(),
           "The name by which routes and metrics refer to the listener.",
           {.default_in_words = "the address"}},
          {"tls", &ListenerSettings::tls,
           takes::list(ValueType<>{listener_tls_shape()}, takes::Members::kAtLeastOne)
               .read_elsewhere()
               .compared_by(certificates_digest),
           "Turns on TLS, with [a certificate and its key](tls.md#listeners), or with `\"auto\"` "
           "for [automatic certificates](acme.md). Of several, each client gets the one for the "
           "host name that it asks for."},
          {"client_ca", &ListenerSettings::tls,
           takes::path().read_elsewhere().compared_by(client_ca_digest),
           "A PEM file of certificate authorities. Every client must show a certificate from one "
           "of them. It needs `tls`."},
          {"proxy_protocol", &ListenerSettings::proxy_protocol, takes::boolean(),
           "Whether each connection starts with a PROXY protocol header, in which a load balancer "
           "gives the client's address."},
      },
      [](Table& table, ListenerSettings& listener) {
        listener.tls = read_listener_tls(table["tls"], table["client_ca"]);
      });
  return keys;
}

void read_listeners(const Value& listeners, const Value& admin, Settings& settings,
                    ListenerCatalog& catalog) {
  AddressBook addresses;
  std::map<std::string, Position> names;
  for (const Value& value : listeners.nonempty_list()) {
    Table table = value.table();
    ListenerSettings listener = listener_keys().read(table);
    const Value address_value = table["address"].not_secret();
    const Value name_value = table["name"];
    std::optional<net::SocketAddress> address = addresses.claim(address_value);
    if (!address && address_value.is_unknown()) address.emplace();
    if (name_value ? name_value.is_unknown() : address_value.is_unknown())
      catalog.mark_incomplete();
    std::optional<std::string> name = read_name(name_value);
    if (!name_value && address) name = address_value.string();
    if (!name || table.has_slip_for("name")) {
      catalog.mark_incomplete();
      continue;
    }
    const Value& named_by = name_value ? name_value : address_value;
    if (const auto [first, is_new] = names.emplace(*name, named_by.position()); !is_new) {
      named_by.error("a listener named " + quote(*name) + " is already at " +
                     first->second.to_string() + R"(; give each its own "name")");
    }
    catalog.add(*name, *name, value);
    if (!address) continue;
    listener.name = *name;
    listener.address = *address;
    settings.listeners.push_back(std::move(listener));
  }
  if (names.empty() && settings.kubernetes.gateway.empty()) catalog.mark_incomplete();
  Table admin_table = admin.table();
  if (admin) settings.admin = admin_keys().read(admin_table, addresses);
}

}  // namespace waypost::config
