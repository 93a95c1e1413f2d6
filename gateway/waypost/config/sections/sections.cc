#include "waypost/config/sections/sections.h"

#include <algorithm>

#include <optional>
#include <string>
#include <string_view>

#include "waypost/base/text.h"
#include "waypost/config/reader/dates.h"
#include "waypost/config/reader/load_context.h"
#include "waypost/config/respond.h"
#include "waypost/config/routes/error_pages.h"
#include "waypost/config/sections/acme.h"
#include "waypost/config/sections/kubernetes.h"
#include "waypost/config/sections/listeners.h"
#include "waypost/config/sections/log.h"
#include "waypost/config/sections/plugins.h"
#include "waypost/config/sections/tracing.h"
#include "waypost/config/wording.h"

namespace waypost::config {
namespace {

constexpr int64_t kMostWorkers = 1024;
constexpr int64_t kMostConnections = 100'000'000;
constexpr int64_t kMostHeaders = 100'000;
constexpr uint64_t kSmallestTarget = 16;
constexpr uint64_t kSmallestHead = 64;
constexpr uint64_t kLargestHead = uint64_t{16} << 20U;
constexpr uint64_t kLargestInspectedBody = uint64_t{1} << 30U;
constexpr uint64_t kLeastMemory = uint64_t{16} << 20U;

void finish_server(Table& table, ServerSettings& server) {
  if (!table["trusted_proxies"])
    table["client_ip"].key_error(R"("client_ip" applies only with "trusted_proxies")");
  if (!table["upgrade_timeout"])
    server.upgrade_timeout = std::max(server.upgrade_timeout, server.drain_timeout);
}

const Keys<RequestIdSettings>& request_id_keys() {
  static const Keys<RequestIdSettings> keys({
      {"trust", &RequestIdSettings::trust, takes::boolean(),
       "Whether the `X-Request-Id` that a request brings is kept. With `false`, each request gets "
       "a new one."},
      {"respond", &RequestIdSettings::respond, takes::boolean(),
       "Whether every answer carries the id in `X-Request-Id`."},
  });
  return keys;
}

const Keys<ClientIpSettings>& client_ip_keys() {
  static const Keys<ClientIpSettings> keys({
      {"header",
       &ClientIpSettings::header,
       takes::header_name(),
       "The one header in which trusted proxies name the client, such as `CF-Connecting-IP`.",
       {.default_in_words = "`X-Forwarded-For`, or else `X-Real-IP`, or else `Forwarded`"}},
      {"recursive", &ClientIpSettings::recursive, takes::boolean(),
       "Whether trusted addresses in the header are passed over. With `false`, its last address is "
       "the client's."},
  });
  return keys;
}

const Keys<ServerSettings>& server_keys() {
  // Unlike other timeouts it may be zero, for an exit that waits for nothing.
  static const auto exit_timeout = takes::or_false(takes::duration(), kForever);
  static const Keys<ServerSettings> keys(
      {
          {"workers", &ServerSettings::workers, takes::or_auto(takes::integer(1, kMostWorkers)),
           "The number of threads that serve requests. `\"auto\"` is one for each CPU that the "
           "process may use. A change needs a restart."},
          {"trusted_proxies",
           &ServerSettings::trusted_proxies,
           takes::set(takes::parsed(net::IpNetwork::parse)),
           "The addresses and CIDR blocks of proxies in front of the gateway. Only from these are "
           "`X-Forwarded-*`, `X-Real-IP` and `Forwarded` believed.",
           {.is_secret = false}},
          {"client_ip", &ServerSettings::client_ip, takes::table(client_ip_keys()),
           "Says how a client's address is read from the request of a trusted proxy."},
          {"drain_delay", &ServerSettings::drain_delay, takes::duration(),
           "How long new requests are still served after SIGTERM, so that a load balancer has time "
           "to stop sending them."},
          {"drain_timeout", &ServerSettings::drain_timeout, exit_timeout,
           "How long the requests in flight have to finish after `drain_delay`. With `false` the "
           "gateway waits for all of them."},
          {"upgrade_timeout",
           &ServerSettings::upgrade_timeout,
           exit_timeout,
           "After SIGUSR2 has started a new process, how long the old one carries on with "
           "transfers that are still moving.",
           {.default_in_words = R"(`"1h"`, or `drain_timeout` if that is longer)"}},
          {"watch", &ServerSettings::watch, takes::boolean(),
           "Whether the gateway reloads by itself when the table, or a file that it names, "
           "changes."},
          {"request_id", &ServerSettings::request_id, takes::table(request_id_keys()),
           "Says where the id of a request comes from, and whether its client is told."},
          {"plugins", &ServerSettings::plugins, takes_plugin_names(),
           "The names of plugins that run on every route, before the route's own."},
      },
      finish_server);
  return keys;
}

const Keys<LimitSettings>& limit_keys() {
  const auto codec = [](auto member) { return nested(&LimitSettings::http, member); };
  static const Keys<LimitSettings> keys({
      {"target", codec(&http::Limits::target), takes::size(kSmallestTarget, kLargestHead),
       "The longest path and query of a request. A longer one gets 414."},
      {"head", codec(&http::Limits::head), takes::size(kSmallestHead, kLargestHead),
       "The most bytes in a request's first line and headers together. More get 431."},
      {"header_count", codec(&http::Limits::header_count), takes::integer(1, kMostHeaders),
       "The most header fields in a request. More get 431."},
      {"max_body", &LimitSettings::max_body, takes::size_limit(),
       "The largest body of a request. A larger one gets 413. A route can override this."},
      {"inspected_body", &LimitSettings::inspected_body, takes::size(1, kLargestInspectedBody),
       "The largest body that is read whole, for a plugin or for validation. A larger request gets "
       "413, and a larger "
       "response 502."},
      {"head_timeout", codec(&http::Limits::head_timeout), takes::timeout(),
       "How long a client may take to send a request's headers. A slower one gets 408."},
      {"idle_timeout", codec(&http::Limits::idle_timeout), takes::timeout(),
       "How long a client's connection stays open between requests. It also limits a wait for a "
       "plugin, and for a stalled client where no upstream's timeout applies."},
      {"connections", &LimitSettings::connections,
       takes::or_auto(takes::integer(1, kMostConnections)),
       "The most [client connections](overload.md#connections) that are open at once. At the limit "
       "new clients wait while idle connections are closed, and get 503 if none gets in for a "
       "second. `\"auto\"` follows the process's limit on open files."},
      {"memory", &LimitSettings::memory, takes::or_auto(takes::size(kLeastMemory)),
       "The most memory that the process may use. Near the limit the gateway [saves "
       "memory](overload.md#memory), and at it new requests get 503. `\"auto\"` is three quarters "
       "of what the system allows."},
  });
  return keys;
}

const Keys<RoutingSections>& routing_keys() {
  const auto router = [](auto member) { return nested(&RoutingSections::router, member); };
  static const Keys<RoutingSections> keys({
      {"ignore_case", router(&routing::RouterOptions::ignore_case), takes::boolean(),
       "Whether the literal text of a pattern matches in any letter case. Parameters keep the case "
       "that they were sent in."},
      {"ignore_trailing_slash", router(&routing::RouterOptions::ignore_trailing_slash),
       takes::boolean(), "Whether `/users` and `/users/` match the same routes."},
      {"exact_paths", &RoutingSections::exact_paths, takes::boolean(),
       "Set this if your backends tell letter cases and trailing slashes apart. A request for "
       "`/ADMIN` is then not refused for avoiding a guard on `/admin`."},
  });
  return keys;
}

Result<std::string> parse_default_version(std::string_view text) {
  if (text == "oldest") return std::string();
  if (text == "newest") return std::string("*");
  if (routing::parse_date_version(text) || (!trim(text).empty() && routing::Range::parse(text)))
    return std::string(text);
  return Error{R"(expected "oldest", "newest", a date, or a range of versions such as "^1")"};
}

const Keys<routing::RouterOptions>& versioning_keys() {
  using routing::RouterOptions;
  static const Keys<RouterOptions> keys({
      {"header", &RouterOptions::version_header, takes::or_false(takes::header_name()),
       "The header in which a request gives the range of versions that it accepts, such as "
       "`^1.2`."},
      {"query", &RouterOptions::version_query, takes::or_false(takes::nonempty_string()),
       "A query field in which a request may give that range. It counts before the header."},
      {"media_parameter", &RouterOptions::media_parameter, takes::or_false(takes::header_name()),
       "A parameter of `Accept` that may give it, as in `application/json; version=2`. It counts "
       "after the header."},
      {"claim", &RouterOptions::version_claim, takes::or_false(takes::nonempty_string()),
       "A claim that [pins a caller](#pinned-callers) to a version, for the requests that give "
       "none."},
      {"default",
       &RouterOptions::default_range,
       takes::parsed_text_or_date(parse_default_version),
       "The range or date for a request that gives none, or `\"newest\"`. `\"oldest\"` is the "
       "first date, or the newest release of the lowest "
       "major version, that is not past its sunset.",
       {.default_in_words = R"(`"oldest"`)"}},
  });
  return keys;
}

Result<net::SocketAddress> parse_name_server(std::string_view text) {
  if (const std::optional<net::IpAddress> ip = net::IpAddress::parse(text))
    return net::SocketAddress(*ip, 53);
  Result<net::SocketAddress> address = net::SocketAddress::parse(text);
  if (address && address->port() != 0 && !address->ip().is_unspecified()) return address;
  return Error{R"(expected a name server's IP address, such as "10.0.0.2" or "127.0.0.1:5353")"};
}

const Keys<std::vector<net::SocketAddress>>& dns_keys() {
  static const Keys<std::vector<net::SocketAddress>> keys({
      {"servers",
       kWhole,
       takes::list(takes::parsed(parse_name_server)),
       "The name servers that are asked for the addresses of upstreams, such as `\"10.0.0.2\"` or "
       "`\"127.0.0.1:5353\"`.",
       {.is_secret = false, .default_in_words = "the system's"}},
  });
  return keys;
}

RoutingSections routing_sections_of(const Settings& settings) {
  return {settings.router.options(), settings.guards.exact_paths};
}

routing::RouterOptions router_options_of(const Settings& settings) {
  return settings.router.options();
}

}  // namespace

const Keys<Settings>& section_keys() {
  static const Keys<Settings> keys({
      {"server", &Settings::server, takes::table(server_keys()),
       "Settings of the process, such as its threads and how it shuts down."},
      {"admin", &Settings::admin, takes::table(admin_keys()).read_elsewhere(),
       "Opens the [admin listener](admin.md), for metrics, health probes and the status page."},
      {"acme", &Settings::acme, takes::table(acme_keys()),
       "Says where [automatic certificates](acme.md) come from, and where they are kept."},
      {"kubernetes", &Settings::kubernetes, takes::table(kubernetes_keys()),
       "Says which [Kubernetes](kubernetes.md) Gateway is served, and how the API server is "
       "reached."},
      {"dns", &Settings::name_servers, takes::table(dns_keys()),
       "Says how the host names of upstream servers are resolved."},
      {"log", &Settings::log, takes::table(log_keys()),
       "Says where the [access log](observability.md#the-access-log) goes, and in what form."},
      {"tracing", &Settings::tracing, takes::table(tracing_keys()),
       "Sends [spans](observability.md#tracing) to an OpenTelemetry collector."},
      {"limits", &Settings::limits, takes::table(limit_keys()),
       "Limits the sizes of requests, the time that clients may take, and the gateway's "
       "resources."},
      {"routing", routing_sections_of, takes::table(routing_keys()).read_elsewhere(),
       "Says [how paths are compared](routing.md#letter-case-and-trailing-slashes) with patterns."},
      {"versioning", router_options_of, takes::table(versioning_keys()).read_elsewhere(),
       "Says how a request asks for a [version of an API](versions.md)."},
      {"errors", &Settings::errors,
       value_type(error_pages_shape(), read_shared_error_pages, &error_pages_digest),
       "Replaces the gateway's own error answers by their status, as in `[errors.404]`. Each takes "
       "the keys of `respond`."},
  });
  return keys;
}

RoutingSections read_router_sections(const Value& routing, const Value& versioning) {
  Table paths = routing.table();
  RoutingSections sections = routing_keys().read(paths);
  Table versions = versioning.table();
  versioning_keys().read_into(versions, sections.router);
  return sections;
}

}  // namespace waypost::config
