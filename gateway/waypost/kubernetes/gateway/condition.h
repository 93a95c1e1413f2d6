#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace waypost::kubernetes {

inline constexpr std::string_view kControllerName = "waypost.dev/gateway";

// One line of a status. The type and the reason are the Gateway API's own words.
struct Condition {
  std::string_view type;
  bool holds = true;
  std::string_view reason = type;
  std::string message;
};

using Conditions = std::vector<Condition>;

// What is wrong with a part of an object.
struct Flaw {
  std::string_view reason;
  std::string message;
};

// It holds unless there is a flaw.
inline Condition condition_of(std::string_view type, const std::optional<Flaw>& flaw) {
  return flaw ? Condition{type, false, flaw->reason, flaw->message} : Condition{type};
}

// Gives up on one rule of a route, for something that the gateway cannot do.
class Unsupported : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

}  // namespace waypost::kubernetes
