#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "waypost/routing/template.h"

// What settings are made of, beside plain numbers and strings.
namespace waypost::config {

// A size limit that is turned off.
inline constexpr uint64_t kUnlimited = std::numeric_limits<uint64_t>::max();

struct HeaderTemplate {
  // In the letter case that it was written in.
  std::string name;
  routing::Template value;
  // What `value` is to be expanded with.
  routing::Escaping escaping = routing::Escaping::kHeader;
};

// An answer that the table spells out.
struct Respond {
  uint16_t status = 200;
  // For `body`.
  routing::Escaping escaping = routing::Escaping::kText;
  routing::Template body;
  // Empty where none is to be sent. It is never among `headers`.
  std::string content_type;
  std::vector<HeaderTemplate> headers;
};

// By the status that the gateway would give.
using ErrorPages = std::map<int, Respond>;

}  // namespace waypost::config
