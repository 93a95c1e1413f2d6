#pragma once

#include <cstdint>
#include <optional>

#include "waypost/base/arena.h"
#include "waypost/config/keys.h"
#include "waypost/http/headers.h"

namespace waypost::plugins {

// What each Set-Cookie gains, where it lacks it.
struct CookieAttributes {
  enum class SameSite : uint8_t { kStrict, kLax, kNone };

  bool secure = false;
  bool http_only = false;
  std::optional<SameSite> same_site;

  void add_to(http::Headers& fields, Arena& arena) const;
};

const config::Keys<CookieAttributes>& cookie_keys();

}  // namespace waypost::plugins
