#pragma once

#include <memory>

#include "waypost/config/settings.h"

// For requests that a route takes and cannot serve. They get 500, or for gRPC UNAVAILABLE.
namespace waypost::kubernetes {

// `is_guard`: it is meant to block them, or stands for a filter that might have, so no other
// spelling of the path may reach a backend either.
std::shared_ptr<const config::Action> failing_action(bool is_guard);
// For one branch of a split.
std::shared_ptr<const config::PluginSettings> failing_plugin();

}  // namespace waypost::kubernetes
