#pragma once

#include <span>
#include <vector>

#include "waypost/config/routes/routes.h"
#include "waypost/config/sections/definitions.h"
#include "waypost/config/settings.h"

namespace waypost::config {

// For Settings::own_paths.
std::vector<OwnPath> list_own_paths(const Settings& settings);
// The same, where two plugins that would answer the same request are an error.
std::vector<OwnPath> survey_own_paths(const Settings& settings, const PluginCatalog& catalog);

// Of those whose very pattern is such a path.
void warn_of_hidden_routes(std::span<const DefinedRoute> routes, std::span<const OwnPath> paths);

}  // namespace waypost::config
