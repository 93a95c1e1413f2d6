#pragma once

#include <optional>
#include <vector>

#include "waypost/config/keys.h"
#include "waypost/plugin/plugin.h"

namespace waypost::plugins {

// Which responses are changed. An empty list allows any.
struct When {
  // A status, or the first digit of a class of them.
  std::vector<int> statuses;
  std::vector<routing::FieldCondition> headers;
  std::optional<bool> proxied;

  bool holds(const plugin::Context& context, const http::ResponseHead& response) const;
};

const config::Keys<When>& when_keys();

}  // namespace waypost::plugins
