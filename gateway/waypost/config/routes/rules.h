#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "waypost/config/reader/load_context.h"
#include "waypost/config/routes/route_keys.h"
#include "waypost/config/sections/listeners.h"
#include "waypost/config/settings.h"

// The keys of a route that decide which requests it takes, and until when.
namespace waypost::config {

// A route's `path` or `prefix`, after its group's prefix.
struct PatternText {
  std::string text;
  // Nothing if it is not valid.
  std::optional<routing::Pattern> pattern;
  // With its variables in place of their values.
  std::string masked;

  bool is_valid() const { return pattern.has_value(); }
};

// One for each pair of the group's patterns and the route's, and at least one.
std::vector<PatternText> read_patterns(RouteKeys& keys);

// Those of a group's own `prefix` that are valid, or `/` if it has none, under its `path_regex`.
std::vector<routing::Pattern> read_group_prefixes(Table& group);

// All but the pattern and the sunset.
routing::Rule read_rule(RouteKeys& keys, ListenerCatalog& listeners, const LoadContext& context);

// Null if there is none.
std::shared_ptr<const Lifecycle> read_lifecycle(RouteKeys& keys);

}  // namespace waypost::config
