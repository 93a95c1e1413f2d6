#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "waypost/base/containers/state_registry.h"
#include "waypost/config/settings.h"
#include "waypost/net/tls/challenges.h"
#include "waypost/pipeline/plan/outcome.h"
#include "waypost/plugin/host/worker_plugin.h"
#include "waypost/telemetry/metrics/metrics.h"
#include "waypost/upstream/cluster.h"

namespace waypost::cache {
class Cache;
}

namespace waypost::pipeline {

using Caches = std::vector<std::shared_ptr<cache::Cache>>;

// A cache on one route's list.
struct RouteCache {
  size_t place = 0;
  std::shared_ptr<cache::Cache> cache;
  // For cache::Use.
  uint64_t scope = 0;
};

// The few table-wide settings that a request needs after it has been routed.
struct Policy {
  routing::RouterOptions routing;
  bool exact_paths = false;
  Duration idle_timeout{};
  uint64_t inspected_body = 0;
  bool responds_with_id = false;
  config::ErrorPages error_pages;
  std::shared_ptr<const config::LogContent> log_content;
  // Each may be null.
  std::shared_ptr<const config::GroupErrors> group_errors;
  std::shared_ptr<const config::PathMask> path_mask;

  SharedErrorPages pages() const { return {error_pages, group_errors.get()}; }
};

using Clusters = std::vector<std::shared_ptr<upstream::Cluster>>;

// A route joined to its lasting state. A copy keeps alive all that a request on it can need, and
// nothing else of the table.
struct Route {
  // Null for the requests that no route takes.
  std::shared_ptr<const config::RouteSettings> settings;
  std::shared_ptr<const Policy> policy;
  std::shared_ptr<telemetry::RouteStats> stats;
  // In the order of config::Action::upstreams(). Null where there are none.
  std::shared_ptr<const Clusters> clusters;
  // Those of the settings, and then any migrator, validator and handler.
  plugin::Chain plugins;
  // Null if it has none.
  std::shared_ptr<const std::vector<RouteCache>> caches;
  // For a retired route: how many of the last of `plugins` only find out who is calling.
  size_t inquirers = 0;
  // Where a claim may choose another: the route in each of its versions, by age.
  std::shared_ptr<const std::vector<Route>> versions;
};

// Where a table finds the state that outlasts it.
struct LastingState {
  StateRegistry& registry;
  telemetry::Metrics& metrics;
  size_t workers;
  // Null where no certificates are managed at all.
  std::shared_ptr<const net::Challenges> challenges;
};

// Settings made ready to serve. Immutable, and shared by all workers. It is built and freed on the
// loader thread.
class RouteTable : Pinned {
 public:
  // With `previous` it is quicker to make, if the two have most of their parts in common.
  RouteTable(std::shared_ptr<const config::Settings> settings, const LastingState& state,
             const RouteTable* previous = nullptr);

  const config::Settings& settings() const { return *settings_; }
  const Clusters& clusters() const { return clusters_; }
  const Caches& caches() const { return caches_; }
  // For spans. Null while tracing is off.
  const std::shared_ptr<upstream::Cluster>& collector() const { return collector_; }
  const std::shared_ptr<telemetry::TrafficStats>& traffic() const { return traffic_; }
  const std::vector<plugin::Binding>& plugins() const { return plugins_; }
  const std::shared_ptr<plugin::Instance>& instance_of(const config::PluginSettings& plugin) const {
    return instances_.at(&plugin);
  }

  const Route& route_for(const Plan& plan) const {
    if (plan.route != nullptr) return routes_[plan.match.rule];
    return plan.retired != nullptr ? retired_.at(plan.retired) : unmatched_;
  }
  // In file order.
  const std::vector<Route>& routes() const { return routes_; }
  const Route& unmatched() const { return unmatched_; }
  // Null unless a listener has automatic certificates.
  const net::Challenges* challenges() const { return challenges_.get(); }
  // For the answers to those, which pass no plugin.
  const Route& challenge_route() const { return challenge_route_; }

 private:
  plugin::Chain chain_of(const config::PluginList& plugins) const;
  Route once_retired(const Route& route) const;
  void link_versions();

  std::shared_ptr<const config::Settings> settings_;
  std::shared_ptr<telemetry::TrafficStats> traffic_;
  Clusters clusters_;
  Caches caches_;
  std::shared_ptr<upstream::Cluster> collector_;
  std::vector<plugin::Binding> plugins_;
  std::unordered_map<const config::PluginSettings*, std::shared_ptr<plugin::Instance>> instances_;
  std::vector<Route> routes_;
  // What each route that has a sunset is after it.
  std::unordered_map<const config::RouteSettings*, Route> retired_;
  Route unmatched_;
  std::shared_ptr<const net::Challenges> challenges_;
  Route challenge_route_;
};

}  // namespace waypost::pipeline
