#pragma once

#include <memory>
#include <string>

#include "waypost/config/settings.h"
#include "waypost/kubernetes/api/json.h"
#include "waypost/kubernetes/gateway/listeners.h"

// What a route's filters come to. Their text is always literal. These throw Unsupported.
namespace waypost::kubernetes {

// Null unless it is a header modifier or CORS. `types` has the plugins "headers" and "cors".
std::shared_ptr<const config::PluginSettings> plugin_for(const Json& filter,
                                                         const std::string& name,
                                                         const config::PluginTypes& types);

// For a `requestRedirect` on that listener.
std::shared_ptr<const config::Action> redirect_for(const Json& redirect,
                                                   const GatewayListener& listener);

// As the Gateway API writes one, such as "1m30s". Zero is kForever.
Duration timeout_in(const std::string& text);

}  // namespace waypost::kubernetes
