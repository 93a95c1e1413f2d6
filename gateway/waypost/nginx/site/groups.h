#pragma once

#include <span>
#include <string>
#include <vector>

#include "waypost/nginx/site/listeners.h"
#include "waypost/nginx/site/routes.h"

namespace waypost::nginx {

// The routes of one server, for the listeners and hosts to which it does the same.
struct Group {
  const Scope* server = nullptr;
  std::vector<std::string> listeners;
  // None: any that no other group on those listeners has.
  std::vector<std::string> hosts;
  std::vector<Route> routes;
};

// In the order of their servers.
std::vector<Group> groups_of(std::span<const Listener> listeners, Translation& translation);

}  // namespace waypost::nginx
