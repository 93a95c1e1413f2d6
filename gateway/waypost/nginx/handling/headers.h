#pragma once

#include <cstdint>

#include "waypost/nginx/handling/handling.h"

namespace waypost::nginx {

// Where a route has two sources of answers, which of them a block's headers are for.
enum class Source : uint8_t { kEither, kFile, kUpstream };

// The header fields that `proxy_set_header` sets, and the names of those that it empties.
struct RequestFields {
  toml::Fields set;
  Names removed;
  bool may_be_empty = false;
};

// Less those that the gateway sends by itself.
RequestFields request_fields(Walk& walk);

void add_request_headers(Walk& walk, Handling& handling);
// For `add_header`, `expires`, and what is done to an upstream's headers and cookies.
void add_response_headers(Walk& walk, Source source, Handling& handling);
void add_compression(const Walk& walk, Handling& handling);

}  // namespace waypost::nginx
