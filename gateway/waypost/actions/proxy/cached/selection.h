#pragma once

#include <cstdint>
#include <optional>

#include "waypost/actions/proxy/cached/playback.h"
#include "waypost/http/message.h"

namespace waypost::actions {

// Whether it has If-None-Match, If-Modified-Since or Range.
bool is_selective(const http::RequestHead& request);

// Turns the head of a whole answer into what the request asks for of it: the same, a 206, a 304 or
// a 416. Gives the part of the body that goes with that. No range is taken of an unknown length.
Playback::Part select_for(const http::RequestHead& request, std::optional<uint64_t> length,
                          http::ResponseHead& head, Arena& arena);

}  // namespace waypost::actions
