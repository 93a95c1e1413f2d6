#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "waypost/base/arena.h"

// Puts request text into a URL without letting it change the URL's structure.
namespace waypost::routing {

enum class UrlValue : uint8_t {
  // Decoded text, which becomes one component.
  kText,
  kHost,
  // These are still encoded, and stay so.
  kParameter,
  kTarget,
  // Whole fields after a `?` or a `&`, and elsewhere as kText.
  kQuery,
};

// Encodes `value` as the part of the URL that `text` has reached requires. The URL is all of `text`
// from `start` on.
void append_url_value(ArenaText& text, size_t start, std::string_view value, UrlValue kind);

// Whether a query's field would start at the end of `url`.
bool is_at_query_field(std::string_view url);

// Where the URL starts that the first part of such a header's value ends in, or npos.
size_t open_url_in_link(std::string_view text);
size_t open_url_in_refresh(std::string_view text);

// What would make URLs lead elsewhere than they seem to.
struct UrlHazards {
  size_t dot_segments = 0;
  size_t leading_double_slashes = 0;
  // A browser takes the host of `https:///x` from the path.
  size_t empty_authorities = 0;

  bool operator==(const UrlHazards&) const = default;
};

UrlHazards find_url_hazards(std::string_view url);

}  // namespace waypost::routing
