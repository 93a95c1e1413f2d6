#include "waypost/cache/rules/terms.h"

#include <algorithm>
#include <array>

#include "waypost/http/date.h"
#include "waypost/http/status.h"
#include "waypost/http/syntax.h"

namespace waypost::cache {
namespace {

using std::chrono::seconds;

// RFC 9110, section 15.1.
constexpr std::array kCacheableByDefault = {200, 203, 204, 206, 300, 301,
                                            308, 404, 405, 410, 414, 501};
// These are about one request's fields or its sender. If they were stored, any client could choose
// what all others get.
constexpr std::array kAboutTheRequest = {304, 400, 401, 406, 407, 408, 411, 412, 413, 415,
                                         416, 417, 421, 425, 426, 428, 429, 431, 511};

bool varies_by(const http::Headers& response, std::string_view name) {
  return std::ranges::any_of(response, [name](const http::Field& field) {
    return field.id == http::FieldId::kVary && http::list_contains(field.value, name);
  });
}

std::optional<WallTime> date_in(const http::Headers& response, std::string_view name) {
  return http::parse_date(response.find(name).value_or(""));
}

Duration time_between(WallTime from, WallTime to) {
  return std::clamp(to - from, seconds::zero(), kLongestTime);
}

std::optional<Duration> stated_lifetime(const http::Headers& response, const Directives& directives,
                                        WallTime date) {
  if (directives.no_cache) return Duration::zero();
  if (directives.s_maxage) return directives.s_maxage;
  if (directives.max_age) return directives.max_age;
  if (directives.are_targeted || !response.find("Expires")) return std::nullopt;
  return time_between(date, date_in(response, "Expires").value_or(date));
}

// RFC 9111, section 5.1: the first of a list counts, and one that cannot be read does not.
Duration stated_age(const http::Headers& response) {
  std::string_view ages = response.find("Age").value_or("");
  return parse_seconds(trim(take_until(ages, ','))).value_or(Duration::zero());
}

// RFC 9111, section 4.2.3. Both dates are in whole seconds, so they may differ by one for nothing.
Duration initial_age(const http::Headers& response, const Arrival& arrival, WallTime date) {
  return std::max(time_between(date + seconds(1), arrival.date),
                  stated_age(response) + (arrival.received_at - arrival.requested_at));
}

void allow_staleness(const Directives& directives, const Defaults& defaults, Terms& terms) {
  if (directives.no_cache || directives.must_revalidate || directives.proxy_revalidate) return;
  // s-maxage forbids it too, but yields to the answer's own word: frameworks send them together.
  terms.allows_stale = !directives.s_maxage && terms.lifetime > Duration::zero();
  const Defaults usual = terms.allows_stale ? defaults : Defaults();
  terms.while_revalidating = directives.stale_while_revalidate.value_or(usual.while_revalidating);
  terms.if_error = directives.stale_if_error.value_or(usual.if_error);
}

std::string_view prohibition(const http::ResponseHead& head, const Directives& directives) {
  const http::Headers& headers = head.headers;
  const bool is_understood = !http::reason_phrase(head.status).empty();
  if (directives.must_understand ? !is_understood : directives.no_store) return reason::kNoStore;
  if (directives.is_private) return reason::kPrivate;
  if (headers.find("Set-Cookie")) return reason::kSetCookie;
  if (varies_by(headers, "*")) return reason::kVary;
  if (head.upgrades || std::ranges::count(kAboutTheRequest, head.status) > 0)
    return reason::kStatus;
  const std::string_view type = headers.find(http::FieldId::kContentType).value_or("");
  if (!head.content_length && (starts_with_ignoring_case(type, "text/event-stream") ||
                               starts_with_ignoring_case(type, "multipart/x-mixed-replace")))
    return reason::kStream;
  return {};
}

// For an answer that states no lifetime.
std::string_view refusal_of_default(const http::ResponseHead& head, const Directives& directives,
                                    const Defaults& defaults) {
  if (!directives.is_public && std::ranges::count(kCacheableByDefault, head.status) == 0)
    return reason::kStatus;
  // The second is how applications that grew up behind nginx say it.
  const bool is_opposed =
      http::list_contains(head.headers.find("Pragma").value_or(""), "no-cache") ||
      head.headers.find("X-Accel-Expires") == "0";
  return defaults.ttl == Duration::zero() || is_opposed ? reason::kNoFreshness : "";
}

std::string_view refusal_by_terms(const http::ResponseHead& head, const Terms& terms,
                                  const Arrival& arrival) {
  if (!terms.suits(arrival.requester))
    return terms.suits({.has_credentials = arrival.requester.has_credentials})
               ? reason::kCookie
               : reason::kCredentials;
  // What ages on its way can still serve the requests that have waited for it.
  if (terms.is_spent(arrival.requested_at)) return reason::kExpired;
  if (head.ends_at_close) return reason::kUnframed;
  return head.status == 206 ? reason::kPartial : "";
}

}  // namespace

Judgement judge(const http::ResponseHead& head, const Arrival& arrival, const Defaults& defaults) {
  const http::Headers& headers = head.headers;
  const Directives directives = response_directives(headers);
  const WallTime date = date_in(headers, "Date").value_or(arrival.date);
  const std::optional<Duration> lifetime = stated_lifetime(headers, directives, date);
  Terms terms{.born_at = arrival.received_at -
                         (lifetime ? initial_age(headers, arrival, date) : stated_age(headers)),
              .lifetime = lifetime.value_or(defaults.ttl),
              .suits_credentials =
                  directives.is_public || directives.s_maxage || directives.must_revalidate,
              // An application that says nothing about caching may not have thought of it.
              .suits_cookies = lifetime || directives.is_public || varies_by(headers, "Cookie"),
              .has_validator = headers.find("ETag") || date_in(headers, "Last-Modified")};
  allow_staleness(directives, defaults, terms);

  std::string_view refusal = prohibition(head, directives);
  if (refusal.empty() && !lifetime) refusal = refusal_of_default(head, directives, defaults);
  if (refusal.empty()) refusal = refusal_by_terms(head, terms, arrival);
  return {refusal, terms};
}

Usability usability(const Terms& terms, const Directives& request, Instant now) {
  const Duration staleness = terms.staleness(now);
  const bool is_fresh = staleness < Duration::zero();
  if (request.no_cache || terms.age(now) >= request.max_age.value_or(kForever) ||
      (request.min_fresh && -staleness < *request.min_fresh))
    return is_fresh ? Usability::kRefused : Usability::kNeedsValidation;
  if (is_fresh) return Usability::kFresh;
  if (staleness < terms.while_revalidating) return Usability::kStaleWhileRevalidating;
  if (terms.allows_stale && staleness < request.max_stale.value_or(Duration::zero()))
    return Usability::kStale;
  return Usability::kNeedsValidation;
}

bool may_replace_error(const Terms& terms, const Directives& request, Instant now) {
  const Duration asked = request.stale_if_error.value_or(Duration::zero());
  const Duration most = std::max(terms.if_error, terms.allows_stale ? asked : Duration::zero());
  return most > Duration::zero() && terms.staleness(now) < most;
}

}  // namespace waypost::cache
