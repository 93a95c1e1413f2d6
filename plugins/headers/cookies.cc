#include "plugins/headers/cookies.h"

#include <algorithm>
#include <array>

#include "waypost/base/text.h"

namespace waypost::plugins {
namespace {

bool is_cookie(const http::Field& field) { return equals_ignoring_case(field.name, "Set-Cookie"); }

bool has_attribute(std::string_view cookie, std::string_view name) {
  // The cookie's own name is none.
  take_until(cookie, ';');
  while (!cookie.empty()) {
    std::string_view attribute = take_until(cookie, ';');
    if (equals_ignoring_case(trim(take_until(attribute, '=')), name)) return true;
  }
  return false;
}

std::string_view completed(std::string_view cookie, const CookieAttributes& wanted, Arena& arena) {
  static constexpr std::array<std::string_view, 3> kSameSite = {"=Strict", "=Lax", "=None"};
  ArenaText text(arena);
  text.append(cookie.substr(0, cookie.find_last_not_of("; \t") + 1));
  const auto add = [&](std::string_view name, std::string_view value) {
    if (has_attribute(cookie, name)) return;
    for (const std::string_view part : {std::string_view("; "), name, value}) text.append(part);
  };
  if (wanted.secure) add("Secure", "");
  if (wanted.http_only) add("HttpOnly", "");
  if (wanted.same_site) add("SameSite", kSameSite.at(static_cast<size_t>(*wanted.same_site)));
  return text.view();
}

}  // namespace

void CookieAttributes::add_to(http::Headers& fields, Arena& arena) const {
  if (!secure && !http_only && !same_site) return;
  const auto cookies =
      arena.make_array<http::Field>(static_cast<size_t>(std::ranges::count_if(fields, is_cookie)));
  std::ranges::copy_if(fields, cookies.begin(), is_cookie);
  fields.remove_if(is_cookie);
  for (const http::Field& cookie : cookies)
    fields.add(cookie.name, completed(cookie.value, *this, arena));
}

const config::Keys<CookieAttributes>& cookie_keys() {
  namespace takes = config::takes;
  static const config::Keys<CookieAttributes> keys(
      {
          {"secure", &CookieAttributes::secure, takes::boolean(),
           "Whether `Secure` is added, so that browsers send the cookie over HTTPS alone."},
          {"http_only", &CookieAttributes::http_only, takes::boolean(),
           "Whether `HttpOnly` is added, so that scripts cannot read the cookie."},
          {"same_site",
           &CookieAttributes::same_site,
           takes::choice("same_site", {"strict", "lax", "none"}),
           "The `SameSite` of a cookie that states none.",
           {.is_secret = false}},
      },
      [](config::Table& table, CookieAttributes& cookies) {
        if (cookies.same_site == CookieAttributes::SameSite::kNone && !cookies.secure)
          table["same_site"].error(
              R"(browsers drop a cookie with "none" unless it is secure; add secure = true)");
      });
  return keys;
}

}  // namespace waypost::plugins
