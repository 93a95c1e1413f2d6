#pragma once

#include <cstdint>
#include <string_view>

#include "waypost/base/time.h"
#include "waypost/http/message.h"

// Conditional and range requests (RFC 9110, sections 13 and 14).
namespace waypost::actions {

struct Representation {
  // As its field has it, or empty.
  std::string_view etag;
  WallTime modified;
  uint64_t size = 0;
};

struct Selection {
  // 200, 206, 304, 412 or 416.
  int status = 200;
  uint64_t offset = 0;
  uint64_t size = 0;
};

// What a GET or HEAD should get of it. A request for several ranges gets the whole.
Selection select_part(const http::RequestHead& request, const Representation& representation);

}  // namespace waypost::actions
