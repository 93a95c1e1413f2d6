#include "waypost/kubernetes/gateway/routes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "waypost/config/fingerprint.h"
#include "waypost/kubernetes/gateway/matches.h"

namespace waypost::kubernetes {
namespace {

using Hosts = std::vector<std::string>;

// The hosts that both take. Empty for any, and nothing for none.
std::optional<Hosts> common_hosts(const Json& hostnames, const std::string& of_listener) {
  if (hostnames.empty()) return of_listener.empty() ? Hosts() : Hosts{of_listener};
  Hosts hosts;
  for (const Json& each : hostnames) {
    std::string host = text_of(each);
    if (!of_listener.empty() && !routing::host_matches(of_listener, host)) {
      if (!routing::host_matches(host, of_listener)) continue;
      host = of_listener;
    }
    if (std::ranges::count(hosts, host) == 0) hosts.push_back(std::move(host));
  }
  return hosts.empty() ? std::nullopt : std::optional(std::move(hosts));
}

class RouteCompiler {
 public:
  RouteCompiler(const Kind& kind, const std::string& key, const Object& object,
                const Surroundings& surroundings)
      : key_(key),
        from_{kind, namespace_in(key)},
        spec_(parse_json(object.content)),
        surroundings_(surroundings),
        gateway_(surroundings.gateway),
        compiled_{.generation = object.generation, .created = object.created} {}

  CompiledRoute compile() && {
    const Json& parents = at(spec_, "parentRefs");
    for (size_t place = 0; gateway_.is_ours && place < parents.size(); ++place) {
      if (names_gateway(parents[place], from_.space, gateway_.key))
        compiled_.parents.push_back({place, attach(parents[place])});
    }
    if (compiled_.parents.empty()) return std::move(compiled_);
    const Json& rules = at(spec_, "rules");
    size_t faulty = 0;
    for (size_t place = 0; place < rules.size(); ++place)
      faulty += add_rule(rules[place], place) ? 0 : 1;
    if (faulty > 0 && faulty == rules.size()) {
      for (CompiledRoute::Parent& parent : compiled_.parents) {
        if (!parent.unaccepted) parent.unaccepted = {"UnsupportedValue", compiled_.fault};
      }
    } else {
      for (const auto& [place, hosts] : attached_) compiled_.listeners.push_back(place);
    }
    finish();
    return std::move(compiled_);
  }

 private:
  std::optional<Flaw> attach(const Json& parent) {
    const auto space = surroundings_.namespaces.find(from_.space);
    const Json labels =
        space != surroundings_.namespaces.end() ? parse_json(space->second.content) : Json();
    bool is_named = false;
    bool is_allowed = false;
    bool is_attached = false;
    for (size_t place = 0; place < gateway_.listeners.size(); ++place) {
      const GatewayListener& listener = gateway_.listeners[place];
      if (text_at(parent, "sectionName", listener.name) != listener.name ||
          number_at(parent, "port", listener.port) != listener.port)
        continue;
      is_named = true;

      if (!listener.allows(from_, namespace_in(gateway_.key), labels)) continue;
      is_allowed = true;
      std::optional<Hosts> hosts = common_hosts(at(spec_, "hostnames"), listener.hostname);
      if (!hosts) continue;
      is_attached = true;
      attached_[place] = std::move(*hosts);
    }
    if (is_attached) return std::nullopt;
    if (is_allowed)
      return Flaw{"NoMatchingListenerHostname",
                  "No listener has a hostname in common with the route."};
    if (is_named)
      return Flaw{
          "NotAllowedByListeners",
          "The allowedRoutes of the listeners do not cover the route's namespace and kind."};
    return Flaw{"NoMatchingParent", "The Gateway has no such listener."};
  }

  // False if it has a fault.
  bool add_rule(const Json& rule, size_t place) {
    const std::string name =
        fmt::format("{}{}/{}", key_, &from_.kind == &kGrpcRoute ? "/grpc" : "", place);
    const RuleHandling handling(rule, from_, name, surroundings_, compiled_.findings);
    std::string fault = handling.fault();
    const Json any = Json::array({Json::object()});
    for (const Json& match : at(rule, "matches").empty() ? any : at(rule, "matches")) {
      try {
        add_match(&from_.kind == &kGrpcRoute ? read_grpc_match(match) : read_http_match(match),
                  handling);
      } catch (const Unsupported& reason) {
        fault = reason.what();
      }
    }
    if (!fault.empty() && compiled_.fault.empty())
      compiled_.fault = fmt::format("Dropped Rule {}: {}", place, fault);
    return fault.empty();
  }

  void add_match(const routing::Rule& rule, const RuleHandling& handling) {
    for (const auto& [place, hosts] : attached_) {
      const GatewayListener& listener = gateway_.listeners[place];
      if (!listener.can_serve()) continue;

      config::RouteSettings& route = routes_.emplace_back(
          config::RouteSettings{.name = key_,
                                .rule = rule,
                                .is_alias = !routes_.empty(),
                                .max_body = surroundings_.file.limits.max_body});
      route.rule.conditions.hosts = hosts;
      route.rule.conditions.section = listener.section;
      handling.apply(listener, route);
    }
  }

  // Its routes count as one, with one set of metrics.
  void finish() {
    const auto patterns = std::make_shared<std::vector<routing::Pattern>>();
    for (const config::RouteSettings& route : routes_) {
      const routing::Pattern& pattern = route.rule.pattern;
      if (std::ranges::count(*patterns, pattern.text(), &routing::Pattern::text) == 0)
        patterns->push_back(pattern);
    }
    const config::Position position{
        std::make_shared<const std::string>(fmt::format("{} {}", from_.kind.name, key_))};
    config::Fingerprint digest;
    for (config::RouteSettings& route : routes_) {
      route.position = position;
      if (routes_.size() > 1) route.listed_patterns = patterns;
      config::KeyDigests action;
      route.action->add_digests(action);
      digest.add(config::digest_of(route.rule.conditions.section, route.rule.conditions.hosts,
                                   action, route.plugins.size()));
      compiled_.routes.push_back(std::make_shared<const config::RouteSettings>(std::move(route)));
    }
    if (routes_.empty()) {
      compiled_.findings.upstreams.clear();
      compiled_.findings.plugins.clear();
      return;
    }
    for (const auto& upstream : compiled_.findings.upstreams) digest.add(upstream->fingerprint);
    compiled_.digest = config::digest_of(digest.value(), key_, compiled_.created, dump(spec_));
  }

  const std::string& key_;
  Referrer from_;
  Json spec_;
  const Surroundings& surroundings_;
  const ServedGateway& gateway_;
  // By the listener's place.
  std::map<size_t, Hosts> attached_;
  std::vector<config::RouteSettings> routes_;
  CompiledRoute compiled_;
};

}  // namespace

Conditions CompiledRoute::conditions_for(const Parent& parent) const {
  Conditions conditions = {condition_of("Accepted", parent.unaccepted),
                           condition_of("ResolvedRefs", findings.unresolved)};
  if (!fault.empty() && !parent.unaccepted)
    conditions.push_back({"PartiallyInvalid", true, "UnsupportedValue", fault});
  return conditions;
}

bool names_gateway(const Json& reference, std::string_view space, const std::string& gateway) {
  return text_at(reference, "group", kGatewayGroup) == kGatewayGroup &&
         text_at(reference, "kind", kGateway.name) == kGateway.name &&
         key_of(text_at(reference, "namespace", space), text_at(reference, "name")) == gateway;
}

CompiledRoute compile_route(const Kind& kind, const std::string& key, const Object& object,
                            const Surroundings& surroundings) {
  return RouteCompiler(kind, key, object, surroundings).compile();
}

}  // namespace waypost::kubernetes
