#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "waypost/acme/manager.h"
#include "waypost/base/containers/state_registry.h"
#include "waypost/net/event_loop.h"
#include "waypost/server/admin/routes.h"
#include "waypost/server/admin/server.h"
#include "waypost/server/listeners.h"
#include "waypost/server/overload/memory_watch.h"
#include "waypost/server/reload/reloader.h"
#include "waypost/server/systemd.h"
#include "waypost/server/upgrade/upgrade.h"
#include "waypost/server/workers.h"
#include "waypost/telemetry/access_log/access_log.h"
#include "waypost/telemetry/metrics/metrics.h"
#include "waypost/upstream/discovery.h"

namespace waypost::server {

// The running gateway. The thread that makes it becomes the control thread, which sees to signals,
// reloads, DNS and the admin port.
class Gateway : Pinned {
 public:
  // Serves the table that `source` gives until a signal ends it. False if it could not start, and
  // has then said why on stderr.
  // `filter_types` are the plugins that carry out a Kubernetes route's filters.
  static bool run(const TableSource& source, const config::PluginTypes& filter_types);

 private:
  Gateway(size_t workers, Listeners inherited);

  std::optional<Error> start(const TableSource& source, const config::PluginTypes& filter_types,
                             std::shared_ptr<const config::Settings> settings,
                             net::FileWatcher::SystemTime read_at);
  std::optional<Error> install(const Reloader::TablePointer& table, std::function<void()> on_live);
  Reloader::Hooks reload_hooks();
  void follow_caches(const pipeline::Caches& next);
  void shrink_caches();
  void take_managed_certificates();
  void hand_out_managed_certificates();
  void renew_certificates();
  void publish_expiry_times();
  void announce(const Listeners& next) const;

  void watch_signals();
  void on_reload_signal(short events);
  void on_reopen_signal(short events);
  void on_upgrade_signal(short events);
  void on_stop_signal(short events);
  void on_taken_over(pid_t successor);
  void close_listeners();
  // These only ever bring the deadline forward.
  void limit_drain_to_drain_timeout();
  void limit_drain(std::string_view key, Duration timeout);
  void check_drained();

  net::EventLoop loop_;
  // Those of the live table.
  pipeline::Caches caches_;
  MemoryWatch memory_{loop_, [this] { shrink_caches(); }};
  StateRegistry registry_;
  telemetry::Metrics metrics_;
  acme::Manager acme_;
  // As the listeners have them.
  acme::Standings managed_;
  pipeline::LastingState state_;
  telemetry::AccessLog access_log_;
  upstream::Discovery discovery_;
  Workers workers_;
  Listeners listeners_;
  // In an upgrade: the predecessor's, for the Gateway's listeners to take once those are known.
  std::vector<Listener> spare_;
  AdminRoutes admin_routes_;
  AdminServer admin_;
  std::optional<Reloader> reloader_;

  ServiceManager service_manager_;
  // From the process that this one replaces, until the first table is live.
  Handover handover_;
  Upgrade upgrade_;
  std::list<net::Watch> signals_;
  // Many certificates that come together are taken together.
  net::Timer managed_timer_{loop_, bind<&Gateway::take_managed_certificates>(this)};
  net::Timer drain_delay_timer_;
  net::Timer drain_check_timer_;
  Instant drain_deadline_ = kNever;
  // The setting that it comes from.
  std::string_view drain_deadline_key_;
  // After an upgrade, for connections to the admin port.
  Instant admin_deadline_ = kNever;
  bool is_stopping_ = false;
  bool was_told_to_stop_ = false;
  std::optional<pid_t> successor_;
};

}  // namespace waypost::server
