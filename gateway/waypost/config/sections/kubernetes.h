#pragma once

#include <string_view>

#include "waypost/config/keys.h"
#include "waypost/config/settings.h"

namespace waypost::config {

const Keys<KubernetesSettings>& kubernetes_keys();

// "namespace/name", in the characters that Kubernetes allows.
bool is_object_key(std::string_view key);

// "namespace/name:port".
Result<ServicePort> parse_service_port(std::string_view text);

}  // namespace waypost::config
