#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/jwt/claims.h"
#include "waypost/routing/claims.h"

namespace waypost::plugins::jwt {

// All that a request needs of a token whose signature, issuer and audience are good. It holds only
// under the settings that it was judged by.
struct Identity {
  Lifetime lifetime;
  bool has_scopes = false;
  // Those that are not null. Requests share them, and may outlast the identity.
  std::shared_ptr<const routing::Claims> claims;
  // The bytes that it holds on the heap.
  size_t memory() const;
};

// For claims in which find_fault() has found none.
Identity identity_in(const Json& claims, const ClaimRules& rules);

}  // namespace waypost::plugins::jwt
