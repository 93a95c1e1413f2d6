#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/base/result.h"
#include "waypost/routing/constraint.h"

namespace waypost::routing {

// A regular expression that a whole decoded path must match. Its named groups are parameters.
// Immutable, cheap to copy, and usable from any thread.
class PathRegex {
 public:
  struct Group {
    std::string name;
    size_t number;
  };

  static Result<PathRegex> compile(std::string_view text);

  const std::string& text() const { return constraint_->text(); }
  const Constraint& constraint() const { return *constraint_; }
  // From left to right.
  std::span<const Group> groups() const;
  // What each of groups() takes of `path`, or a null view for one that takes no part. Empty if the
  // path does not match.
  std::vector<std::string_view> split(std::string_view path, bool in_any_case) const;

 private:
  struct Groups;

  PathRegex() = default;

  std::shared_ptr<const Constraint> constraint_;
  // Null if it names none.
  std::shared_ptr<const Groups> groups_;
};

}  // namespace waypost::routing
