#pragma once

#include "waypost/config/keys.h"
#include "waypost/config/sections/listeners.h"
#include "waypost/config/settings.h"

namespace waypost::config {

// A plugin's `if` and `unless`.
const Keys<PluginSettings>& selector_keys();

}  // namespace waypost::config
