#pragma once

#include <memory>

#include "waypost/config/routes/action_type.h"

namespace waypost::config {

// The one action that a route or its group chooses. Never null, even after an error.
std::shared_ptr<const Action> read_action(const ActionSource& source, const ActionTypes& types);

// Reports the faults in a group's own keys, which its routes may all override.
void check_group_action(const ActionSource& source, const ActionTypes& types);

}  // namespace waypost::config
