#pragma once

#include <optional>
#include <string_view>

#include "waypost/base/time.h"
#include "waypost/http/headers.h"

namespace waypost::cache {

// Longer times count as this (RFC 9111, section 1.2.2).
inline constexpr std::chrono::seconds kLongestTime{uint64_t{1} << 31U};

// Those of Cache-Control, in a request or an answer. A time that cannot be read is zero, and of two
// the shorter counts.
struct Directives {
  std::optional<Duration> max_age;
  std::optional<Duration> s_maxage;
  std::optional<Duration> stale_while_revalidate;
  std::optional<Duration> stale_if_error;
  std::optional<Duration> max_stale;
  std::optional<Duration> min_fresh;
  bool no_store = false;
  // These two count for the whole answer, even where they name fields.
  bool no_cache = false;
  bool is_private = false;
  bool is_public = false;
  bool must_revalidate = false;
  bool proxy_revalidate = false;
  bool must_understand = false;
  bool only_if_cached = false;
  // They are from a field for gateways, so Expires does not count.
  bool are_targeted = false;
};

Directives request_directives(const http::Headers& request);
// Those of CDN-Cache-Control (RFC 9213), or else of Cache-Control and Surrogate-Control.
Directives response_directives(const http::Headers& response);

std::optional<Duration> parse_seconds(std::string_view text);

}  // namespace waypost::cache
