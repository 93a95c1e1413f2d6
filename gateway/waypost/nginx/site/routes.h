#pragma once

#include <string>
#include <vector>

#include "waypost/nginx/handling/handling.h"
#include "waypost/nginx/model/translation.h"
#include "waypost/nginx/walk/request.h"

namespace waypost::nginx {

struct Route {
  // The location that it stands for, or else its server.
  const Scope* source = nullptr;
  // Its `path` or `prefix`, and its conditions.
  toml::Fields rule;
  Handling handling;
  int priority = 0;
  // Whether it is for its location's path without the last slash.
  bool adds_slash = false;

  // Whether it refuses requests, other than all those that no location takes.
  bool is_block() const;
  // The same for routes that are.
  std::string text() const;
};

// Those that do what this server does, for the requests that arrive so. They take every path.
std::vector<Route> routes_of(const Scope& server, Arrival& arrival, Translation& translation);

}  // namespace waypost::nginx
