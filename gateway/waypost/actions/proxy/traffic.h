#pragma once

#include <memory>

#include "waypost/config/keys.h"
#include "waypost/config/routes/action_type.h"
#include "waypost/config/sections/definitions.h"
#include "waypost/config/settings.h"

// The keys that name where a route's requests go.
namespace waypost::actions {

// An upstream's settings, under the route's own.
struct Terms {
  config::Timeouts timeouts;
  config::Retry retry;

  bool operator==(const Terms&) const = default;
};

struct Branch {
  std::shared_ptr<const config::UpstreamSettings> upstream;
  // May be 0.
  uint32_t weight = 0;
  config::PluginList plugins;
  Terms terms;
};

struct Split {
  std::vector<Branch> branches;
  // Empty: at random.
  routing::Template on;
};

struct Mirror {
  std::shared_ptr<const config::UpstreamSettings> upstream;
  double percent = 100;

  bool operator==(const Mirror&) const = default;
};

// Never null: a load that needs no secrets may succeed without knowing the name.
std::shared_ptr<const config::UpstreamSettings> find_upstream(const config::Value& name,
                                                              config::UpstreamCatalog& upstreams);

const config::Keys<Branch, const config::ActionSource>& branch_keys();
const config::Keys<Mirror, const config::ActionSource>& mirror_keys();

// An upstream counts by its name. Its content has a fingerprint of its own.
uint64_t upstream_name_digest(const std::shared_ptr<const config::UpstreamSettings>& upstream);

// At least one branch, with no terms yet.
Split read_split(const config::Value& branches, const config::ActionSource& source);
// None for `false`.
void read_mirrors(const config::Value& value, std::vector<Mirror>& mirrors,
                  const config::ActionSource& source);

}  // namespace waypost::actions
