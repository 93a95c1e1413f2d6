#pragma once

#include "waypost/plugin/plugin.h"

namespace waypost::plugins {

// type = "basic_auth": admits the users of an htpasswd file (RFC 7617).
config::PluginType basic_auth_type();

}  // namespace waypost::plugins
