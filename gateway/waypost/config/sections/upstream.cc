#include "waypost/config/sections/upstream.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <unordered_set>

#include "waypost/config/sections/addresses.h"
#include "waypost/config/sections/kubernetes.h"
#include "waypost/config/sections/names.h"
#include "waypost/config/sections/tls.h"
#include "waypost/config/wording.h"
#include "waypost/http/syntax.h"

namespace waypost::config {
namespace {

// In the order of Balance.
constexpr std::array<std::string_view, 3> kBalanceNames = {"round_robin", "least_request", "hash"};

auto takes_period() {
  return takes::duration(std::chrono::milliseconds(1), std::chrono::hours(24), "from 1ms to 24h");
}

std::optional<UpstreamServer> read_server_address(const Value& value) {
  const Value address = value.not_secret();
  std::optional<UpstreamServer> server =
      address.parse([&](std::string_view text) { return parse_server(text, value.source()); });
  if (server || !address.is_unknown()) return server;
  return UpstreamServer{HostAndPort(), "unknown, at " + address.position().to_string()};
}

const Keys<UpstreamServer>& upstream_server_keys() {
  static const Keys<UpstreamServer> keys({
      {"address",
       kWhole,
       takes::string().read_by(read_server_address).compared_by([](const UpstreamServer& server) {
         return digest_of(server.text, server.uses_tls.value_or(false));
       }),
       "Where the server is: `\"host:port\"`, `\"http://host\"`, `\"https://host\"`, `\":3000\"` "
       "or `\"unix:/run/app.sock\"`.",
       {.is_required = true}},
      {"weight", &UpstreamServer::weight, takes::integer(1, kMaxWeight),
       "The server's share of the requests, relative to the weights of the others."},
      {"backup", &UpstreamServer::backup, takes::boolean(),
       "Whether the server is used only while no other server is healthy."},
      {"drain", &UpstreamServer::drain, takes::boolean(),
       "Whether the server is kept from new requests. It finishes those that it has, and stays in "
       "`/upstreams`."},
  });
  return keys;
}

std::optional<UpstreamServer> read_server(const Value& value) {
  if (!value.is_table()) return read_server_address(value);
  Table table = value.table();
  UpstreamServer server = upstream_server_keys().read(table);
  return server.text.empty() ? std::nullopt : std::optional(std::move(server));
}

std::vector<UpstreamServer> read_servers(const Value& list) {
  std::vector<UpstreamServer> servers;
  std::unordered_set<std::string> listed;
  for (const Value& value : list.nonempty_list()) {
    std::optional<UpstreamServer> server = read_server(value);
    if (!server) continue;
    if (listed.insert(server->text).second) {
      servers.push_back(std::move(*server));
    } else {
      value.warning(quote(server->text) +
                    R"( is listed twice, and counts once; for a larger share, give it a "weight")");
    }
  }
  return servers;
}

Result<std::string> parse_host_override(std::string_view text) {
  if (!http::host_of_authority(text).value_or("").empty()) return std::string(text);
  return Error{R"(expected a value for Host, such as "api.example" or "api.example:8080")"};
}

const Keys<Timeouts>& upstream_timeout_keys() {
  static const Keys<Timeouts> keys(
      request_timeout_keys(),
      {{"pool_idle", &Timeouts::pool_idle, takes::timeout(),
        "How long an unused connection to a server is kept open for the next request."}});
  return keys;
}

const Keys<Retry>& retry_keys() {
  static const Keys<Retry> keys(
      request_retry_keys(),
      {{"budget_percent", &Retry::budget_percent, takes::integer(0, 1000),
        "The most retries, as a percentage of requests. It keeps retries from swamping servers "
        "that are already failing."}});
  return keys;
}

Result<std::string> parse_health_path(std::string_view text) {
  if (text.starts_with('/') && http::kTargetBytes.contains_all(text)) return std::string(text);
  return Error{R"(expected a path with no spaces, such as "/healthz")"};
}

const Keys<HealthCheck>& health_keys() {
  static const Keys<HealthCheck> keys(
      {
          {"type",
           &HealthCheck::type,
           takes::choice("health check type", {"http", "tcp", "grpc"}),
           "Whether a check sends an HTTP request, only connects, or calls the gRPC health "
           "service. `\"grpc\"` needs `protocol = \"http2\"`.",
           {.is_secret = false}},
          {"path", &HealthCheck::path, takes::parsed(parse_health_path),
           "The path that an HTTP check asks for."},
          {"statuses",
           &HealthCheck::statuses,
           takes::set(takes::integer(200, 599), takes::Members::kAtLeastOne),
           "The statuses with which an HTTP check passes.",
           {.default_in_words = "any below 400"}},
          {"interval", &HealthCheck::interval, takes_period(),
           "The time from the start of one check to the start of the next. Checks never overlap."},
          {"timeout", &HealthCheck::timeout, takes::timeout(), "How long one check may take."},
          {"fall", &HealthCheck::fall, takes::integer(1, 1000),
           "How many checks in a row must fail before the server gets no more requests."},
          {"rise", &HealthCheck::rise, takes::integer(1, 1000),
           "How many checks in a row must pass before the server gets requests again."},
      },
      [](Table& table, HealthCheck& check) {
        if (check.type == HealthCheck::Type::kHttp) return;
        table["path"].key_error(R"(only an "http" check has a "path")");
        table["statuses"].key_error(R"(only an "http" check has "statuses")");
      });
  return keys;
}

const Keys<Eject>& eject_keys() {
  static const Keys<Eject> keys({
      {"failures", &Eject::failures, takes::integer(1, 1'000'000),
       "The fewest failed attempts in a row after which a server is ejected."},
      {"duration", &Eject::duration, takes_period(),
       "How long an ejected server waits before any request may try it, if nothing brings it back "
       "sooner."},
  });
  return keys;
}

void settle_transport(Table& table, UpstreamSettings& upstream) {
  const Value tls = table["tls"];
  for (UpstreamServer& server : upstream.servers)
    server.uses_tls = server.uses_tls.value_or(static_cast<bool>(tls));
  if (!upstream.servers.empty() &&
      std::ranges::count(upstream.servers, true, &UpstreamServer::uses_tls) == 0) {
    tls.key_error(R"(every server is written with "http://", so none would use "tls")");
  }
  if (upstream.health && upstream.health->type == HealthCheck::Type::kGrpc && !upstream.http2) {
    Table health = table["health"].table();
    health.ignore_other_keys();
    health["type"].error(R"(a "grpc" check needs protocol = "http2" on the upstream)");
  }
}

void check_hash_on(Table& table, const UpstreamSettings& upstream) {
  const Value balance = table["balance"].not_secret();
  const Value hash_on = table["hash_on"];
  if (upstream.balance == Balance::kHash) {
    if (hash_on) return;
    table.missing({"hash_on"},
                  R"(balance = "hash" needs "hash_on", as in hash_on = "${header.x-user}")");
  } else if (!balance || balance.choice("balance", kBalanceNames)) {
    hash_on.key_error(R"("hash_on" applies only with balance = "hash")");
  }
}

void read_service(Table& table, UpstreamSettings& upstream) {
  const Value service = table["service"].not_secret();
  if (!service && !table["servers"])
    return table.missing({"servers", "service"},
                         R"(the upstream needs "servers", or a Kubernetes "service")");
  if (!service) return;
  if (table["servers"])
    return service.key_error(R"(an upstream has "servers" or "service", not both)");
  const ServicePort port = service.parse(parse_service_port).value_or(ServicePort());
  upstream.servers = {{port, port.text()}};
}

uint64_t service_digest(const UpstreamSettings& upstream) {
  return upstream.service() != nullptr ? digest_of(upstream.service()->text()) : 0;
}

void finish_upstream(Table& table, UpstreamSettings& upstream) {
  read_service(table, upstream);
  settle_transport(table, upstream);
  check_hash_on(table, upstream);
}

uint64_t fingerprint_of(const UpstreamSettings& upstream) {
  return digest_of(upstream.name, upstream_keys().digests(upstream));
}

}  // namespace

const Keys<Timeouts>& request_timeout_keys() {
  static const Keys<Timeouts> keys({
      {"connect", &Timeouts::connect, takes::timeout(),
       "How long it may take to connect to a server."},
      {"response", &Timeouts::response, takes::timeout(),
       "How long a server may take from the end of the request to the head of its answer."},
      {"idle", &Timeouts::idle, takes::timeout(),
       "How long a request or its answer may stall, with no byte moving in either direction."},
      {"total", &Timeouts::total, takes::timeout(),
       "How long the request and its whole answer may take together."},
  });
  return keys;
}

const Keys<Retry>& request_retry_keys() {
  static const Keys<Retry> keys(
      {
          {"attempts", &Retry::attempts, takes::integer(1, 10),
           "How often a request may be sent, the first time included. Moving on from a server that "
           "cannot be reached does not count."},
          {"statuses", &Retry::statuses, takes::set(takes::integer(400, 599)),
           "The statuses of answers after which the request is tried again."},
      },
      [](Table& /*table*/, Retry& retry) { std::ranges::sort(retry.statuses); });
  return keys;
}

const Keys<UpstreamSettings>& upstream_keys() {
  using Upstream = UpstreamSettings;
  static const auto server = takes::table(upstream_server_keys());
  static const Keys<Upstream> keys(
      {
          {"servers", &Upstream::servers,
           takes::list(takes::either(takes::string(), server).compared_by(server.digest),
                       takes::Members::kAtLeastOne)
               .read_by(read_servers),
           "The servers that share the requests. Each is an address such as `\"10.0.0.1:3000\"` or "
           "`\"https://api.internal\"`, or a table that adds a weight to one. An upstream needs "
           "this or `service`."},
          {"service", kWhole, takes::string().read_elsewhere().compared_by(service_digest),
           "A [Kubernetes Service](kubernetes.md#services-as-upstreams) and its port, such as "
           "`\"shop/users:http\"`. Its ready endpoints are the servers."},
          {"host",
           &Upstream::host,
           takes::parsed(parse_host_override),
           "The `Host` header that the servers are sent.",
           {.default_in_words = "the client's"}},
          {"protocol",
           &Upstream::http2,
           takes::choice("protocol", {"http1", "http2"}),
           R"(The version of HTTP that the servers speak. gRPC needs `"http2"`.)",
           {.is_secret = false}},
          {"tls", &Upstream::tls, takes::table(upstream_tls_keys()),
           "Turns on TLS for servers that are written with no scheme, and says [how their "
           "certificates are checked](tls.md#upstreams)."},
          {"balance",
           &Upstream::balance,
           takes::choice("balance", {kBalanceNames.begin(), kBalanceNames.end()}),
           "How a server is chosen: in turn, by the fewest requests in flight, or by the hash of "
           "`hash_on`.",
           {.is_secret = false}},
          {"hash_on", &Upstream::hash_on, takes::text_template().read_by(read_hash_key),
           "Requests for which this gives the same text go to the same server, as with "
           "`\"${header.x-user}\"`. `balance = \"hash\"` needs it."},
          {"slow_start", &Upstream::slow_start, takes::or_false(takes::duration()),
           "How long a new or recovered server takes to reach its full share of the requests."},
          {"timeouts", &Upstream::timeouts, takes::table(upstream_timeout_keys()),
           "How long the gateway waits for the servers. A route can override these."},
          {"retry",
           &Upstream::retry,
           takes::or_false(takes::table(retry_keys()), Retry{.attempts = 1}),
           "When a request that failed is sent again. With `false`, only one that was not sent is "
           "tried again, on the same host.",
           {.default_in_words = "`{}`, which is on"}},
          {"health", &Upstream::health, takes::or_false(takes::table(health_keys())),
           "Has the gateway check each server at intervals, and leave out those that fail. `{}` "
           "turns that on with its defaults."},
          {"eject",
           &Upstream::eject,
           takes::or_false(takes::table(eject_keys())),
           "When a server whose requests keep failing is taken out of use. With `false` it never "
           "is.",
           {.default_in_words = "`{}`, which is on"}},
          {"max_requests", &Upstream::max_requests, takes::or_false(takes::integer(1, INT32_MAX)),
           "The most requests that may be in flight to this upstream. Any more get 503."},
      },
      finish_upstream);
  return keys;
}

std::shared_ptr<const UpstreamSettings> read_upstream(const Value& definition) {
  auto upstream = std::make_shared<UpstreamSettings>();
  upstream->name = read_key_as_name(definition);
  Table table = definition.table();
  upstream_keys().read_into(table, *upstream);
  upstream->fingerprint = fingerprint_of(*upstream);
  return upstream;
}

std::shared_ptr<const UpstreamSettings> read_lone_server(std::string name, const Value& where,
                                                         std::string_view address,
                                                         const Value& tls) {
  auto upstream = std::make_shared<UpstreamSettings>();
  upstream->name = std::move(name);
  Table tls_table = tls.table();
  upstream_tls_keys().read_into(tls_table, upstream->tls);
  Result<UpstreamServer> server = parse_server(address, where.source());
  if (!server) {
    where.error(server.error().message);
    return nullptr;
  }
  server->uses_tls = server->uses_tls.value_or(static_cast<bool>(tls));
  if (server->uses_tls == false)
    tls.key_error(quote(where.key()) + R"( names a server without TLS, so "tls" would do nothing)");
  upstream->servers = {std::move(*server)};
  upstream->fingerprint = fingerprint_of(*upstream);
  return upstream;
}

routing::Template read_hash_key(const Value& value) {
  routing::Template key = value.text_template().value_or(routing::Template());
  if (key.is_constant() && !key.constant_text().empty()) {
    value.error(quote(value.key()) +
                R"( is the same for every request; use a variable, as in "${cookie.uid}")");
  }
  return key;
}

}  // namespace waypost::config
