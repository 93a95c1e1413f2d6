#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "waypost/base/result.h"
#include "waypost/base/time.h"
#include "waypost/routing/constraint.h"
#include "waypost/routing/pattern.h"
#include "waypost/routing/semver.h"

namespace waypost::routing {

// A test of one header or query field.
struct FieldCondition {
  enum class Kind : uint8_t { kOneOf, kPresent, kAbsent, kRegex };

  // A header's name is in lower case.
  std::string name;
  Kind kind = Kind::kPresent;
  // For kOneOf.
  std::vector<std::string> values;
  // For kRegex.
  std::shared_ptr<const Constraint> regex;

  // For a field that is there.
  bool accepts(std::string_view value) const;
};

// An empty list allows anything. Every entry of `headers` and `query` must hold; a name may repeat.
struct Conditions {
  // For display.
  std::vector<std::string> listed_methods() const {
    return sole_method.empty() ? methods : std::vector{sole_method};
  }
  std::vector<std::string> listed_listeners() const {
    return section.empty() ? listeners : std::vector{section};
  }

  // From normalise_method(). GET implies HEAD.
  std::vector<std::string> methods;
  // From normalise_host().
  std::vector<std::string> hosts;
  std::vector<std::string> listeners;
  std::vector<FieldCondition> headers;
  std::vector<FieldCondition> query;
  // Unlike `methods`, it is tested like a field: it implies no other, and never brings a 405.
  std::string sole_method;
  // The same for Request::section. Unlike `listeners`, it gives a rule no precedence.
  std::string section;
};

// The part of a route that decides which requests it takes.
struct Rule {
  Pattern pattern;
  Conditions conditions;
  std::optional<Version> version;
  int priority = 0;
  std::optional<WallTime> sunset;
  // Of two such rules that rank alike, the earlier in the Router's list wins.
  bool ties_by_place = false;
};

// In upper case. Refuses CONNECT, and what is not a token.
Result<std::string> normalise_method(std::string_view text);

// A host or `*.suffix`, in lower case and without a trailing dot.
Result<std::string> normalise_host(std::string_view text);

// Whether a normalised host or `*.suffix` covers `host`, which may itself be a `*.suffix`.
bool host_matches(std::string_view pattern, std::string_view host);
// Of patterns that cover one host, the greatest names it most closely: an exact name, then a longer
// `*.suffix`, and last the empty one, which stands for any.
inline std::pair<bool, size_t> host_closeness(std::string_view pattern) {
  return {!pattern.empty() && !pattern.starts_with('*'), pattern.size()};
}

// The pattern and conditions, as in `GET,PUT /users/:id hosts=api.example`; a prefix ends in `/**`.
// The order in which conditions were written makes no difference.
std::string default_name(const Rule& rule);

}  // namespace waypost::routing
