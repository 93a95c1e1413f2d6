#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "waypost/kubernetes/gateway/rules.h"

namespace waypost::kubernetes {

// What one HTTPRoute or GRPCRoute comes to under the served Gateway.
struct CompiledRoute {
  struct Parent {
    // Its place among the route's parentRefs.
    size_t place = 0;
    std::optional<Flaw> unaccepted;
  };

  Conditions conditions_for(const Parent& parent) const;

  int64_t generation = 0;
  std::string created;
  // Those that name the Gateway.
  std::vector<Parent> parents;
  // The places of the listeners that count it as attached.
  std::vector<size_t> listeners;
  // One for each match of each rule on each listener.
  std::vector<std::shared_ptr<const config::RouteSettings>> routes;
  Findings findings;
  // What is wrong with the first rule that cannot be carried out, or empty.
  std::string fault;
  uint64_t digest = 0;
};

// Whether a parentRef, or a policy's ancestorRef, of an object in `space` names that Gateway.
bool names_gateway(const Json& reference, std::string_view space, const std::string& gateway);

CompiledRoute compile_route(const Kind& kind, const std::string& key, const Object& object,
                            const Surroundings& surroundings);

}  // namespace waypost::kubernetes
