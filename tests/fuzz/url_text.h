#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "waypost/base/text.h"

// Slow, plain readings of URL text, to hold the gateway's own against.
namespace waypost::fuzz {

// Keeps empty parts, so there is always one.
inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (text.find(separator) != std::string_view::npos)
    parts.push_back(take_until(text, separator));
  parts.push_back(text);
  return parts;
}

inline std::string percent_decoded(std::string_view text) {
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size() && hex_value(text[i + 1]) >= 0 &&
        hex_value(text[i + 2]) >= 0) {
      bytes += static_cast<char>(hex_value(text[i + 1]) * 16 + hex_value(text[i + 2]));
      i += 2;
    } else {
      bytes += text[i];
    }
  }
  return bytes;
}

inline bool is_dots(std::string_view segment) { return segment == "." || segment == ".."; }

// Whether the path has a dot segment or a leading `//`.
inline bool leads_elsewhere(std::string_view path) {
  for (const std::string_view segment : split(path, '/')) {
    if (is_dots(percent_decoded(segment))) return true;
  }
  return path.starts_with("//");
}

}  // namespace waypost::fuzz
