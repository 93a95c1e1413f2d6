#include "waypost/cache/rules/directives.h"

#include <algorithm>
#include <array>
#include <utility>

#include "waypost/http/syntax.h"

namespace waypost::cache {
namespace {

constexpr auto kFlags = std::to_array<std::pair<std::string_view, bool Directives::*>>({
    {"no-store", &Directives::no_store},
    {"no-cache", &Directives::no_cache},
    {"private", &Directives::is_private},
    {"public", &Directives::is_public},
    {"must-revalidate", &Directives::must_revalidate},
    {"proxy-revalidate", &Directives::proxy_revalidate},
    {"must-understand", &Directives::must_understand},
    {"only-if-cached", &Directives::only_if_cached},
});

constexpr auto kTimes =
    std::to_array<std::pair<std::string_view, std::optional<Duration> Directives::*>>({
        {"max-age", &Directives::max_age},
        {"s-maxage", &Directives::s_maxage},
        {"stale-while-revalidate", &Directives::stale_while_revalidate},
        {"stale-if-error", &Directives::stale_if_error},
        {"max-stale", &Directives::max_stale},
        {"min-fresh", &Directives::min_fresh},
    });

// The size of the quoted string that `text` starts with. A quote that is never closed hides
// nothing.
size_t quoted_size(std::string_view text) {
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == '"') return i + 1;
    if (text[i] == '\\') ++i;
  }
  return 0;
}

// Calls `visit` with each directive of the fields of that name. Some servers part them by
// semicolons, and a `private` among those must not be missed.
template <typename Visitor>
void for_each_directive(const http::Headers& headers, std::string_view name,
                        std::string_view separators, Visitor visit) {
  for (const http::Field& field : headers) {
    if (!equals_ignoring_case(field.name, name)) continue;
    bool may_quote = true;
    for (std::string_view rest = field.value; !rest.empty();) {
      size_t end = 0;
      while (end < rest.size() && !is_one_of(rest[end], separators)) {
        const bool is_quote = may_quote && rest[end] == '"';
        const size_t quoted = is_quote ? quoted_size(rest.substr(end)) : 0;
        if (is_quote) may_quote = quoted > 0;
        end += std::max<size_t>(quoted, 1);
      }
      if (const std::string_view each = trim(rest.substr(0, end)); !each.empty()) visit(each);
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
  }
}

// False if it is malformed.
bool read_directive(std::string_view text, Directives& directives) {
  const std::string_view name = trim(take_until(text, '='));
  for (const auto& [known, flag] : kFlags) {
    if (equals_ignoring_case(name, known)) directives.*flag = true;
  }
  const auto* time = std::ranges::find_if(
      kTimes, [name](const auto& each) { return equals_ignoring_case(name, each.first); });
  if (time == kTimes.end()) return http::is_token(name);

  const bool is_quoted = text.size() > 1 && text.starts_with('"') && text.ends_with('"');
  std::optional<Duration> value = parse_seconds(is_quoted ? text.substr(1, text.size() - 2) : text);
  if (text.empty() && time->second == &Directives::max_stale) value = kLongestTime;
  std::optional<Duration>& member = directives.*time->second;
  member = std::min(member.value_or(kForever), value.value_or(Duration::zero()));
  return value && !is_quoted;
}

// A directive that ends in `;NAME` is for another gateway.
void add_surrogate_control(const http::Headers& response, Directives& directives) {
  Directives own;
  for_each_directive(response, "Surrogate-Control", ",", [&own](std::string_view text) {
    if (text.find(';') == std::string_view::npos) read_directive(take_until(text, '+'), own);
  });
  directives.no_store |= own.no_store;
  if (!own.max_age) return;
  directives.max_age = own.max_age;
  if (directives.s_maxage) directives.s_maxage = own.max_age;
  directives.no_cache = false;
  directives.are_targeted = true;
}

}  // namespace

std::optional<Duration> parse_seconds(std::string_view text) {
  if (text.empty() || !std::ranges::all_of(text, is_digit)) return std::nullopt;
  const uint64_t most = kLongestTime.count();
  return std::chrono::seconds(std::min(parse_decimal(text).value_or(most), most));
}

Directives request_directives(const http::Headers& request) {
  Directives directives;
  for_each_directive(request, "Cache-Control", ",;",
                     [&directives](std::string_view text) { read_directive(text, directives); });
  return directives;
}

Directives response_directives(const http::Headers& response) {
  Directives targeted;
  bool is_valid = true;
  for_each_directive(response, "CDN-Cache-Control", ",;", [&](std::string_view text) {
    targeted.are_targeted = true;
    is_valid &= read_directive(text, targeted);
  });
  if (targeted.are_targeted && (is_valid || targeted.no_store || targeted.is_private))
    return targeted;
  Directives directives = request_directives(response);
  add_surrogate_control(response, directives);
  return directives;
}

}  // namespace waypost::cache
