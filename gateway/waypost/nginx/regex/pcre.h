#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/nginx/regex/term.h"

namespace waypost::nginx {

struct ParsedPcre {
  // For a whole text, in which the expression may match anywhere. It has no lookahead.
  TermPtr term;
  bool is_caseless = false;
  // For the groups from 1 on. Those with no name have an empty one.
  std::vector<std::string> group_names;
  // Empty if the term is exact. Otherwise it matches more than the expression, and this says why.
  std::string inexactness;
};

// It never fails: at worst the term matches everything.
ParsedPcre parse_pcre(std::string_view text, bool is_caseless);

// For these very bytes.
TermPtr literal_term(std::string_view text, bool is_caseless);

}  // namespace waypost::nginx
