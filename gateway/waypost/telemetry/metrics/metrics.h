#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "waypost/base/pinned.h"
#include "waypost/telemetry/metrics/cache_stats.h"
#include "waypost/telemetry/metrics/exposition.h"
#include "waypost/telemetry/metrics/managed_certificate.h"
#include "waypost/telemetry/metrics/stats.h"

namespace waypost::telemetry {

// The process's statistics, kept by identity: asking again for something that is still held gives
// the same object, so a reload keeps its counters. A series ends when its last holder lets go.
//
// Any thread may call these, but they lock, so ask while building a table and not for each request.
// Letting go takes no lock, and what was handed out may outlive the registry.
class Metrics : Pinned {
 public:
  static constexpr std::string_view kContentType = "text/plain; version=0.0.4; charset=utf-8";

  Metrics(size_t workers, std::string version);
  ~Metrics();

  // `version` is empty for an unversioned route.
  std::shared_ptr<RouteStats> route(std::string_view name, std::string_view version);
  // For requests that matched no route. Takes no lock.
  const std::shared_ptr<RouteStats>& unmatched() const { return unmatched_; }
  std::shared_ptr<UpstreamStats> upstream(std::string_view name);
  std::shared_ptr<ServerStats> server(std::string_view upstream, std::string_view server);
  std::shared_ptr<ListenerStats> listener(std::string_view name);
  std::shared_ptr<PluginStats> plugin(std::string_view name);
  std::shared_ptr<CacheStats> cache(std::string_view name);
  // Takes no lock.
  const std::shared_ptr<TrafficStats>& traffic() const;

  // Describes the table that is now live.
  void set_table(size_t route_count, std::string hash);
  // By the file of each certificate that is in use.
  void set_certificate_expiry_times(std::map<std::string, WallTime> times);
  void set_managed_certificates(ManagedCertificates certificates);
  // The load at start is not a reload.
  void record_reload(bool succeeded);
  // For a refused table that was put back as it was: all is well again, though nothing reloaded.
  void clear_reload_failure();

  // For the AccessLog to add to.
  std::shared_ptr<std::atomic<uint64_t>> dropped_log_lines() const;

  // This object must outlast its use.
  Scrape begin_scrape() const;

 private:
  std::unique_ptr<Registry> registry_;
  std::shared_ptr<RouteStats> unmatched_;
};

}  // namespace waypost::telemetry
