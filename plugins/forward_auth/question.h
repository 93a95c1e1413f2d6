#pragma once

#include <optional>
#include <span>

#include "waypost/config/keys.h"
#include "waypost/plugin/plugin.h"

namespace waypost::plugins {

// The header fields that describe a request to the auth service; or nothing, if a value for `own`
// cannot stand in a header.
std::optional<http::Headers> fields_for_auth_service(plugin::Context& context,
                                                     std::span<const config::HeaderTemplate> own);

}  // namespace waypost::plugins
