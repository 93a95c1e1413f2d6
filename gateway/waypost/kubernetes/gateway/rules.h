#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "waypost/actions/proxy/proxy.h"
#include "waypost/kubernetes/gateway/backends.h"

namespace waypost::kubernetes {

// All that a route may refer to.
struct Surroundings {
  const config::Settings& file;
  const config::PluginTypes& filter_types;
  const ServedGateway& gateway;
  const Objects& namespaces;
  Backends& backends;
};

// What the rules of one route have found out and made.
struct Findings {
  // The keys of the Services that they name, whether or not those exist.
  std::vector<std::string> services;
  std::vector<std::shared_ptr<const config::UpstreamSettings>> upstreams;
  // Those of their filters, and not the table's.
  config::PluginList plugins;
  // The first.
  std::optional<Flaw> unresolved;
};

// What one rule of a route does with its requests. A rule that cannot be carried out fails them:
// left to another rule, they might pass a filter by.
class RuleHandling {
 public:
  // `name` is the start of its plugins' names.
  RuleHandling(const Json& rule, const Referrer& from, const std::string& name,
               const Surroundings& surroundings, Findings& findings);

  // Sets the action and the plugins.
  void apply(const GatewayListener& listener, config::RouteSettings& route) const;
  // Empty unless the rule has something that is not supported.
  const std::string& fault() const { return fault_; }

 private:
  void read(const Json& rule);
  void read_filter(Json filter);
  // False if the filter is of another type.
  bool add_plugin(const Json& filter, const std::string& name, config::PluginList& plugins);
  void check_parameters(const config::PluginSettings& plugin) const;
  void read_rewrite(const Json& rewrite);
  void read_mirror(const Json& mirror);
  void read_timeouts(const Json& timeouts);
  void read_backends(const Json& references);
  std::shared_ptr<const config::UpstreamSettings> resolve(const Json& reference);
  void note_unresolved(Flaw flaw);

  const Referrer& from_;
  const std::string& name_;
  const Surroundings& surroundings_;
  Findings& findings_;
  config::PluginList plugins_;
  std::shared_ptr<actions::Proxy> proxy_ = std::make_shared<actions::Proxy>();
  Json redirect_;
  // Whether every match is of a prefix, and so has a `${rest}`.
  bool takes_prefixes_;
  bool lacks_filter_ = false;
  bool names_no_backend_ = false;
  std::string fault_;
};

}  // namespace waypost::kubernetes
