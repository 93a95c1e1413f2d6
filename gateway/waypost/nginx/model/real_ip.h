#pragma once

#include <set>
#include <string>

#include "waypost/nginx/model/scope.h"

namespace waypost::nginx {

// How nginx finds a client's address behind other proxies.
struct RealIp {
  static RealIp in(const Scope& scope);
  // A table has one for all. It trusts the proxies of every block, and takes the first header.
  static RealIp for_all_of(const Scope& http);

  bool is_from_proxy_protocol() const { return header == "proxy_protocol"; }
  bool operator==(const RealIp&) const = default;

  std::set<std::string> proxies;
  // In lower case. Empty where there are no proxies.
  std::string header;
  bool is_recursive = false;
};

}  // namespace waypost::nginx
