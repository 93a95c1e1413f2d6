#include "waypost/actions/proxy/cached/selection.h"

#include <algorithm>

#include "waypost/actions/preconditions.h"
#include "waypost/base/text.h"
#include "waypost/http/date.h"
#include "waypost/http/status.h"

namespace waypost::actions {
namespace {

Selection selection_in(const http::RequestHead& request, std::optional<uint64_t> length,
                       const http::ResponseHead& head) {
  const Selection whole{head.status, 0, length.value_or(0)};
  if (head.status != 200 || !is_selective(request)) return whole;
  const http::Headers& fields = head.headers;
  // RFC 9111, section 4.3.2.
  const std::string_view date =
      fields.find("Last-Modified").value_or(fields.find("Date").value_or(""));
  const Selection part =
      select_part(request, {fields.find("ETag").value_or(""),
                            http::parse_date(date).value_or(WallTime::max()), whole.size});
  return length || part.status == 304 ? part : whole;
}

void drop_content_fields(http::Headers& fields) {
  for (const std::string_view name :
       {"Content-Type", "Content-Encoding", "Content-Language", "Content-Range"})
    fields.remove(name);
}

}  // namespace

bool is_selective(const http::RequestHead& request) {
  return std::ranges::any_of(request.headers, [](const http::Field& field) {
    return starts_with_ignoring_case(field.name, "If-") ||
           equals_ignoring_case(field.name, "Range");
  });
}

Playback::Part select_for(const http::RequestHead& request, std::optional<uint64_t> length,
                          http::ResponseHead& head, Arena& arena) {
  const Selection part = selection_in(request, length, head);
  const bool is_whole = part.status == head.status;
  if (!is_whole) {
    head.status = part.status;
    head.reason = {};
    http::Headers& fields = head.headers;
    for (const std::string_view name : {"Content-Digest", "Content-MD5"}) fields.remove(name);
    if (part.status != 206) drop_content_fields(fields);
    if (part.status != 304) {
      const std::string_view range = part.status == 206
                                         ? arena.join({Digits(part.offset).view(), "-",
                                                       Digits(part.offset + part.size - 1).view()})
                                         : "*";
      fields.set("Content-Range",
                 arena.join({"bytes ", range, "/", Digits(length.value_or(0)).view()}));
    }
    // A cache further on must not take the error for the resource.
    if (part.status == 416) fields.set("Cache-Control", "no-store");
  }
  const bool allows_body = http::status_allows_body(head.status);
  head.content_length = allows_body && length ? std::optional(part.size) : std::nullopt;
  head.has_body = allows_body && request.method != http::Method::kHead && head.content_length != 0U;
  if (!head.has_body) return {0, 0};
  return {part.offset, is_whole ? std::nullopt : std::optional(part.offset + part.size)};
}

}  // namespace waypost::actions
