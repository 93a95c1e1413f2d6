#include "waypost/telemetry/metrics/metrics.h"

#include <mutex>
#include <utility>

#include "waypost/telemetry/metrics/registry.h"

namespace waypost::telemetry {

Metrics::Metrics(size_t workers, std::string version)
    : registry_(std::make_unique<Registry>(workers, std::move(version))),
      unmatched_(route("unmatched", "")) {}

Metrics::~Metrics() = default;

std::shared_ptr<RouteStats> Metrics::route(std::string_view name, std::string_view version) {
  const std::lock_guard lock(registry_->mutex);
  return registry_->route(name, version);
}

std::shared_ptr<UpstreamStats> Metrics::upstream(std::string_view name) {
  const std::lock_guard lock(registry_->mutex);
  return registry_->upstreams.find_or_add(Identity(name));
}

std::shared_ptr<ServerStats> Metrics::server(std::string_view upstream, std::string_view server) {
  const std::lock_guard lock(registry_->mutex);
  return registry_->servers.find_or_add(Identity(upstream, server));
}

std::shared_ptr<ListenerStats> Metrics::listener(std::string_view name) {
  const std::lock_guard lock(registry_->mutex);
  return registry_->listeners.find_or_add(Identity(name));
}

std::shared_ptr<PluginStats> Metrics::plugin(std::string_view name) {
  const std::lock_guard lock(registry_->mutex);
  return registry_->plugins.find_or_add(Identity(name));
}

std::shared_ptr<CacheStats> Metrics::cache(std::string_view name) {
  const std::lock_guard lock(registry_->mutex);
  return registry_->caches.find_or_add(Identity(name));
}

const std::shared_ptr<TrafficStats>& Metrics::traffic() const { return registry_->traffic; }

void Metrics::set_table(size_t route_count, std::string hash) {
  const std::lock_guard lock(registry_->mutex);
  registry_->config.route_count = route_count;
  registry_->config.hash = std::move(hash);
}

void Metrics::set_certificate_expiry_times(std::map<std::string, WallTime> times) {
  decltype(ConfigStatus::certificate_expiry_times) by_file;
  by_file.merge(times);
  const std::lock_guard lock(registry_->mutex);
  registry_->config.certificate_expiry_times.swap(by_file);
}

void Metrics::set_managed_certificates(ManagedCertificates certificates) {
  const std::lock_guard lock(registry_->mutex);
  registry_->config.managed_certificates.swap(certificates);
}

void Metrics::record_reload(bool succeeded) {
  const std::lock_guard lock(registry_->mutex);
  ++(succeeded ? registry_->config.reload_successes : registry_->config.reload_failures);
  registry_->config.last_reload_succeeded = succeeded;
  // Keeps memory bounded in a gateway that nobody scrapes.
  registry_->sweep();
}

void Metrics::clear_reload_failure() {
  const std::lock_guard lock(registry_->mutex);
  registry_->config.last_reload_succeeded = true;
}

std::shared_ptr<std::atomic<uint64_t>> Metrics::dropped_log_lines() const {
  return registry_->dropped_log_lines;
}

Scrape Metrics::begin_scrape() const { return Scrape(*registry_); }

}  // namespace waypost::telemetry
