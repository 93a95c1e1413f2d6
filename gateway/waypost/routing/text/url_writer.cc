#include "waypost/routing/text/url_writer.h"

#include <algorithm>

#include "waypost/base/escape.h"
#include "waypost/base/text.h"
#include "waypost/http/syntax.h"
#include "waypost/routing/percent.h"

namespace waypost::routing {
namespace {

// kStart lasts until the first slash: a colon there would make a scheme.
enum class UrlPart : uint8_t { kStart, kAuthority, kPath, kQuery };

constexpr ByteSet kKeptInPath([](char c) {
  return http::kTargetBytes.contains(c) && !is_one_of(c, "#\\");
});
constexpr ByteSet kKeptInQuery([](char c) {
  return kKeptInPath.contains(c) && !is_one_of(c, "&+;");
});
constexpr ByteSet kKeptInFields([](char c) { return http::kTargetBytes.contains(c) && c != '#'; });
constexpr ByteSet kKeptAtStart([](char c) { return kKeptInPath.contains(c) && c != ':'; });
constexpr ByteSet kKeptInAuthority([](char c) { return kUnreserved.contains(c) || c == '%'; });
constexpr ByteSet kKeptInHost([](char c) {
  return kUnreserved.contains(c) || is_one_of(c, "[:]");
});

// Where the authority starts, or npos if the URL has none.
size_t authority_start(std::string_view url) {
  const size_t slash = url.find('/');
  if (slash == std::string_view::npos || !url.substr(slash).starts_with("//")) {
    return std::string_view::npos;
  }
  return slash == 0 || url[slash - 1] == ':' ? slash + 2 : std::string_view::npos;
}

UrlPart part_reached(std::string_view url) {
  if (url.find_first_of("?#") != std::string_view::npos) return UrlPart::kQuery;
  const size_t authority = authority_start(url);
  const bool has_authority = authority != std::string_view::npos;
  if (url.find('/', has_authority ? authority : 0) != std::string_view::npos) return UrlPart::kPath;
  return has_authority ? UrlPart::kAuthority : UrlPart::kStart;
}

const ByteSet& kept_bytes(UrlValue kind, std::string_view url) {
  if (kind == UrlValue::kQuery) return is_at_query_field(url) ? kKeptInFields : kUnreserved;
  const UrlPart part = part_reached(url);
  if (kind == UrlValue::kText) return kUnreserved;
  if (kind == UrlValue::kHost) return part == UrlPart::kAuthority ? kKeptInHost : kUnreserved;
  if (part == UrlPart::kQuery) return kKeptInQuery;
  // A target starts with a slash, so it is path wherever it stands.
  if (kind == UrlValue::kTarget || part == UrlPart::kPath) return kKeptInPath;
  return part == UrlPart::kStart ? kKeptAtStart : kKeptInAuthority;
}

}  // namespace

void append_url_value(ArenaText& text, size_t start, std::string_view value, UrlValue kind) {
  static constexpr ByteSet kNone([](char /*c*/) { return false; });
  const ByteSet& kept = kept_bytes(kind, text.view().substr(start));
  while (!value.empty()) {
    // These would end a URL that stands in other text.
    const size_t end =
        std::min(start > 0 ? value.find_first_of("<>\"'") : value.size(), value.size());
    append_percent_encoded(text, value.substr(0, end), kept);
    append_percent_encoded(text, value.substr(end, 1), kNone);
    value.remove_prefix(std::min(end + 1, value.size()));
  }
}

bool is_at_query_field(std::string_view url) {
  const size_t mark = url.find('?');
  return mark != std::string_view::npos && (mark + 1 == url.size() || url.ends_with('&'));
}

size_t open_url_in_link(std::string_view text) {
  const size_t bracket = text.find_last_of("<>");
  return bracket != std::string_view::npos && text[bracket] == '<' ? bracket + 1
                                                                   : std::string_view::npos;
}

// As in "5; url='/next'", where the label and the quotes may be left out.
size_t open_url_in_refresh(std::string_view text) {
  const size_t delay_end = text.find_first_of(";, ");
  if (delay_end == std::string_view::npos) return delay_end;
  const auto skip = [text](size_t at, std::string_view bytes) {
    return std::min(text.find_first_not_of(bytes, at), text.size());
  };
  size_t start = skip(delay_end, ";, \t");
  if (starts_with_ignoring_case(text.substr(start), "url")) {
    const size_t sign = skip(start + 3, " \t");
    if (text.substr(sign).starts_with('=')) start = sign + 1;
  }
  return skip(start, " \t'\"");
}

UrlHazards find_url_hazards(std::string_view url) {
  url = url.substr(0, url.find_first_of("?#"));
  UrlHazards hazards{.leading_double_slashes = url.starts_with("//") ? 1U : 0U};
  if (const size_t authority = authority_start(url); authority != std::string_view::npos) {
    url.remove_prefix(authority);
    if (take_until(url, '/').empty()) ++hazards.empty_authorities;
  }
  while (!url.empty()) {
    if (dot_segment_length(take_until(url, '/')) > 0) ++hazards.dot_segments;
  }
  return hazards;
}

}  // namespace waypost::routing
