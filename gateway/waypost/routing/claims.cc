#include "waypost/routing/claims.h"

#include <algorithm>

namespace waypost::routing {

const Claim* find_claim(std::span<const Claim> claims, std::string_view name) {
  const auto exact = std::ranges::find(claims, name, &Claim::name);
  if (exact != claims.end()) return &*exact;
  // An object's own name may hold dots too, as a URL does.
  for (const Claim& claim : claims) {
    const size_t size = claim.name.size();
    if (claim.kind != Claim::Kind::kObject || !name.starts_with(claim.name) || name[size] != '.')
      continue;
    if (const Claim* inner = find_claim(claim.members, name.substr(size + 1))) return inner;
  }
  return nullptr;
}

bool claim_holds(const FieldCondition& condition, const Claim* claim) {
  using Test = FieldCondition::Kind;
  if (condition.kind == Test::kPresent || condition.kind == Test::kAbsent) {
    const bool is_present = claim != nullptr && claim->text != "false" &&
                            (claim->kind != Claim::Kind::kList || !claim->members.empty());
    return is_present == (condition.kind == Test::kPresent);
  }
  const auto is_accepted = [&condition](const Claim& one) {
    return one.kind == Claim::Kind::kValue && condition.accepts(one.text);
  };
  if (claim == nullptr) return false;
  return claim->kind == Claim::Kind::kList ? std::ranges::any_of(claim->members, is_accepted)
                                           : is_accepted(*claim);
}

}  // namespace waypost::routing
