#include "waypost/server/listeners.h"

#include <algorithm>

namespace waypost::server {
namespace {

// Port 0 is a different port each time, so there the name tells listeners apart.
bool is_same_listener(const config::ListenerSettings& a, const config::ListenerSettings& b) {
  return a.address == b.address &&
         (a.address.is_unix() || a.address.port() != 0 || a.name == b.name);
}

using Sockets = std::vector<std::shared_ptr<net::ListeningSocket>>;

// A socket unit may bind "any address" in one family, in the other, or in each.
bool is_activated_at(const net::SocketAddress& wanted, const net::SocketAddress& activated) {
  return wanted == activated || (wanted.port() != 0 && wanted.port() == activated.port() &&
                                 wanted.ip().is_unspecified() && activated.ip().is_unspecified());
}

class Binder {
 public:
  Binder(const Listeners& current, const std::vector<config::ListenerSettings>& wanted)
      : wanted_(wanted), activated_(current.activated) {
    for (const Listener& listener : current.own()) {
      const bool stays = std::ranges::any_of(wanted, [&](const auto& settings) {
        return is_same_listener(settings, listener.settings);
      });
      (stays ? staying_ : leaving_).push_back(listener);
    }
  }

  // For a member of `wanted`.
  Result<Sockets> bind(const config::ListenerSettings& listener) {
    Sockets sockets;
    if (auto socket = take_staying(listener)) sockets.push_back(std::move(socket));
    for (const Listener& activated : activated_) {
      if (owner_of(activated.settings) == &listener) sockets.push_back(activated.socket);
    }
    if (!sockets.empty()) return sockets;
    Result<std::shared_ptr<net::ListeningSocket>> socket = open(listener.address);
    if (!socket) return socket.error();
    return Sockets{*socket};
  }

 private:
  // Removes it, so that no socket is given out twice. Null if there is none.
  std::shared_ptr<net::ListeningSocket> take_staying(const config::ListenerSettings& listener) {
    const auto found = std::ranges::find_if(
        staying_, [&](const Listener& old) { return is_same_listener(listener, old.settings); });
    if (found == staying_.end()) return nullptr;
    std::shared_ptr<net::ListeningSocket> socket = std::move(found->socket);
    staying_.erase(found);
    return socket;
  }

  const config::ListenerSettings* listener_at(const net::SocketAddress& activated) const {
    const auto found = std::ranges::find_if(wanted_, [&](const auto& listener) {
      return is_activated_at(listener.address, activated);
    });
    return found == wanted_.end() ? nullptr : &*found;
  }

  // All the sockets of a unit have one name, so an address says more. Null if nothing fits.
  const config::ListenerSettings* owner_of(const config::ListenerSettings& socket) const {
    if (const auto* listener = listener_at(socket.address)) return listener;
    // The same port of the same unit, as for the other family.
    for (const Listener& other : activated_) {
      const bool is_twin = other.settings.name == socket.name && socket.address.port() != 0 &&
                           other.settings.address.port() == socket.address.port();
      if (const auto* listener = is_twin ? listener_at(other.settings.address) : nullptr)
        return listener;
    }
    const auto named = std::ranges::find(wanted_, socket.name, &config::ListenerSettings::name);
    return named == wanted_.end() ? nullptr : &*named;
  }

  Result<std::shared_ptr<net::ListeningSocket>> open(const net::SocketAddress& address) const {
    std::vector<const net::ListeningSocket*> replaced;
    for (const Listener& listener : leaving_) {
      if (address.port() != 0 && listener.socket->address().port() == address.port())
        replaced.push_back(listener.socket.get());
    }
    return net::ListeningSocket::open(address, replaced);
  }

  const std::vector<config::ListenerSettings>& wanted_;
  const std::vector<Listener>& activated_;
  std::vector<Listener> staying_;
  std::vector<Listener> leaving_;
};

}  // namespace

std::vector<Listener> Listeners::own() const {
  std::vector<Listener> list = traffic;
  list.insert(list.end(), admin.begin(), admin.end());
  std::erase_if(list, [this](const Listener& listener) {
    return std::ranges::count(activated, listener.socket, &Listener::socket) > 0;
  });
  return list;
}

Sockets Listeners::admin_sockets() const {
  Sockets sockets;
  sockets.reserve(admin.size());
  for (const Listener& listener : admin) sockets.push_back(listener.socket);
  return sockets;
}

void Listeners::set_owns_socket_files(bool owns) const {
  for (const Listener& listener : own()) listener.socket->set_owns_file(owns);
}

Result<Listeners> bind_listeners(const config::Settings& settings, const Listeners& current,
                                 telemetry::Metrics& metrics,
                                 const std::shared_ptr<const net::Challenges>& challenges) {
  using Origin = config::ListenerSettings::Origin;
  std::vector<config::ListenerSettings> wanted = settings.listeners;
  if (wanted.front().origin == Origin::kStandIn) wanted.clear();
  if (settings.admin) wanted.push_back({.name = "admin", .address = settings.admin->address});

  Binder binder(current, wanted);
  Listeners bound{.activated = current.activated};
  for (const config::ListenerSettings& each : wanted) {
    const Result<Sockets> sockets = binder.bind(each);
    if (!sockets && each.origin != Origin::kGateway) return sockets.error();
    if (!sockets) {
      bound.unbound[each.name] = sockets.error().message;
      continue;
    }
    std::vector<Listener>& list =
        settings.admin && &each == &wanted.back() ? bound.admin : bound.traffic;
    for (const auto& socket : *sockets) list.push_back({each, socket});
  }
  for (Listener& listener : bound.traffic) {
    listener.stats = metrics.listener(listener.settings.name);
    if (!listener.settings.tls) continue;
    const auto before = std::ranges::find(current.traffic, listener.socket, &Listener::socket);
    listener.tls = std::make_shared<ListenerTls>(
        *listener.settings.tls, before != current.traffic.end() ? before->tls.get() : nullptr,
        challenges);
  }
  return bound;
}

}  // namespace waypost::server
