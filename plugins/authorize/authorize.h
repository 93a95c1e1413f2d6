#pragma once

#include "waypost/plugin/plugin.h"

namespace waypost::plugins {

// type = "authorize": admits or refuses requests by who makes them and what they ask for.
config::PluginType authorize_type();

}  // namespace waypost::plugins
