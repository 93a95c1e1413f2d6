#pragma once

#include <span>
#include <string>
#include <vector>

#include "waypost/nginx/syntax/directive.h"

namespace waypost::nginx {

// What `allow` and `deny` come to once their order no longer counts, as CIDR blocks.
struct AddressRules {
  // Those that are let in by name. They may overlap `denied`, which then goes first.
  std::vector<std::string> allowed;
  std::vector<std::string> denied;
  bool admits_others = true;
};

// Of the directives of one block. Throws Unsupported.
AddressRules address_rules(std::span<const Directive* const> directives);

}  // namespace waypost::nginx
