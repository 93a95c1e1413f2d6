#include "waypost/upstream/discovery.h"

#include <netinet/in.h>

#include <array>
#include <optional>
#include <unordered_set>

#include "waypost/base/text.h"
#include "waypost/config/sections/tls.h"

namespace waypost::upstream {
namespace {

bool is_localhost(const config::UpstreamServer& listed) {
  return listed.text.starts_with("localhost:");
}

net::TlsClient::Options tls_options(const config::UpstreamServer& listed,
                                    const config::UpstreamTls& tls, bool http2) {
  net::TlsClient::Options options{.server_name = tls.server_name, .http2 = http2};
  if (options.server_name.empty()) {
    if (const auto* address = std::get_if<net::SocketAddress>(&listed.address)) {
      options.server_name =
          address->is_unix() || is_localhost(listed) ? "localhost" : address->ip().to_string();
    } else if (const auto* port = std::get_if<config::ServicePort>(&listed.address)) {
      std::string_view name = port->service;
      const std::string_view space = take_until(name, '/');
      options.server_name = std::string(name).append(".").append(space).append(".svc");
    } else {
      options.server_name = std::get<config::HostAndPort>(listed.address).host;
      if (options.server_name.ends_with('.')) options.server_name.pop_back();
    }
  }
  if (tls.verify) options.trusted = tls.ca ? *tls.ca : net::TrustStore::system();
  if (tls.certificate) options.certificate = tls.certificate->certificate;
  return options;
}

// A program that listens on `localhost` takes 127.0.0.1, ::1 or both, and is one server either way.
std::optional<net::SocketAddress> fallback_for(const config::UpstreamServer& listed) {
  const auto* address = std::get_if<net::SocketAddress>(&listed.address);
  if (address == nullptr || !is_localhost(listed)) return std::nullopt;
  return net::SocketAddress(net::IpAddress(std::to_array(in6addr_loopback.s6_addr)),
                            address->port());
}

// For the requests that the gateway makes by itself.
std::string authority_of(const config::UpstreamServer& listed, const net::SocketAddress& address) {
  if (std::holds_alternative<config::ServicePort>(listed.address)) return address.to_string();
  return address.is_unix() ? "localhost" : listed.text;
}

}  // namespace

Discovery::Discovery(net::EventLoop& loop, StateRegistry& registry, telemetry::Metrics& metrics,
                     size_t workers, std::function<void()> on_new_members)
    : loop_(loop),
      registry_(registry),
      metrics_(metrics),
      workers_(workers),
      on_new_members_(std::move(on_new_members)),
      health_(loop),
      dns_(loop) {}

void Discovery::follow(std::vector<std::shared_ptr<Cluster>> clusters,
                       const std::vector<net::SocketAddress>& name_servers) {
  dns_.set_name_servers(name_servers);
  const auto renewed = std::exchange(renewed_tls_, {});
  ++edition_;
  for (const std::shared_ptr<Cluster>& cluster : clusters) {
    const auto [sources, is_new] = sources_.try_emplace(cluster.get());
    sources->second.edition = edition_;
    if (!is_new && !renewed.contains(cluster->settings().name)) continue;
    cluster->set_move_handler([this] { loop_.post([this] { follow_moves(); }); });
    sources->second = open_sources(*cluster);
    update(*cluster);
  }
  // The old sources close only now that the new ones are open, so that what they share lives on.
  std::erase_if(sources_, [this](const auto& each) {
    if (each.second.edition != edition_) health_.forget(each.first);
    return each.second.edition != edition_;
  });
  clusters_.swap(clusters);
  dns_.forget_restored();
  known_down_.clear();
}

void Discovery::renew_certificates() {
  bool has_changed = false;
  for (const std::shared_ptr<Cluster>& cluster : clusters_) {
    config::UpstreamTls tls = tls_of(cluster->settings());
    if (!tls.certificate || !config::renew(*tls.certificate)) continue;
    renewed_tls_.insert_or_assign(cluster->settings().name, std::move(tls));
    update(*cluster);
    has_changed = true;
  }
  if (has_changed) publish_updates();
}

const config::UpstreamTls& Discovery::tls_of(const config::UpstreamSettings& upstream) const {
  const auto renewed = renewed_tls_.find(upstream.name);
  return renewed != renewed_tls_.end() ? renewed->second : upstream.tls;
}

std::string Discovery::save_state() const {
  std::string lines = dns_.save_state();
  for (const std::shared_ptr<Cluster>& cluster : clusters_) {
    for (const Member& member : cluster->members()) {
      if (!member.server->passes_checks()) lines += "down " + member.server->description() + "\n";
    }
  }
  return lines;
}

void Discovery::restore_state(std::string_view upstream_state) {
  while (!upstream_state.empty()) {
    std::string_view line = take_until(upstream_state, '\n');
    dns_.restore_line(line);
    if (take_until(line, ' ') == "down") known_down_.emplace(line);
  }
}

Discovery::Sources Discovery::open_sources(Cluster& cluster) {
  Sources opened{.listing = cluster.listing(), .edition = edition_};
  for (const config::UpstreamServer& listed : *opened.listing)
    opened.each.push_back(open_source(listed, cluster));
  return opened;
}

void Discovery::follow_moves() {
  for (const std::shared_ptr<Cluster>& cluster : clusters_) {
    Sources& sources = sources_.at(cluster.get());
    if (sources.listing == cluster->listing()) continue;
    sources = open_sources(*cluster);
    on_source_changed(*cluster);
  }
}

std::unique_ptr<ServerSource> Discovery::open_source(const config::UpstreamServer& listed,
                                                     Cluster& cluster) {
  if (const auto* address = std::get_if<net::SocketAddress>(&listed.address))
    return std::make_unique<FixedSource>(*address);
  const auto on_change = [this, &cluster] { on_source_changed(cluster); };
  if (const auto* port = std::get_if<config::ServicePort>(&listed.address))
    return services_.open(*port, on_change);
  const auto& named = std::get<config::HostAndPort>(listed.address);
  return dns_.open(named.host, named.port, on_change);
}

void Discovery::on_source_changed(Cluster& cluster) {
  update(cluster);
  loop_.at_end_of_pass(publish_task_);
}

void Discovery::publish_updates() {
  on_new_members_();
  registry_.forget_unused();
}

void Discovery::update(Cluster& cluster) {
  const config::UpstreamSettings& settings = cluster.settings();
  std::vector<Member> members;
  std::unordered_set<const Server*> found;
  bool resolving = false;
  const Sources& sources = sources_.at(&cluster);
  // follow_moves() is on its way.
  if (sources.listing != cluster.listing()) return;
  for (size_t i = 0; i < sources.each.size(); ++i) {
    const config::UpstreamServer& listed = (*sources.listing)[i];
    const std::optional<std::vector<net::SocketAddress>> addresses = sources.each[i]->addresses();
    resolving = resolving || !addresses;
    if (!addresses) continue;
    for (const net::SocketAddress& address : *addresses) {
      std::shared_ptr<Server> server = server_at(address, listed, settings);
      if (known_down_.contains(server->description())) server->set_passes_checks(false);
      // Two sources may share an address.
      if (!found.insert(server.get()).second) continue;
      members.push_back({std::move(server), authority_of(listed, address), listed.weight,
                         listed.backup, listed.drain});
    }
  }
  cluster.set_members(std::move(members), resolving,
                      std::bind_front(&Health::report_ejection, &health_));
  health_.follow(cluster);
}

std::shared_ptr<Server> Discovery::server_at(const net::SocketAddress& address,
                                             const config::UpstreamServer& listed,
                                             const config::UpstreamSettings& upstream) {
  const std::string label = address.to_string();
  // A connection that was verified in one way must never serve an upstream that asks for another.
  std::string identity = label + (upstream.http2 ? "\nh2" : "\nh1");
  const std::optional<net::SocketAddress> fallback = fallback_for(listed);
  if (fallback) identity += '\n' + fallback->to_string();
  std::optional<net::TlsClient::Options> tls;
  if (listed.uses_tls.value_or(false)) {
    tls = tls_options(listed, tls_of(upstream), upstream.http2);
    identity += '\n' + tls->server_name + '\n' + std::to_string(tls_of(upstream).digest());
  }
  const auto make_endpoint = [&] {
    return std::make_shared<Endpoint>(
        Endpoint{{address, tls ? std::make_shared<const net::TlsClient>(*tls) : nullptr, fallback},
                 upstream.http2});
  };
  const auto make_changes = [] { return std::make_shared<HealthChanges>(); };
  return registry_.get<Server>(upstream.name + '\n' + identity, [&] {
    return std::make_shared<Server>(upstream.name, registry_.get<Endpoint>(identity, make_endpoint),
                                    metrics_.server(upstream.name, label),
                                    registry_.get<HealthChanges>(upstream.name, make_changes),
                                    workers_);
  });
}

}  // namespace waypost::upstream
