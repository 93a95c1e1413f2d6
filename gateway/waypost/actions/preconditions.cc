#include "waypost/actions/preconditions.h"

#include <algorithm>
#include <optional>

#include "waypost/http/date.h"
#include "waypost/http/syntax.h"

namespace waypost::actions {
namespace {

enum class Comparison : bool { kStrong, kWeak };

// Nothing if there is no such field.
std::optional<bool> lists_etag(const http::Headers& headers, std::string_view name,
                               std::string_view etag, Comparison comparison) {
  if (comparison == Comparison::kWeak && etag.starts_with("W/")) etag.remove_prefix(2);
  std::optional<bool> found;
  for (const http::Field& field : headers) {
    if (!equals_ignoring_case(field.name, name)) continue;
    found = found.value_or(false);
    http::for_each_member(field.value, [&](std::string_view tag) {
      if (comparison == Comparison::kWeak && tag.starts_with("W/")) tag.remove_prefix(2);
      if (tag == etag || tag == "*") found = true;
    });
  }
  return found;
}

std::optional<WallTime> date_field(const http::Headers& headers, std::string_view name) {
  return http::parse_date(headers.find(name).value_or(""));
}

// A position too large for a number is past the end of any file.
std::optional<uint64_t> parse_position(std::string_view text) {
  if (text.empty() || !std::ranges::all_of(text, is_digit)) return std::nullopt;
  return parse_decimal(text).value_or(UINT64_MAX);
}

Selection select_range(std::string_view range, uint64_t size) {
  const Selection whole{200, 0, size};
  if (!equals_ignoring_case(take_until(range, '='), "bytes") ||
      range.find('-') == std::string_view::npos)
    return whole;
  const std::string_view first_text = trim(take_until(range, '-'));
  const std::optional<uint64_t> first = parse_position(first_text);
  const std::optional<uint64_t> last = parse_position(range);

  if (first_text.empty() && last) {
    if (*last == 0) return {416};
    const uint64_t count = std::min(*last, size);
    return size == 0 ? whole : Selection{206, size - count, count};
  }
  if (!first || (!range.empty() && (!last || *last < *first))) return whole;
  if (*first >= size) return {416};
  return {206, *first, std::min(last.value_or(size), size - 1) - *first + 1};
}

}  // namespace

Selection select_part(const http::RequestHead& request, const Representation& representation) {
  const auto& [etag, modified, size] = representation;
  const http::Headers& headers = request.headers;

  const bool is_unmodified =
      modified <= date_field(headers, "If-Unmodified-Since").value_or(modified);
  if (!lists_etag(headers, "If-Match", etag, Comparison::kStrong).value_or(is_unmodified))
    return {412};
  const bool is_current =
      modified <= date_field(headers, "If-Modified-Since").value_or(WallTime::min());
  if (lists_etag(headers, "If-None-Match", etag, Comparison::kWeak).value_or(is_current))
    return {304};

  const std::optional<std::string_view> range = headers.find("Range");
  const std::optional<std::string_view> validator = headers.find("If-Range");
  const bool is_same = !validator || (etag.starts_with('"') && validator == etag) ||
                       http::parse_date(*validator) == modified;
  if (!range || request.method != http::Method::kGet || !is_same) return {200, 0, size};
  return select_range(*range, size);
}

}  // namespace waypost::actions
