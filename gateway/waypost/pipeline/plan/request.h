#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "waypost/base/arena.h"
#include "waypost/cache/use.h"
#include "waypost/http/codec/server_host.h"
#include "waypost/http/message.h"
#include "waypost/pipeline/plan/forwarding.h"
#include "waypost/pipeline/plan/plan.h"
#include "waypost/plugin/host/selection.h"
#include "waypost/routing/claims.h"
#include "waypost/routing/template.h"
#include "waypost/upstream/affinity.h"

namespace waypost::upstream {
class Cluster;
}

namespace waypost::pipeline {

class Action;
struct Route;

// One request and all that is known of it, which every stage of the pipeline shares.
struct Request final : routing::Identity {
  // Makes it ready for the next request, keeping its memory.
  void reset();

  // For a script. Both are encoded. A path that is not empty takes the place of the route's own.
  void retarget(std::string_view path, std::string_view query);

  std::string_view current_path() const {
    return onward_path.empty() ? plan.request.path.forward() : onward_path;
  }

  // For templates.
  routing::Variables variables() const;
  const routing::Claim* claim(std::string_view name) const override;
  std::string_view client_cert(std::string_view field) const override;
  // As far as the plugins have found out; and before any has run.
  plugin::Caller caller() const { return {&origin.client, this, consumer}; }
  plugin::Caller unknown_caller() const { return {&origin.client}; }
  upstream::Affinity affinity() const { return {peer.attachment, origin.client}; }

  Arena arena;
  http::RequestHead head;
  http::Peer peer;
  std::string_view listener;

  // From identify(). The target's path is as it was sent, whatever becomes of the head's.
  std::string_view target;
  Origin origin;
  bool is_grpc = false;

  Plan plan;
  // The plan's route with its lasting state. Null for a request that is only being explained. A
  // reload moves it, so do not keep it across a wait.
  const Route* route = nullptr;

  // From settle(): the route's action, or the one that that has left the request to.
  const Action* action = nullptr;
  // Among the route's upstreams, once it has been chosen.
  std::optional<size_t> branch;
  // From plugins.
  std::string_view consumer;
  std::vector<std::shared_ptr<const routing::Claims>> claims;
  cache::Use cache;
  // From scripts: what the upstream is asked for, and which that is.
  std::string_view onward_path;
  std::shared_ptr<upstream::Cluster> chosen_upstream;
  // From the validator: why it has refused the request, and for the log, what it has found.
  std::span<const config::Objection> objections;
  std::string_view findings;
};

}  // namespace waypost::pipeline
