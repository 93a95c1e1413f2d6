#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "waypost/cache/rules/terms.h"
#include "waypost/http/message.h"

// The head of an answer, as a cache keeps it.
namespace waypost::cache {

// Where an answer came from.
struct Source {
  // The upstream's fingerprint, and a hash of the server as that lists it.
  uint64_t upstream = 0;
  uint64_t server = 0;
};

struct Facts {
  Terms terms;
  Instant requested_at;
  Source source;
  int status = 0;
  // The upstream repeated X-Request-Id, so each client gets its own.
  bool echoes_request_id = false;
  bool came_with_age = false;
};

// The reason phrase and the fields as one text, less those that are about one exchange.
std::string pack_head(const http::ResponseHead& head);
// Adds them to `head`, as views of `packed`.
void unpack_head(std::string_view packed, http::ResponseHead& head);

// Has a request ask whether that answer still holds.
void add_validators(const http::Headers& stored, http::Headers& request);
// Whether a 304 is about the stored answer (RFC 9111, section 4.3.4). Servers that compress weaken
// a tag in a 200 and not in a 304, so that makes no difference.
bool confirms(const http::Headers& not_modified, const http::Headers& stored);
// RFC 9111, section 3.2.
void update_fields(const http::Headers& not_modified, http::Headers& stored);

// By Surrogate-Key or Cache-Tag.
bool has_tag(std::string_view packed, std::string_view tag);

}  // namespace waypost::cache
