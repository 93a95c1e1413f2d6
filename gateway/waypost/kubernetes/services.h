#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/config/settings.h"
#include "waypost/kubernetes/api/reflector.h"
#include "waypost/upstream/sources/service.h"

namespace waypost::kubernetes {

// Watches Services and their EndpointSlices, and tells of the endpoints of the ports that are in
// use.
class Services : Pinned {
 public:
  struct Events {
    // With the key of a Service that has changed.
    std::function<void(const std::string&)> on_change;
    std::function<void()> on_synced;
    std::function<void(upstream::ServiceDirectory::Changes)> on_endpoints;
  };

  // Unless it `watches_all`, it watches only those in use, which takes no right outside their
  // namespaces.
  Services(Client& client, bool watches_all, Events events);

  // From now on, the ports that these upstreams name are in use.
  void follow(std::vector<std::shared_ptr<const config::UpstreamSettings>> upstreams);
  bool is_synced() const;
  // Null if there is no such Service.
  const Object* find(std::string_view key) const;
  // Of a Service's content: the TCP port of this name or number. Null if there is none.
  static const Json* port_of(const Json& service, std::string_view port);

 private:
  struct Watch {
    Watch(Services& owner, const std::string& key);
    bool is_synced() const { return services.is_synced() && slices.is_synced(); }

    Reflector services;
    Reflector slices;
  };

  const Watch* watch_of(std::string_view key) const;
  void on_service(const Reflector::Change& change);
  void on_slice(const Reflector::Change& change);
  void on_synced();
  void note_changed(const std::string& service);
  void publish();
  std::vector<net::SocketAddress> endpoints_of(const Watch& watch, const config::ServicePort& port);

  Client& client_;
  Events events_;
  // By the Service's key. One for the empty key has them all.
  std::map<std::string, Watch, std::less<>> watches_;
  // The keys of a Service and of one of its slices.
  std::set<std::pair<std::string, std::string>> slices_;
  // Sorted by address, so that a change among thousands is quick to find.
  std::vector<std::shared_ptr<const config::UpstreamSettings>> followed_;
  // How many of those name each.
  std::map<config::ServicePort, size_t> in_use_;
  std::set<config::ServicePort> unpublished_;
  net::Task publish_task_{bind<&Services::publish>(this)};
};

}  // namespace waypost::kubernetes
