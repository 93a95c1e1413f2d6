#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "waypost/base/containers/intrusive_list.h"
#include "waypost/config/settings.h"
#include "waypost/upstream/sources/source.h"

namespace waypost::upstream {

// The endpoints of Kubernetes Services, as whoever watches those has last told. It lives on the
// control thread, and outlasts its sources.
class ServiceDirectory : Pinned {
 public:
  using Addresses = std::optional<std::vector<net::SocketAddress>>;
  // With no addresses for a port that is going out of use.
  using Changes = std::vector<std::pair<config::ServicePort, Addresses>>;

  void apply(Changes changes);
  std::unique_ptr<ServerSource> open(const config::ServicePort& port,
                                     std::function<void()> on_change);

 private:
  class Source;

  struct Entry {
    Addresses addresses;
    IntrusiveList<Source> sources;
    bool is_watched = false;
  };
  using Entries = std::map<config::ServicePort, Entry>;

  void forget_if_unused(Entries::iterator entry);

  Entries entries_;
};

}  // namespace waypost::upstream
