#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "waypost/base/time.h"
#include "waypost/config/acme_settings.h"
#include "waypost/config/action.h"
#include "waypost/config/diagnostics.h"
#include "waypost/config/fingerprint.h"
#include "waypost/config/log_settings.h"
#include "waypost/config/operation.h"
#include "waypost/config/plugin_type.h"
#include "waypost/config/route_test.h"
#include "waypost/config/secrets/redactor.h"
#include "waypost/config/secrets/written_forms.h"
#include "waypost/config/values.h"
#include "waypost/http/limits.h"
#include "waypost/net/address.h"
#include "waypost/net/tls/certificate.h"
#include "waypost/routing/claims.h"
#include "waypost/routing/router.h"
#include "waypost/routing/rule.h"
#include "waypost/routing/template.h"
#include "waypost/routing/trie/rule_index.h"

// A loaded route table: checked, with defaults filled in, and immutable, so any thread may read it.
// A route, upstream or plugin never points into Settings, and so may outlive it.
//
// A `fingerprint` is a hash of what a thing does. Its place in the file, the order of its keys and
// the way that its values are spelt make no difference. It is made from the descriptions of the
// thing's keys (see keys.h), which also take their defaults from the members here.
namespace waypost::config {

class GroupErrors;
class Lineage;
class PathMask;
struct WrittenTable;

// Each is kForever where it is turned off.
struct Timeouts {
  Duration connect = std::chrono::seconds(5);
  // For the answer's head, from the end of the request.
  Duration response = std::chrono::seconds(60);
  // With no byte moving either way.
  Duration idle = std::chrono::minutes(5);
  // For an unused connection in the pool. A route cannot override it.
  Duration pool_idle = std::chrono::seconds(4);
  Duration total = kForever;

  bool operator==(const Timeouts&) const = default;
};

struct CertificateFiles {
  std::string cert_path;
  std::string key_path;
  net::Certificate certificate;

  uint64_t digest() const { return certificate.digest(); }
};

// A load that needs no secrets leaves out of these two what it could not read.
struct ListenerTls {
  std::vector<CertificateFiles> certificates;
  std::optional<net::TrustStore> client_ca;
  // Those for which an ACME authority is to give certificates, each once. With `is_auto` they gain
  // the hosts of the listener's routes.
  std::vector<std::string> managed_names;
  bool is_auto = false;
  // Whether the table gives a client_ca.
  bool is_mutual = false;

  uint64_t client_ca_digest() const { return client_ca ? client_ca->digest() : 0; }
};

struct UpstreamTls {
  bool verify = true;
  // Nothing: the system's store.
  std::optional<net::TrustStore> ca;
  std::optional<CertificateFiles> certificate;
  // Empty: each server's own host.
  std::string server_name;

  uint64_t digest() const;
};

// A server that DNS has to find.
struct HostAndPort {
  // In lower case.
  std::string host;
  uint16_t port = 0;

  bool operator==(const HostAndPort&) const = default;
};

// One port of a Kubernetes Service, whose endpoints the API server tells of.
struct ServicePort {
  std::string text() const { return service + ':' + port; }

  // "namespace/name".
  std::string service;
  // Its name or number.
  std::string port;

  auto operator<=>(const ServicePort&) const = default;
};

struct UpstreamServer {
  std::variant<net::SocketAddress, HostAndPort, ServicePort> address;
  // "host:port" or "unix:PATH", however it was written.
  std::string text;
  uint32_t weight = 1;
  // Used only while no other server is healthy.
  bool backup = false;
  // It gets no new requests.
  bool drain = false;
  // Nothing if it was written with no scheme. The upstream's `tls` then decides, and fills this in.
  std::optional<bool> uses_tls;
};

inline constexpr uint32_t kMaxWeight = 1'000'000;

enum class Balance : uint8_t { kRoundRobin, kLeastRequest, kHash };

struct Retry {
  // Counts the first.
  unsigned attempts = 2;
  std::vector<int> statuses;
  unsigned budget_percent = 20;

  bool operator==(const Retry&) const = default;
};

struct HealthCheck {
  enum class Type : uint8_t { kHttp, kTcp, kGrpc };

  Type type = Type::kHttp;
  std::string path = "/healthz";
  Duration interval = std::chrono::seconds(5);
  Duration timeout = std::chrono::seconds(2);
  unsigned fall = 2;
  unsigned rise = 2;
  // Empty: any below 400.
  std::vector<int> statuses;

  bool operator==(const HealthCheck&) const = default;
};

struct Eject {
  unsigned failures = 5;
  Duration duration = std::chrono::seconds(10);
};

struct UpstreamSettings {
  // Null unless its servers are a Service's endpoints.
  const ServicePort* service() const {
    return servers.empty() ? nullptr : std::get_if<ServicePort>(&servers.front().address);
  }

  std::string name;
  // At least one.
  std::vector<UpstreamServer> servers;
  // Sent as Host. Empty keeps the client's.
  std::string host;
  bool http2 = false;
  UpstreamTls tls;
  Balance balance = Balance::kRoundRobin;
  // For Balance::kHash; otherwise empty.
  routing::Template hash_on;
  // Zero for none.
  Duration slow_start{};
  Timeouts timeouts;
  Retry retry;
  std::optional<HealthCheck> health;
  std::optional<Eject> eject = Eject();
  std::optional<uint64_t> max_requests;
  uint64_t fingerprint = 0;
};

struct PluginSettings {
  std::string name;
  std::string type;
  bool is_external = false;
  bool is_cache = false;
  // It is a route's action, and no table lists it.
  bool is_handler = false;
  Position position;
  // What that type's PluginType::read gave.
  std::shared_ptr<const PluginOptions> options;
  PluginOptions::Traits traits;
  // `if` and `unless`. Each list holds if any of its members does.
  std::vector<Selector> only_if;
  std::vector<Selector> unless;
  // The parameters that its templates need of a route's pattern. An empty name is `${rest}`.
  std::vector<std::string> parameters;
  // Those that it names, and the servers of its own.
  std::vector<std::shared_ptr<const UpstreamSettings>> upstreams;
  uint64_t fingerprint = 0;
  // Says which keys make two fingerprints differ.
  KeyDigests key_digests;
  // For the variables that this plugin uses.
  Redactor redactor;

  bool is_guard() const { return traits.guards || traits.may_refuse; }
  bool is_conditional() const { return !only_if.empty() || !unless.empty(); }
  // Those of `if`, `unless`, `allow` and `deny`.
  std::array<const std::vector<Selector>*, 4> selectors() const {
    return {&only_if, &unless, &traits.access.allow, &traits.access.deny};
  }
  template <typename Test>
  bool has_selector(Test test) const {
    return std::ranges::any_of(selectors(),
                               [&](const auto* list) { return std::ranges::any_of(*list, test); });
  }
};

using PluginList = std::vector<std::shared_ptr<const PluginSettings>>;

// How a route is retired.
struct Lifecycle {
  std::optional<WallTime> deprecated;
  // The same as the rule's.
  std::optional<WallTime> sunset;
  // A URL that is safe between `<` and `>` in a header, or empty.
  std::string migration;
};

// Which of a route's requests the access log gets.
enum class RouteLog : uint8_t { kAll, kErrors, kNone };

// A route with a list of patterns has one of these for each, alike but for the pattern.
struct RouteSettings {
  std::span<const routing::Pattern> patterns() const {
    return listed_patterns ? std::span(*listed_patterns) : std::span(&rule.pattern, 1);
  }
  bool is_same_route(const RouteSettings& other) const {
    return this == &other || (listed_patterns && listed_patterns == other.listed_patterns);
  }
  // Those that run whichever branch a request takes.
  std::span<const PluginList::value_type> common_plugins() const {
    return std::span(plugins).first(plugins.size() - plugin_branches.size());
  }

  // Whether its operation's security tries this one, and may do without it.
  bool may_skip(const PluginSettings& plugin) const;

  std::string name;
  routing::Rule rule;
  // Null if it has only the one.
  std::shared_ptr<const std::vector<routing::Pattern>> listed_patterns;
  // Whether its pattern is not the route's first, so that whatever counts routes passes it over.
  bool is_alias = false;
  // Whether any of its plugins has Traits::withheld_query_fields.
  bool withholds_query_fields = false;
  RouteLog log = RouteLog::kAll;
  // Null unless it is from an API's description.
  std::shared_ptr<const Operation> operation;
  // Null unless it has older versions, or is one. Its age is its place there.
  std::shared_ptr<const Lineage> lineage;
  uint32_t age = 0;
  // Where among `plugins` its security is judged, and how many from there on run only for that.
  uint32_t security_place = 0;
  uint32_t security_count = 0;
  // The pattern with its variables in place of their values. Empty if it has none.
  std::string masked_pattern;
  Position position;
  // Never null.
  std::shared_ptr<const Action> action;
  // The route's own, or else that of [limits].
  uint64_t max_body = kUnlimited;
  // Those of [server], the group's, then the route's own, each once; then those of each branch.
  PluginList plugins;
  // For each of those last ones, the branch whose requests it sees.
  std::vector<size_t> plugin_branches;
  // Its own over its group's, or null.
  std::shared_ptr<const ErrorPages> errors;
  // It is meant to lack the guards of the routes around it. Only warnings care.
  bool is_public = false;
  // Null if it has none.
  std::shared_ptr<const Lifecycle> lifecycle;
  // Covers the names of its upstream and plugins; their content has fingerprints of its own.
  uint64_t fingerprint = 0;
  // Both are for the variables that this route and its group use.
  WrittenForms written;
  Redactor redactor;
};

struct RequestIdSettings {
  // Whether a client's own is kept, and whether answers carry it.
  bool trust = true;
  bool respond = false;
};

// How a client's address is read from a trusted proxy's request.
struct ClientIpSettings {
  // Empty for the first of the usual ones that the request has.
  std::string header;
  bool recursive = true;
};

struct ServerSettings {
  // Nothing: one for each CPU that the process may use.
  std::optional<unsigned> workers;
  std::vector<net::IpNetwork> trusted_proxies;
  ClientIpSettings client_ip;
  Duration drain_delay = Duration::zero();
  // May be kForever.
  Duration drain_timeout = std::chrono::seconds(20);
  // For transfers that still move in a process that has been replaced. May be kForever.
  Duration upgrade_timeout = std::chrono::hours(1);
  bool watch = true;
  RequestIdSettings request_id;
  // Already at the front of each route's list.
  PluginList plugins;
};

struct ListenerSettings {
  enum class Origin : uint8_t {
    kTable,
    // One port of a Kubernetes Gateway.
    kGateway,
    // It takes the place of those while none is known, and is never bound.
    kStandIn,
  };

  // One of a Gateway's listeners on this port. Routes have its name as their section.
  struct Section {
    // A host, a `*.suffix`, or empty for any.
    std::string host;
    std::string name;
  };

  std::string name;
  net::SocketAddress address;
  bool proxy_protocol = false;
  std::optional<ListenerTls> tls;
  Origin origin = Origin::kTable;
  // The port by which clients know it, where a Gateway says so.
  uint16_t public_port = 0;
  // A request belongs to the first that takes its host.
  std::vector<Section> sections;
};

struct KubernetesSettings {
  // "namespace/name", or empty for none.
  std::string gateway;
  // Empty for the pod's service account.
  std::string kubeconfig;
  net::IpAddress address = *net::IpAddress::parse("0.0.0.0");
  unsigned port_offset = 0;
  bool proxy_protocol = false;
};

struct AdminSettings {
  net::SocketAddress address;
  // Empty for none.
  std::string token;
  bool proxy_protocol = false;
};

struct TracingSettings {
  // Null only where a load without secrets could not read the URL.
  std::shared_ptr<const UpstreamSettings> collector;
  std::string path = "/v1/traces";
  std::vector<std::pair<std::string, std::string>> headers;
  // The share of new traces that are recorded.
  double sample = 1;
  std::string service = "waypost";
  uint64_t fingerprint = 0;
};

struct LimitSettings {
  // Its timeouts may be kForever.
  http::Limits http;
  uint64_t max_body = kUnlimited;
  // Of a body that a plugin reads whole.
  uint64_t inspected_body = uint64_t{4} << 20U;
  // Nothing: as many as the file limit allows.
  std::optional<size_t> connections;
  // In bytes. Nothing: most of what the system allows.
  std::optional<uint64_t> memory;

  bool operator==(const LimitSettings&) const = default;
};

// What is known of a table's guards as a whole, so that most requests need no second look.
struct Guards {
  // From [routing]: backends tell letter cases and last slashes apart.
  bool exact_paths = false;
  bool are_present = false;
  // Whether a route to an upstream lacks a guard that another route has.
  bool differ = false;
  // Whether another letter case or last slash could make a difference to a proxied request.
  bool depend_on_spelling = false;
  // The routes at their loosest, if spellings count and guards differ.
  std::optional<routing::RuleIndex> loose_routes;
};

// One of a plugin's Traits::own_paths, in one place where the plugin is used.
struct OwnPath {
  std::string path;
  // Each is empty for any. The host may be a `*.suffix`.
  std::string host;
  std::string listener;
  const PluginSettings* plugin = nullptr;
};

struct Settings {
  // Puts each variable's spelling for the value that `${env.*}` or `${file.*}` gave. Fallbacks are
  // left, and so are values that only filled addresses, numbers or booleans.
  std::string redact(std::string_view text) const { return redactor.redact(text); }
  // Of `routes`, in their order.
  std::vector<const routing::Rule*> rules() const;
  // As they are written, so that one with several patterns counts once.
  size_t route_count() const {
    return static_cast<size_t>(std::ranges::count(routes, false, &RouteSettings::is_alias));
  }

  ServerSettings server;
  // At least one. This and the other lists are in file order.
  std::vector<ListenerSettings> listeners;
  std::optional<AdminSettings> admin;
  AcmeSettings acme;
  KubernetesSettings kubernetes;
  LogSettings log;
  // Never null.
  std::shared_ptr<const LogContent> log_content = std::make_shared<LogContent>();
  // Null if it is off.
  std::shared_ptr<const TracingSettings> tracing;
  LimitSettings limits;
  // None: the system's.
  std::vector<net::SocketAddress> name_servers;
  std::vector<std::shared_ptr<const UpstreamSettings>> upstreams;
  PluginList plugins;
  // For the routes that have a Contract. Null if none has.
  std::shared_ptr<const PluginSettings> validator;
  // The same for those that have a Lineage.
  std::shared_ptr<const PluginSettings> migrator;
  // By path. No two plugins have one in the same place.
  std::vector<OwnPath> own_paths;
  // Those that have Traits::own_cookies.
  PluginList cookie_owners;
  // At least one, unless it serves a Gateway.
  std::vector<std::shared_ptr<const RouteSettings>> routes;
  // Match::rule is an index into `routes`. Its options() hold [routing] and [versioning].
  routing::Router router{std::span<const routing::Rule* const>()};
  Guards guards;
  // They use no `${param.*}`.
  ErrorPages errors;
  // Null if no group has any.
  std::shared_ptr<const GroupErrors> group_errors;
  std::vector<RouteTest> tests;
  // The table, every file that it names, and each glob pattern of `include`.
  std::vector<std::string> files;
  // Of the bytes of all of those.
  uint64_t hash = 0;
  // Whether a load without secrets had to leave a route or an include out.
  bool lacks_routes = false;
  // Null unless a pattern holds a variable.
  std::shared_ptr<const PathMask> path_mask;
  // Null unless LoadOptions::keeps_text asked for it.
  std::shared_ptr<const WrittenTable> written;
  Redactor redactor;
};

}  // namespace waypost::config
