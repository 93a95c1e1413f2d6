// What is known of a consumer, from its token or from the table.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/routing/rule.h"

namespace waypost::routing {

struct Claim {
  enum class Kind : uint8_t { kValue, kList, kObject };

  // Empty for a member of a list.
  std::string name;
  // As JSON, unless it is a string.
  std::string text;
  Kind kind = Kind::kValue;
  std::vector<Claim> members;
};

using Claims = std::vector<Claim>;

// A dotted name reaches into objects, unless a claim has exactly that name. Null if there is none.
const Claim* find_claim(std::span<const Claim> claims, std::string_view name);

// A list holds if a member does. `false` counts as absent, so that a test for the presence of
// `email_verified` is one for its truth. `claim` may be null.
bool claim_holds(const FieldCondition& condition, const Claim* claim);

}  // namespace waypost::routing
