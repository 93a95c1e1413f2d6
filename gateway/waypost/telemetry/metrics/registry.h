#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "waypost/base/time.h"
#include "waypost/telemetry/metrics/cache_stats.h"
#include "waypost/telemetry/metrics/counters.h"
#include "waypost/telemetry/metrics/managed_certificate.h"
#include "waypost/telemetry/metrics/stats.h"
#include "waypost/telemetry/metrics/stats_table.h"

namespace waypost::telemetry {

struct ConfigStatus {
  size_t route_count = 0;
  std::string hash;
  uint64_t reload_successes = 0;
  uint64_t reload_failures = 0;
  bool last_reload_succeeded = true;
  std::map<std::string, WallTime, std::less<>> certificate_expiry_times;
  ManagedCertificates managed_certificates;
};

// What Metrics keeps, and a Scrape reads. Both hold `mutex` for all that is declared after it.
struct Registry {
  Registry(size_t workers, std::string version_text);

  std::shared_ptr<RouteStats> route(std::string_view name, std::string_view route_version);
  // Ends the series that nobody else holds.
  void sweep();

  const std::string version;
  const std::shared_ptr<TrafficStats> traffic;
  const std::shared_ptr<std::atomic<uint64_t>> dropped_log_lines =
      std::make_shared<std::atomic<uint64_t>>(0);

  std::mutex mutex;
  StatsTable<RouteStats> routes;
  // What versions that are gone had added to the histograms of routes that remain.
  std::map<std::string, Histogram::Totals, std::less<>> past_durations;
  StatsTable<UpstreamStats> upstreams;
  StatsTable<ServerStats> servers;
  StatsTable<ListenerStats> listeners;
  StatsTable<PluginStats> plugins;
  StatsTable<CacheStats> caches;
  ConfigStatus config;
};

}  // namespace waypost::telemetry
