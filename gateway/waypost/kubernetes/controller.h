#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "waypost/config/settings.h"
#include "waypost/kubernetes/api/access.h"
#include "waypost/net/event_loop.h"
#include "waypost/upstream/sources/service.h"

namespace waypost::kubernetes {

// Whether a table needs an API server at all.
bool is_needed(const config::Settings& file);

// All that one process does with one API server. Lives on its loop's thread, where events come too.
class Controller : Pinned {
 public:
  using SettingsPointer = std::shared_ptr<const config::Settings>;

  struct Events {
    // extend() may now give something else, or is_synced() may have become true.
    std::function<void()> on_outdated;
    std::function<void(upstream::ServiceDirectory::Changes)> on_endpoints;
  };

  // `filter_types` must outlast it.
  Controller(net::EventLoop& loop, const config::KubernetesSettings& settings, Access access,
             const config::PluginTypes& filter_types, const Events& events);
  ~Controller();

  // Whether it is for that server and that Gateway.
  bool suits(const config::KubernetesSettings& settings) const;
  // The file's settings with the Gateway's listeners and routes. They are those of the file alone
  // until all of the cluster's state has come.
  SettingsPointer extend(const SettingsPointer& file);
  // Whether the last result of that had all of it.
  bool is_synced() const;
  // That result is live, though the listeners of these names could not be bound, for these causes.
  void on_live(const config::Settings& settings, std::map<std::string, std::string> unbound);
  // Leaves the writing of statuses to other replicas. `on_done` follows within a second.
  void resign(std::function<void()> on_done);

 private:
  // So that no other layer has to read the JSON library.
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace waypost::kubernetes
