#include "waypost/server/listeners.h"

#include <algorithm>

namespace waypost::server {
namespace {

// Port 0 is a different port each time, so there the name tells listeners apart.
bool is_same_listener(const config::ListenerSettings& a, const config::ListenerSettings& b) {
  return a.address == b.address &&
         (a.address.is_unix() || a.address.port() != 0 || a.name == b.name);
}

// A socket unit names its sockets, or binds "any address" in one family or the other.
bool is_activated_for(const config::ListenerSettings& wanted,
                      const config::ListenerSettings& activated) {
  const net::SocketAddress& a = wanted.address;
  const net::SocketAddress& b = activated.address;
  return wanted.name == activated.name || a == b ||
         (a.port() != 0 && a.port() == b.port() && a.ip().is_unspecified() &&
          b.ip().is_unspecified());
}

// Removes the first listener that suits, so that no socket is given out twice. Null if none does.
template <typename Suits>
std::shared_ptr<net::ListeningSocket> take_socket(std::vector<Listener>& from,
                                                  const config::ListenerSettings& wanted,
                                                  Suits suits) {
  const auto found = std::ranges::find_if(
      from, [&](const Listener& listener) { return suits(wanted, listener.settings); });
  if (found == from.end()) return nullptr;
  std::shared_ptr<net::ListeningSocket> socket = std::move(found->socket);
  from.erase(found);
  return socket;
}

class Binder {
 public:
  Binder(const Listeners& current, const std::vector<config::ListenerSettings>& wanted)
      : activated_(current.activated) {
    for (const Listener& listener : current.own()) {
      const bool stays = std::ranges::any_of(wanted, [&](const auto& settings) {
        return is_same_listener(settings, listener.settings);
      });
      (stays ? staying_ : leaving_).push_back(listener);
    }
  }

  Result<Listener> bind(const config::ListenerSettings& wanted) {
    if (auto socket = take_socket(staying_, wanted, is_same_listener))
      return Listener{wanted, socket};
    if (auto socket = take_socket(activated_, wanted, is_activated_for))
      return Listener{wanted, socket};
    std::vector<const net::ListeningSocket*> replaced;
    for (const Listener& listener : leaving_) {
      if (wanted.address.port() != 0 && listener.socket->address().port() == wanted.address.port())
        replaced.push_back(listener.socket.get());
    }
    Result<std::shared_ptr<net::ListeningSocket>> socket =
        net::ListeningSocket::open(wanted.address, replaced);
    if (!socket) return socket.error();
    return Listener{wanted, *socket};
  }

 private:
  std::vector<Listener> staying_;
  std::vector<Listener> leaving_;
  std::vector<Listener> activated_;
};

}  // namespace

std::vector<Listener> Listeners::own() const {
  std::vector<Listener> list = traffic;
  if (admin) list.push_back(*admin);
  std::erase_if(list, [this](const Listener& listener) {
    return std::ranges::count(activated, listener.socket, &Listener::socket) > 0;
  });
  return list;
}

void Listeners::set_owns_socket_files(bool owns) const {
  for (const Listener& listener : own()) listener.socket->set_owns_file(owns);
}

Result<Listeners> bind_listeners(const config::Settings& settings, const Listeners& current,
                                 telemetry::Metrics& metrics) {
  std::vector<config::ListenerSettings> wanted = settings.listeners;
  if (settings.admin) wanted.push_back({.name = "admin", .address = settings.admin->address});

  Binder binder(current, wanted);
  Listeners bound{.activated = current.activated};
  for (const config::ListenerSettings& each : wanted) {
    Result<Listener> listener = binder.bind(each);
    if (!listener) return listener.error();
    bound.traffic.push_back(std::move(*listener));
  }
  if (settings.admin) {
    bound.admin = std::move(bound.traffic.back());
    bound.traffic.pop_back();
  }
  for (Listener& listener : bound.traffic) {
    listener.stats = metrics.listener(listener.settings.name);
    if (!listener.settings.tls) continue;
    const auto before = std::ranges::find(current.traffic, listener.socket, &Listener::socket);
    listener.tls = std::make_shared<ListenerTls>(
        *listener.settings.tls, before != current.traffic.end() ? before->tls.get() : nullptr);
  }
  return bound;
}

}  // namespace waypost::server
