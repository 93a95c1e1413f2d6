#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/nginx/syntax/directive.h"

namespace waypost::nginx {

inline constexpr size_t kMaxNesting = 32;

// One file's directives, with its includes left as they are. Throws a Fault.
std::vector<Directive> parse_directives(std::string_view text,
                                        const std::shared_ptr<const std::string>& file);

}  // namespace waypost::nginx
