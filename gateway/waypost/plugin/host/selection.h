// What is settled about plugins without running them, so that the server and the tools agree.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "waypost/base/arena.h"
#include "waypost/config/settings.h"
#include "waypost/http/headers.h"
#include "waypost/net/address.h"
#include "waypost/routing/readings.h"
#include "waypost/routing/request.h"
#include "waypost/routing/router.h"
#include "waypost/routing/template.h"

namespace waypost::plugin {

inline constexpr std::string_view kAmbiguousPath =
    "The path is ambiguous: a backend could read it as another.";
inline constexpr std::string_view kNotPermitted = "The caller may not make this request.";

// Who a request is from. A condition on what is not known neither excludes nor exempts.
struct Caller {
  // Null if it is not known.
  const net::IpAddress* address = nullptr;
  // Null if the consumer and its claims are not known yet.
  const routing::Identity* identity = nullptr;
  std::string_view consumer;
};

// Whether `if` and `unless` let the plugin run.
bool applies(const config::PluginSettings& plugin, const routing::Request& request,
             const Caller& caller, const routing::RouterOptions& options, Arena& arena);

// Whether its `allow` and `deny`, if it has any, let the request pass.
bool permits(const config::PluginSettings& plugin, const routing::Request& request,
             const Caller& caller, const routing::RouterOptions& options, Arena& arena);

// Whether it runs, and is not known to let the request pass.
bool may_refuse(const config::PluginSettings& plugin, const routing::Reading& reading,
                const Caller& caller, Arena& arena);

// Whether it is a guard that the request gets by as it stands, but not in some looser reading.
bool is_dodged(const config::PluginSettings& plugin, const routing::Request& request,
               const Caller& caller, const routing::ReadingScope& scope, Arena& arena);

// In every spelling.
void remove_fields(const std::vector<std::string>& names, http::Headers& fields);

}  // namespace waypost::plugin
