#pragma once

#include "waypost/config/sections/definitions.h"
#include "waypost/config/settings.h"

namespace waypost::config {

// The routes of a Kubernetes Gateway come after the table has been checked, and may name any plugin
// on any host. This reports the plugins that some such route could not run.
void check_gateway_plugins(const Settings& settings, const PluginCatalog& catalog);

}  // namespace waypost::config
