#include "waypost/upstream/health/health.h"

#include <algorithm>
#include <iterator>
#include "waypost/base/log/log.h"

namespace waypost::upstream {

void Health::follow(const Cluster& cluster) {
  const std::vector<Member> members = cluster.members();
  std::vector<const Server*> servers;
  servers.reserve(members.size());
  for (const Member& member : members) {
    servers.push_back(member.server.get());
    monitors_.try_emplace(servers.back(), loop_).first->second.configure(cluster, member);
  }
  std::ranges::sort(servers);
  std::vector<const Server*> gone;
  std::ranges::set_difference(followed_[&cluster], servers, std::back_inserter(gone));
  drop(&cluster, gone);
  followed_[&cluster] = std::move(servers);
}

void Health::forget(const Cluster* cluster) {
  if (const auto old = followed_.extract(cluster)) drop(cluster, old.mapped());
}

void Health::drop(const Cluster* cluster, const std::vector<const Server*>& servers) {
  for (const Server* server : servers) {
    const auto found = monitors_.find(server);
    if (found != monitors_.end() && found->second.cluster() == cluster) monitors_.erase(found);
  }
}

void Health::report_ejection(const std::shared_ptr<Server>& server,
                             const std::optional<Ejection>& ejection) {
  loop_.post([this, server, ejection] {
    const auto monitor = monitors_.find(server.get());
    if (monitor == monitors_.end()) return server->set_ejected(false);
    monitor->second.report(ejection);
  });
}

std::string Health::fault_of(const Server& server) const {
  const auto monitor = monitors_.find(&server);
  return monitor == monitors_.end() ? "" : monitor->second.fault();
}

// A request in flight may keep the server alive for a later table, which should start afresh.
Health::Monitor::~Monitor() {
  if (member_.server) member_.server->set_ejected(false);
}

void Health::Monitor::configure(const Cluster& cluster, const Member& member) {
  const config::UpstreamSettings& upstream = cluster.settings();
  if (member != member_ || connect_timeout_ != upstream.timeouts.connect) connect_probe_.reset();
  cluster_ = &cluster;
  member_ = member;
  detector_ = cluster.outlier_detector();
  connect_timeout_ = upstream.timeouts.connect;
  probe_while_ejected();
  if (!upstream.health) {
    prober_.reset();
    return member.server->set_passes_checks(true);
  }
  Prober::Settings settings{
      *upstream.health, upstream.host.empty() ? std::string(member.default_host()) : upstream.host};
  if (prober_ && prober_->settings() == settings) return;
  prober_.reset();
  prober_ = std::make_unique<Prober>(loop_, *member.server, std::move(settings));
}

void Health::Monitor::report(const std::optional<Ejection>& ejection) {
  const std::string server = member_.server->description();
  if (ejection) {
    ejection_reason_ = ejection->reason;
    log_warning(server + " is ejected: it failed " + std::to_string(ejection->failures) +
                " in a row (" + ejection->reason + ")");
  } else {
    log_info(server + " is back: its ejection has ended");
  }
  probe_while_ejected();
}

void Health::Monitor::probe_while_ejected() {
  if (!member_.server->is_ejected()) return connect_probe_.reset();
  if (!connect_probe_)
    connect_probe_ = std::make_unique<ConnectProbe>(loop_, detector_, member_, connect_timeout_);
}

std::string Health::Monitor::fault() const {
  if (prober_ && !member_.server->passes_checks())
    return prober_->last_fault().empty() ? "recovering" : prober_->last_fault();
  return member_.server->is_ejected() ? ejection_reason_ : "";
}

}  // namespace waypost::upstream
