#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "waypost/base/containers/state_registry.h"
#include "waypost/telemetry/metrics/metrics.h"
#include "waypost/upstream/cluster.h"
#include "waypost/upstream/health/health.h"
#include "waypost/upstream/sources/dns.h"
#include "waypost/upstream/sources/service.h"
#include "waypost/upstream/sources/source.h"

namespace waypost::upstream {

// Opens a source for each entry of each cluster's `servers`, keeps the cluster's members in step
// with those, and has their health watched. Lives on the control thread, so no worker waits for a
// source.
class Discovery : Pinned {
 public:
  Discovery(net::EventLoop& loop, StateRegistry& registry, telemetry::Metrics& metrics,
            size_t workers, std::function<void()> on_new_members);

  // Replaces the clusters that are followed. A name that stays in use keeps its addresses.
  // No `name_servers` means the system's.
  void follow(std::vector<std::shared_ptr<Cluster>> clusters,
              const std::vector<net::SocketAddress>& name_servers);

  // Takes each client certificate whose files now hold another, until the next follow().
  void renew_certificates();
  // The upstream's settings, with any certificate so taken.
  const config::UpstreamTls& tls_of(const config::UpstreamSettings& upstream) const;

  // The resolved addresses and the servers that are down, as lines of text; and the same for a new
  // process to start from, before its first follow(). A release must go on reading earlier ones'
  // lines.
  std::string save_state() const;
  void restore_state(std::string_view upstream_state);

  const std::vector<std::shared_ptr<Cluster>>& clusters() const { return clusters_; }
  const Health& health() const { return health_; }
  ServiceDirectory& services() { return services_; }

 private:
  // One for each entry of a cluster's `servers`, in their order.
  struct Sources {
    Cluster::Listing listing;
    // For each of its entries.
    std::vector<std::unique_ptr<ServerSource>> each;
    // The last call of follow() that had the cluster.
    uint64_t edition = 0;
  };

  Sources open_sources(Cluster& cluster);
  void follow_moves();

  std::unique_ptr<ServerSource> open_source(const config::UpstreamServer& listed, Cluster& cluster);
  void on_source_changed(Cluster& cluster);
  void update(Cluster& cluster);
  void publish_updates();
  std::shared_ptr<Server> server_at(const net::SocketAddress& address,
                                    const config::UpstreamServer& listed,
                                    const config::UpstreamSettings& upstream);

  net::EventLoop& loop_;
  StateRegistry& registry_;
  telemetry::Metrics& metrics_;
  size_t workers_;
  std::function<void()> on_new_members_;
  Health health_;
  DnsSources dns_;
  ServiceDirectory services_;
  // Inherited: the descriptions of servers that were down.
  std::set<std::string> known_down_;
  std::vector<std::shared_ptr<Cluster>> clusters_;
  std::unordered_map<const Cluster*, Sources> sources_;
  uint64_t edition_ = 0;
  // One name may change many clusters, which are then published together.
  net::Task publish_task_{bind<&Discovery::publish_updates>(this)};
  // By the upstream's name.
  std::map<std::string, config::UpstreamTls> renewed_tls_;
};

}  // namespace waypost::upstream
