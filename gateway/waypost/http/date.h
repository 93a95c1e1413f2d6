#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "waypost/base/time.h"

namespace waypost::http {

// A time as HTTP writes it: "Sun, 06 Nov 1994 08:49:37 GMT".
class DateText {
 public:
  static constexpr size_t kSize = 29;

  explicit DateText(WallTime time);
  std::string_view view() const { return {text_.data(), text_.size() - 1}; }

 private:
  std::array<char, kSize + 1> text_{};
};

// The form that DateText writes, and the two obsolete ones (RFC 9110, section 5.6.7).
std::optional<WallTime> parse_date(std::string_view text);

// The present time, formatted once a second on each thread. Copy it before the next call.
std::string_view current_date();

}  // namespace waypost::http
