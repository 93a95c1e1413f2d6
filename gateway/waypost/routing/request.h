#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "waypost/base/time.h"
#include "waypost/http/headers.h"
#include "waypost/routing/request_path.h"

namespace waypost::routing {

// What routing knows of a request. It owns nothing.
struct Request {
  std::string_view method;
  std::string_view listener;
  // As sent, without the port. Letter case and a trailing dot are ignored.
  std::string_view host;
  RequestPath path;
  // Still encoded, without the `?`.
  std::string_view query;
  // Null stands for none.
  const http::Headers* headers = nullptr;
  // Without it, sunsets are ignored.
  std::optional<WallTime> now;
  // For a CORS preflight, with `method` set to the one that it asks about: `headers` conditions and
  // version ranges are ignored.
  bool preflight = false;
  // False leaves Match::available empty, which spares a pass over the versions.
  bool lists_versions = true;
  // Given a rule's place in the Router's list. Among the rules that only what is ignored tells
  // apart, a preflight prefers one for which this is true. It may be null.
  const std::function<bool(uint32_t)>* answers_preflight = nullptr;
  // Which of a Kubernetes Gateway's listeners it belongs to, or empty.
  std::string_view section;
};

// A pattern's parameter with its value. The views are of the Rule, the request and its arena.
struct Parameter {
  std::string_view name;
  std::string_view value;
  // Still encoded.
  std::string_view raw;
};

}  // namespace waypost::routing
