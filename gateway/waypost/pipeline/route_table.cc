#include "waypost/pipeline/route_table.h"
#include "waypost/cache/cache.h"
#include "waypost/config/routes/conditions.h"
#include "waypost/pipeline/plan/versions.h"

#include <unordered_map>
#include <unordered_set>

namespace waypost::pipeline {
namespace {

std::shared_ptr<upstream::Cluster> cluster_for(
    const std::shared_ptr<const config::UpstreamSettings>& settings, const LastingState& state) {
  return state.registry.get<upstream::Cluster>(
      settings->name + '\n' + std::to_string(settings->fingerprint), [&] {
        return std::make_shared<upstream::Cluster>(settings, state.registry, state.metrics,
                                                   state.workers);
      });
}

std::shared_ptr<plugin::Instance> instance_for(
    const std::shared_ptr<const config::PluginSettings>& settings, const LastingState& state) {
  return state.registry.get<plugin::Instance>(
      settings->name + '\n' + std::to_string(settings->fingerprint), [&] {
        return std::make_shared<plugin::Instance>(settings, state.metrics.plugin(settings->name),
                                                  state.workers);
      });
}

// Finds what an earlier table made of a part. Its lists are mostly in the same order.
template <typename Part, typename Made>
class Predecessors {
 public:
  Predecessors() = default;
  Predecessors(std::span<const std::shared_ptr<const Part>> parts, std::span<const Made> made)
      : parts_(parts), made_(made) {}

  // Null for a new part, and perhaps for one that has moved far.
  const Made* find(const std::shared_ptr<const Part>& part) {
    constexpr size_t kReach = 64;
    for (size_t place = next_; place < std::min(next_ + kReach, parts_.size()); ++place) {
      if (parts_[place] != part) continue;
      next_ = place + 1;
      return &made_[place];
    }
    return nullptr;
  }

 private:
  std::span<const std::shared_ptr<const Part>> parts_;
  std::span<const Made> made_;
  size_t next_ = 0;
};

// Fills a table's list of clusters, which starts with those of its upstreams, in their order.
class ClusterLister {
 public:
  ClusterLister(Clusters& all, const config::Settings& settings, const LastingState& state,
                const RouteTable* previous)
      : all_(all), state_(state), places_(settings.upstreams.size()) {
    Predecessors<config::UpstreamSettings, Clusters::value_type> earlier;
    if (previous != nullptr) earlier = {previous->settings().upstreams, previous->clusters()};
    for (const auto& upstream : settings.upstreams) {
      const auto* old = earlier.find(upstream);
      places_[upstream.get()] = all_.size();
      all_.push_back(old != nullptr ? *old : cluster_for(upstream, state));
    }
  }

  std::shared_ptr<upstream::Cluster> of(
      const std::shared_ptr<const config::UpstreamSettings>& upstream) {
    const auto [place, is_new] = places_.try_emplace(upstream.get(), all_.size());
    if (is_new) all_.push_back(cluster_for(upstream, state_));
    return all_[place->second];
  }

  std::shared_ptr<const Clusters> of(const config::Action& action) {
    if (!action.is_proxy()) return nullptr;
    std::shared_ptr<Clusters>& shared = by_action_[&action];
    if (shared) return shared;
    shared = std::make_shared<Clusters>();
    for (const config::UpstreamSettings* upstream : action.upstreams())
      shared->push_back(all_[places_.at(upstream)]);
    return shared;
  }

 private:
  Clusters& all_;
  const LastingState& state_;
  std::unordered_map<const config::UpstreamSettings*, size_t> places_;
  std::unordered_map<const config::Action*, std::shared_ptr<Clusters>> by_action_;
};

// The gateway's own, which follow those that the table lists.
std::vector<const config::PluginSettings*> own_plugins_of(const config::RouteSettings& route,
                                                          const config::Settings& settings) {
  std::vector<const config::PluginSettings*> plugins;
  if (route.age > 0 || (route.lineage && !route.lineage->versioning().version_claim.empty()))
    plugins.push_back(settings.migrator.get());
  if (route.operation && route.operation->contract) plugins.push_back(settings.validator.get());
  return plugins;
}

std::string_view version_label(const routing::Rule& rule) {
  return rule.version ? std::string_view(rule.version->text()) : "";
}

using CacheIndex = std::unordered_map<const config::PluginSettings*, std::shared_ptr<cache::Cache>>;

std::shared_ptr<cache::Cache> cache_for(const config::PluginSettings& plugin,
                                        const LastingState& state) {
  const uint64_t size = cache::settings_of(*plugin.options).size;
  const auto stats = state.metrics.cache(plugin.name);
  return state.registry.get<cache::Cache>(plugin.name + '\n' + std::to_string(size), [&] {
    return std::make_shared<cache::Cache>(plugin.name, size, stats);
  });
}

// Stored answers are found again after a reload only if this is the same. So it covers what could
// change an answer, and not such things as a timeout or a rate limit.
uint64_t cache_scope(const config::RouteSettings& route, const cache::Settings& settings) {
  const cache::Defaults& defaults = settings.defaults;
  config::Fingerprint scope;
  scope.add(config::digest_of(route.name, version_label(route.rule), settings.key, defaults.ttl,
                              defaults.while_revalidating, defaults.if_error));
  // The rules of a Kubernetes route share its name, and may take the same URLs.
  scope.add(config::field_tests_digest(route.rule.conditions.headers));
  for (const auto& plugin : route.plugins) {
    const config::PluginOptions::Traits& traits = plugin->traits;
    if (plugin->is_external || !traits.set_fields.empty() || !traits.replaced_fields.empty())
      scope.add(plugin->fingerprint);
  }
  return scope.value();
}

std::shared_ptr<const std::vector<RouteCache>> caches_of(const config::RouteSettings& route,
                                                         const CacheIndex& index) {
  std::vector<RouteCache> caches;
  for (size_t place = 0; place < route.plugins.size(); ++place) {
    const config::PluginSettings& plugin = *route.plugins[place];
    if (plugin.is_cache)
      caches.push_back(
          {place, index.at(&plugin), cache_scope(route, cache::settings_of(*plugin.options))});
  }
  return caches.empty() ? nullptr : std::make_shared<std::vector<RouteCache>>(std::move(caches));
}

bool manages_names(const config::ListenerSettings& listener) {
  return listener.tls && !listener.tls->managed_names.empty();
}

}  // namespace

RouteTable::RouteTable(std::shared_ptr<const config::Settings> settings, const LastingState& state,
                       const RouteTable* previous)
    : settings_(std::move(settings)), traffic_(state.metrics.traffic()) {
  ClusterLister clusters(clusters_, *settings_, state, previous);
  if (settings_->tracing)
    collector_ = clusters_.emplace_back(cluster_for(settings_->tracing->collector, state));
  std::unordered_set<const plugin::Instance*> bound;
  const auto bind_plugin = [&](const std::shared_ptr<const config::PluginSettings>& plugin) {
    std::shared_ptr<plugin::Instance> instance = instance_for(plugin, state);
    if (!bound.insert(instance.get()).second) return instance;
    plugin::Binding& binding = plugins_.emplace_back(plugin::Binding{instance});
    for (const auto& upstream : plugin->upstreams)
      binding.clusters.push_back(clusters.of(upstream));
    return instance;
  };

  CacheIndex cache_index;
  for (const auto& plugin : settings_->plugins) {
    instances_[plugin.get()] = bind_plugin(plugin);
    if (plugin->is_cache)
      cache_index[plugin.get()] = caches_.emplace_back(cache_for(*plugin, state));
  }

  for (const auto& own : {settings_->validator, settings_->migrator}) {
    if (!own) continue;
    // What it refuses is counted by route.
    instances_[own.get()] = state.registry.get<plugin::Instance>(own->type, [&] {
      return std::make_shared<plugin::Instance>(
          own, std::make_shared<telemetry::PluginStats>(state.workers), state.workers);
    });
    plugins_.push_back({instance_of(*own)});
  }

  const auto policy = std::make_shared<const Policy>(
      Policy{.routing = settings_->router.options(),
             .exact_paths = settings_->guards.exact_paths,
             .idle_timeout = settings_->limits.http.idle_timeout,
             .inspected_body = settings_->limits.inspected_body,
             .responds_with_id = settings_->server.request_id.respond,
             .error_pages = settings_->errors,
             .log_content = settings_->log_content,
             .group_errors = settings_->group_errors,
             .path_mask = settings_->path_mask});
  unmatched_ = {.policy = policy,
                .stats = state.metrics.unmatched(),
                .plugins = chain_of(settings_->server.plugins)};

  challenge_route_ = {.policy = policy, .stats = unmatched_.stats};
  if (std::ranges::any_of(settings_->listeners, manages_names)) challenges_ = state.challenges;

  routes_.reserve(settings_->routes.size());
  Predecessors<config::RouteSettings, Route> earlier;
  if (previous != nullptr) earlier = {previous->settings().routes, previous->routes_};
  for (const auto& route : settings_->routes) {
    const Route* old = earlier.find(route);
    routes_.push_back({.settings = route,
                       .policy = policy,
                       .stats = old != nullptr
                                    ? old->stats
                                    : state.metrics.route(route->name, version_label(route->rule)),
                       .clusters = old != nullptr ? old->clusters : clusters.of(*route->action),
                       .plugins = chain_of(route->plugins),
                       .caches = caches_of(*route, cache_index)});
    for (const config::PluginSettings* own : own_plugins_of(*route, *settings_))
      routes_.back().plugins.push_back(instance_of(*own));
    if (const auto handler = route->action->handler())
      routes_.back().plugins.push_back(bind_plugin(handler));
    if (route->rule.sunset) retired_.emplace(route.get(), once_retired(routes_.back()));
  }
  link_versions();
}

void RouteTable::link_versions() {
  for (size_t place = 0; place < routes_.size(); ++place) {
    const config::RouteSettings& newest = *routes_[place].settings;
    if (!newest.lineage || newest.age > 0 || newest.lineage->versioning().version_claim.empty())
      continue;
    const size_t count = newest.lineage->generations().size();
    const auto versions = std::make_shared<std::vector<Route>>();
    for (size_t age = 0; age < count; ++age)
      versions->push_back(routes_[place_of_sibling(place, newest, age)]);
    for (size_t age = 0; age < count; ++age)
      routes_[place_of_sibling(place, newest, age)].versions = versions;
  }
}

Route RouteTable::once_retired(const Route& route) const {
  Route retired = unmatched_;
  retired.settings = route.settings;
  retired.stats = route.stats;
  for (const auto& plugin : inquirers_of(*settings_, *route.settings)) {
    retired.plugins.push_back(instance_of(*plugin));
    ++retired.inquirers;
  }
  return retired;
}

plugin::Chain RouteTable::chain_of(const config::PluginList& plugins) const {
  plugin::Chain chain;
  chain.reserve(plugins.size());
  for (const auto& plugin : plugins) chain.push_back(instance_of(*plugin));
  return chain;
}

}  // namespace waypost::pipeline
