#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "waypost/kubernetes/controller.h"

namespace waypost::server {

// Adds what a Kubernetes cluster says to the tables that ask for it. It lives on the loader thread,
// where its events come too.
class ClusterFeed : Pinned {
 public:
  using SettingsPointer = kubernetes::Controller::SettingsPointer;

  // `events.on_outdated` comes at most once after each extend().
  ClusterFeed(net::EventLoop& loop, config::PluginTypes filter_types,
              kubernetes::Controller::Events events)
      : loop_(loop), filter_types_(std::move(filter_types)), events_(std::move(events)) {}

  // What to serve for this table, in place of `live`.
  Result<SettingsPointer> extend(const SettingsPointer& file, const config::Settings& live);
  // Whether the last result of that had all of the cluster's state.
  bool is_synced() const { return !controller_ || controller_->is_synced(); }
  // As for a Controller.
  void on_live(const config::Settings& settings, std::map<std::string, std::string> unbound);
  void resign(std::function<void()> on_done);

 private:
  void on_outdated();

  net::EventLoop& loop_;
  config::PluginTypes filter_types_;
  kubernetes::Controller::Events events_;
  bool is_outdated_ = false;
  std::optional<kubernetes::Controller> controller_;
};

}  // namespace waypost::server
