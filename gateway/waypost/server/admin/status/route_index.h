#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "waypost/pipeline/route_table.h"

namespace waypost::server {

// A table's routes in precedence order, for searching. It points into the table.
class RouteIndex {
 public:
  struct Found {
    std::vector<const pipeline::Route*> routes;
    // The one among them that takes the request, or null.
    const pipeline::Route* taker = nullptr;
  };

  explicit RouteIndex(const pipeline::RouteTable& table);

  // The routes that have each word of `words`, in any letter case, in their name, pattern, methods,
  // hosts, version or target. It sees only redacted text, so a search cannot guess at a secret.
  // If the words are a request, as "/users/7" or "PUT https://api.example/users/7" is, the routes
  // whose patterns fit its path are found too.
  Found find(std::string_view words) const;

 private:
  struct Entry {
    const pipeline::Route* route;
    std::string text;
  };

  const config::Settings& settings_;
  std::vector<Entry> entries_;
};

// A route in a few words, all redacted.
struct RouteSummary {
  // `first` is one of the table's routes, and no alias.
  RouteSummary(const pipeline::RouteTable& table, const pipeline::Route& first);

  std::string name;
  // Empty for none.
  std::string version;
  // Methods, hosts and pattern, as in "GET api.example /users/:id".
  std::string match;
  // As in "upstream users" or "respond 200". A Kubernetes route may have several.
  std::string target;
};

}  // namespace waypost::server
