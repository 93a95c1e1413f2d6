#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "waypost/kubernetes/gateway/listeners.h"
#include "waypost/kubernetes/services.h"

namespace waypost::kubernetes {

// One BackendTLSPolicy.
struct TlsPolicy {
  struct Target {
    std::string service;
    // The name of a port, or empty for all.
    std::string section;

    bool operator==(const Target&) const = default;
  };

  std::string key;
  int64_t generation = 0;
  std::vector<Target> targets;
  config::UpstreamTls tls;
  // With this, requests to its targets fail: they must not go unprotected instead.
  std::optional<Flaw> unusable;
  std::optional<Flaw> unresolved;
  // An older policy has one of its targets.
  bool is_conflicted = false;
};

// The oldest first.
std::vector<TlsPolicy> read_tls_policies(const Objects& policies, const ServedGateway& gateway,
                                         References& references);

// Turns a route's backendRefs into upstreams. Routes that name one port share its upstream.
class Backends {
 public:
  struct Backend {
    // Null if requests for it are to fail.
    std::shared_ptr<const config::UpstreamSettings> upstream;
    std::optional<Flaw> unresolved;
  };

  Backends(const Services& services, const References& references,
           const std::vector<TlsPolicy>& policies)
      : services_(services), references_(references), policies_(policies) {}

  Backend resolve(const Json& reference, const Referrer& from);
  void forget_unused();

 private:
  const TlsPolicy* policy_for(const std::string& service, const std::string& port_name) const;
  std::shared_ptr<const config::UpstreamSettings> share(config::UpstreamSettings upstream);

  const Services& services_;
  const References& references_;
  const std::vector<TlsPolicy>& policies_;
  std::map<uint64_t, std::weak_ptr<const config::UpstreamSettings>> by_fingerprint_;
};

}  // namespace waypost::kubernetes
