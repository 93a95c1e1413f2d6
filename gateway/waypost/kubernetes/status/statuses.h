#pragma once

#include <map>
#include <optional>
#include <string>

#include "waypost/kubernetes/gateway/translator.h"

namespace waypost::kubernetes {

// What the process knows beside the translation.
struct Standing {
  // Where the Gateway's listeners bind.
  net::IpAddress address;
  // The names of the sockets that are bound; and of those that could not be, with the cause.
  std::set<std::string> bound;
  std::map<std::string, std::string> unbound;
};

// The status that an object should have. It keeps all that others have written there, and the time
// of each condition that has not turned. Nothing if the object's own is that already.
std::optional<Json> new_status(const Subject& subject, const Translator& translator,
                               const Services& services, const Standing& standing);

}  // namespace waypost::kubernetes
