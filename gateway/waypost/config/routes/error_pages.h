#pragma once

#include <memory>
#include <vector>

#include "waypost/base/pinned.h"
#include "waypost/config/keys.h"
#include "waypost/config/values.h"
#include "waypost/routing/rule.h"
#include "waypost/routing/trie/rule_index.h"

namespace waypost::config {

// For one route, whose parameters they may use.
ErrorPages read_route_error_pages(const Value& section);
// For requests that may have no route.
ErrorPages read_shared_error_pages(const Value& section);

Shape error_pages_shape();
uint64_t error_pages_digest(const ErrorPages& pages);

// The groups' pages, for the requests under them that no route takes.
class GroupErrors : Pinned {
 public:
  struct Scope {
    // A prefix of the group, with its hosts and listeners.
    routing::Rule rule;
    std::shared_ptr<const ErrorPages> pages;
  };

  GroupErrors(std::vector<Scope> scopes, routing::Leniency leniency);

  // That of the most specific group that has one, or null.
  const Respond* page_for(int status, const routing::Request& request, Arena& arena) const;

 private:
  std::vector<Scope> scopes_;
  routing::RuleIndex index_;
};

}  // namespace waypost::config
