#pragma once

#include <cstdint>
#include <string_view>

#include "waypost/base/time.h"
#include "waypost/cache/rules/directives.h"
#include "waypost/cache/settings.h"
#include "waypost/http/message.h"

// Which answers may be stored, and which requests may have them (RFC 9111, sections 3 and 4).
namespace waypost::cache {

// Why an answer is not stored, as the log and Cache-Status say it.
namespace reason {
inline constexpr std::string_view kMethod = "method";
inline constexpr std::string_view kRequestBody = "request_body";
inline constexpr std::string_view kUpgrade = "upgrade";
inline constexpr std::string_view kPrecondition = "precondition";
inline constexpr std::string_view kConnectionLogin = "connection_login";
inline constexpr std::string_view kRequestNoStore = "request_no_store";
inline constexpr std::string_view kCredentials = "credentials";
inline constexpr std::string_view kCookie = "cookie";
inline constexpr std::string_view kNoStore = "no_store";
inline constexpr std::string_view kPrivate = "private";
inline constexpr std::string_view kSetCookie = "set_cookie";
inline constexpr std::string_view kVary = "vary";
inline constexpr std::string_view kStatus = "status";
inline constexpr std::string_view kPartial = "partial";
inline constexpr std::string_view kNoFreshness = "no_freshness";
inline constexpr std::string_view kExpired = "expired";
inline constexpr std::string_view kStream = "stream";
inline constexpr std::string_view kUnframed = "unframed";
inline constexpr std::string_view kTrailers = "trailers";
inline constexpr std::string_view kTooLarge = "too_large";
inline constexpr std::string_view kNoRoom = "no_room";
inline constexpr std::string_view kPurged = "purged";
inline constexpr std::string_view kError = "error";
}  // namespace reason

// What a request brings that could make its answer its own, and that its key leaves out.
struct Requester {
  bool has_credentials = false;
  bool has_cookies = false;
};

struct Terms {
  Duration age(Instant now) const { return std::max(now - born_at, Duration::zero()); }
  // Less than zero while it is fresh.
  Duration staleness(Instant now) const { return age(now) - lifetime; }
  bool suits(Requester requester) const {
    return (suits_credentials || !requester.has_credentials) &&
           (suits_cookies || !requester.has_cookies);
  }
  // Whether it can no longer save the upstream any work.
  bool is_spent(Instant now) const {
    return !has_validator && staleness(now) >= std::max(while_revalidating, if_error);
  }

  // When its age was zero.
  Instant born_at;
  Duration lifetime{};
  // How long it may be served stale.
  Duration while_revalidating{};
  Duration if_error{};
  // Whether a request may ask for it stale.
  bool allows_stale = false;
  bool suits_credentials = false;
  bool suits_cookies = false;
  bool has_validator = false;
};

struct Arrival {
  Requester requester;
  Instant requested_at;
  Instant received_at;
  WallTime date;
};

struct Judgement {
  // Empty if it may be stored. A 206 gets kPartial only if the whole could be.
  std::string_view reason;
  Terms terms;
};

// Of the final answer to a GET.
Judgement judge(const http::ResponseHead& head, const Arrival& arrival, const Defaults& defaults);

enum class Usability : uint8_t {
  kFresh,
  // The request has asked for that.
  kStale,
  kStaleWhileRevalidating,
  // Fresh, but not enough for the request.
  kRefused,
  kNeedsValidation,
};

Usability usability(const Terms& terms, const Directives& request, Instant now);
bool may_replace_error(const Terms& terms, const Directives& request, Instant now);
// Those that stale-if-error means (RFC 5861, section 4).
constexpr bool is_error(int status) { return status == 500 || (status >= 502 && status <= 504); }

}  // namespace waypost::cache
