#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "waypost/base/result.h"
#include "waypost/net/sockets/listening_socket.h"

#include "waypost/config/settings.h"
#include "waypost/server/listener_tls.h"
#include "waypost/telemetry/metrics/metrics.h"

namespace waypost::server {

struct Listener {
  config::ListenerSettings settings;
  std::shared_ptr<net::ListeningSocket> socket;
  // Null for the admin listener.
  std::shared_ptr<telemetry::ListenerStats> stats;
  // Null for plain text.
  std::shared_ptr<ListenerTls> tls;
};

// The listeners of one table, bound. One that systemd gave several sockets has an entry for each.
struct Listeners {
  std::vector<Listener> traffic;
  std::vector<Listener> admin;
  // Every socket from systemd, in use or not: nothing else could bind its address.
  std::vector<Listener> activated;
  // By name: why those of a Kubernetes Gateway could not be bound. The others serve regardless.
  std::map<std::string, std::string> unbound;

  // Those whose sockets a gateway bound.
  std::vector<Listener> own() const;
  std::vector<std::shared_ptr<net::ListeningSocket>> admin_sockets() const;
  // A socket that owns its file removes it when it closes.
  void set_owns_socket_files(bool owns) const;
};

// Binds what `settings` asks for, taking over from `current` each socket whose address stays. On
// an error, `current` is as it was.
Result<Listeners> bind_listeners(const config::Settings& settings, const Listeners& current,
                                 telemetry::Metrics& metrics,
                                 const std::shared_ptr<const net::Challenges>& challenges);

}  // namespace waypost::server
