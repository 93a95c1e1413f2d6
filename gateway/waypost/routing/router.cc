#include "waypost/routing/router.h"

#include "waypost/routing/trie/chooser.h"
#include "waypost/routing/trie/walk.h"

namespace waypost::routing {

Router::Router(std::span<const Rule* const> rules, const RouterOptions& options)
    : trie_(std::make_shared<Trie>(rules, options, options)) {}

Match Router::match(const Request& request, Arena& arena) const {
  Chooser chooser(*trie_, request, arena);
  TrieWalk(*trie_, request, chooser, arena).run();
  return chooser.result();
}

const std::vector<Conflict>& Router::conflicts() const { return trie_->conflicts; }

const RouterOptions& Router::options() const { return trie_->options; }

}  // namespace waypost::routing
