#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "waypost/upstream/cluster.h"
#include "waypost/upstream/health/connect_probe.h"
#include "waypost/upstream/health/prober.h"

namespace waypost::upstream {

// Watches over the servers of the live table: one prober for each that has a health check, and a
// probe for each that is ejected. Lives on the control thread.
class Health : Pinned {
 public:
  explicit Health(net::EventLoop& loop) : loop_(loop) {}

  // A server that stays keeps its state, and its prober too unless the check has changed.
  void follow(const Cluster& cluster);
  // Call it after follow() for any cluster that takes over its servers.
  void forget(const Cluster* cluster);

  // An OutlierDetector::Handler. Any thread may call it.
  void report_ejection(const std::shared_ptr<Server>& server,
                       const std::optional<Ejection>& ejection);

  // Why the server is not healthy. Empty if it is.
  std::string fault_of(const Server& server) const;

 private:
  class Monitor : Pinned {
   public:
    explicit Monitor(net::EventLoop& loop) : loop_(loop) {}
    ~Monitor();

    void configure(const Cluster& cluster, const Member& member);
    void report(const std::optional<Ejection>& ejection);
    std::string fault() const;
    // The one that it was last configured for.
    const Cluster* cluster() const { return cluster_; }

   private:
    void probe_while_ejected();

    net::EventLoop& loop_;
    const Cluster* cluster_ = nullptr;
    Member member_;
    std::shared_ptr<OutlierDetector> detector_;
    Duration connect_timeout_{};
    // These are large, and most servers have neither.
    std::unique_ptr<Prober> prober_;
    std::unique_ptr<ConnectProbe> connect_probe_;
    std::string ejection_reason_;
  };

  void drop(const Cluster* cluster, const std::vector<const Server*>& servers);

  net::EventLoop& loop_;
  std::map<const Server*, Monitor> monitors_;
  // Each list is sorted.
  std::map<const Cluster*, std::vector<const Server*>> followed_;
};

}  // namespace waypost::upstream
