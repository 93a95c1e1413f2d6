#include "waypost/actions/proxy/split.h"

#include "waypost/base/hash.h"
#include "waypost/upstream/rendezvous.h"

namespace waypost::actions {

size_t choose_branch(const Split& split, uint64_t key) {
  const Branch& chosen = upstream::highest_scoring(split.branches, [key](const Branch& branch) {
    return upstream::rendezvous_score(key, stable_hash(branch.upstream->name), branch.weight);
  });
  return static_cast<size_t>(&chosen - split.branches.data());
}

size_t choose_branch(const Split& split, std::optional<uint64_t> key,
                     const upstream::Affinity& affinity, Random& random) {
  if (key) return choose_branch(split, *key);
  uint64_t total = 0;
  for (size_t i = 0; i < split.branches.size(); ++i) {
    const Branch& branch = split.branches[i];
    if (branch.weight > 0 && affinity.login_to(branch.upstream->name) != nullptr) return i;
    total += branch.weight;
  }
  // Not by rendezvous, since two branches of a Kubernetes route may have one upstream.
  uint64_t ticket = random.next() % total;
  size_t chosen = 0;
  while (ticket >= split.branches[chosen].weight) ticket -= split.branches[chosen++].weight;
  return chosen;
}

}  // namespace waypost::actions
