#include "waypost/server/reload/cluster_feed.h"

#include <utility>

namespace waypost::server {

Result<ClusterFeed::SettingsPointer> ClusterFeed::extend(const SettingsPointer& file,
                                                         const config::Settings& live) {
  is_outdated_ = false;
  const config::KubernetesSettings& wanted = file->kubernetes;
  const bool is_other = controller_ && !controller_->suits(wanted);
  // Its listeners would close until the new one's state had come.
  if (is_other && !live.kubernetes.gateway.empty())
    return Error{R"(a change to "gateway" or "kubeconfig" in [kubernetes] needs a restart)"};
  if (is_other || (!controller_ && kubernetes::is_needed(*file))) {
    controller_.reset();
    if (!kubernetes::is_needed(*file)) return file;
    Result<kubernetes::Access> access = kubernetes::read_access(wanted.kubeconfig);
    if (!access) return access.error();
    controller_.emplace(
        loop_, wanted, std::move(*access), filter_types_,
        kubernetes::Controller::Events{[this] { on_outdated(); }, events_.on_endpoints});
  }
  return controller_ ? controller_->extend(file) : file;
}

void ClusterFeed::on_live(const config::Settings& settings,
                          std::map<std::string, std::string> unbound) {
  if (controller_) controller_->on_live(settings, std::move(unbound));
}

void ClusterFeed::resign(std::function<void()> on_done) {
  controller_ ? controller_->resign(std::move(on_done)) : on_done();
}

void ClusterFeed::on_outdated() {
  if (!std::exchange(is_outdated_, true)) events_.on_outdated();
}

}  // namespace waypost::server
