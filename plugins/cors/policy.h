#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "plugins/cors/origin_pattern.h"
#include "waypost/config/keys.h"

namespace waypost::plugins {

// The settings of a cors plugin. Lists are held as the field values that they are sent as.
struct CorsPolicy {
  bool allows_origin(std::string_view origin) const;
  bool allows_method(std::string_view method) const;
  // For a comma-separated list.
  bool allows_headers(std::string_view names) const;

  std::vector<OriginPattern> origins;
  // Such as "https://", for a filter's "https://*".
  std::vector<std::string> any_host_after;
  bool any_origin = false;
  bool credentials = false;
  // "*": whatever a preflight asks for.
  std::string methods = "*";
  std::string headers = "*";
  // Empty: not sent.
  std::string exposed_headers;
  std::string max_age;
  // The Gateway API's rules apply: GET, HEAD and POST need not be listed, and the answer to a
  // preflight names the exposed headers too.
  bool is_filter = false;
};

const config::Keys<CorsPolicy>& cors_keys();

// The same keys by the rules of the Gateway API's filter: a list may be empty, no method implies
// another, and "*" may go with credentials.
CorsPolicy read_cors_filter(config::Table& table);

}  // namespace waypost::plugins
