#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "waypost/config/settings.h"
#include "waypost/kubernetes/gateway/references.h"

namespace waypost::kubernetes {

// One of a Gateway's listeners. Those on one port share a socket, and the host tells them apart.
struct GatewayListener {
  bool can_serve() const { return !unaccepted && (!is_https || !certificates.empty()); }
  // `labels` are those of the route's namespace.
  bool allows(const Referrer& route, std::string_view own_space, const Json& labels) const;

  std::string name;
  // What its routes have as their section.
  std::string section;
  // Empty for any.
  std::string hostname;
  uint16_t port = 0;
  bool is_https = false;
  std::vector<const Kind*> kinds;
  // Its `allowedRoutes.namespaces`.
  Json namespaces;
  std::vector<config::CertificateFiles> certificates;
  std::optional<net::TrustStore> client_ca;

  bool is_conflicted = false;
  std::optional<Flaw> unaccepted;
  std::optional<Flaw> unresolved;
};

// The Gateway that this process serves.
struct ServedGateway {
  std::string key;
  int64_t generation = 0;
  // False if there is none, or its class is another controller's. It then has no listeners.
  bool is_ours = false;
  bool lacks_class = false;
  std::optional<Flaw> unaccepted;
  std::vector<GatewayListener> listeners;
  // Its `spec.addresses`.
  Json addresses;
  // For backends that speak TLS.
  std::optional<config::CertificateFiles> client_certificate;
  // Some port names authorities for clients' certificates, but admits any client.
  bool has_insecure_fallback = false;
  std::optional<Flaw> unresolved;
};

// Nothing if the class is acceptable.
std::optional<Flaw> flaw_of_class(const Json& spec);

// `object` may be null.
ServedGateway read_gateway(const Object* object, const Objects& classes,
                           const config::Settings& file, References& references);

// One for each port that has a listener which can serve.
std::vector<config::ListenerSettings> sockets_of(const ServedGateway& gateway,
                                                 const config::KubernetesSettings& settings);
std::string socket_name(const ServedGateway& gateway, uint16_t port);

}  // namespace waypost::kubernetes
