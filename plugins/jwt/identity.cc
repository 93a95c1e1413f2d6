#include "plugins/jwt/identity.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace waypost::plugins::jwt {

namespace {

routing::Claims members_of(const Json& parent) {
  using Kind = routing::Claim::Kind;
  routing::Claims members;
  members.reserve(parent.size());
  for (auto at = parent.begin(); at != parent.end(); ++at) {
    if (at->is_null()) continue;
    routing::Claim& claim = members.emplace_back();
    if (parent.is_object()) claim.name = at.key();
    claim.text = at->is_string() ? at->get<std::string>() : at->dump();
    if (!at->is_structured()) continue;
    claim.kind = at->is_object() ? Kind::kObject : Kind::kList;
    // Neither a name nor a test reaches what is inside a list's member.
    if (parent.is_object()) claim.members = members_of(*at);
  }
  return members;
}

size_t memory_of(const routing::Claims& claims) {
  size_t bytes = claims.capacity() * sizeof(routing::Claim);
  for (const routing::Claim& claim : claims)
    bytes += claim.name.capacity() + claim.text.capacity() + memory_of(claim.members);
  return bytes;
}

}  // namespace

size_t Identity::memory() const { return claims ? memory_of(*claims) : 0; }

Identity identity_in(const Json& claims, const ClaimRules& rules) {
  return {.lifetime = lifetime_of(claims),
          .has_scopes = has_scopes(claims, rules),
          .claims = std::make_shared<const routing::Claims>(members_of(claims))};
}

}  // namespace waypost::plugins::jwt
