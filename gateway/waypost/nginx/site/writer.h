#pragma once

#include <span>
#include <string>

#include "waypost/nginx/site/groups.h"
#include "waypost/nginx/site/listeners.h"

namespace waypost::nginx {

// The whole table, with each remark as a comment beside what it is about.
std::string write_table(std::span<const Listener> listeners, std::span<const Group> groups,
                        const std::string& sections, Translation& translation);

}  // namespace waypost::nginx
