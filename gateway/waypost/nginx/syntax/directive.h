#pragma once

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>
#include "waypost/base/text.h"

namespace waypost::nginx {

struct Place {
  std::shared_ptr<const std::string> file;
  size_t line = 0;

  // "FILE:LINE"
  std::string to_string() const { return *file + ':' + std::to_string(line); }
};

// With its quotes and escapes resolved. An `include` has given way to what it names, unless that
// could not be read: it then has the reason as a second argument.
struct Directive {
  std::string name;
  std::vector<std::string> arguments;
  Place place;
  bool is_block = false;
  std::vector<Directive> block;

  // Empty if there is none.
  std::string_view argument(size_t index) const {
    return index < arguments.size() ? std::string_view(arguments[index]) : std::string_view();
  }
  // Of an argument such as `zone=api`, or empty.
  std::string_view option(std::string_view key) const {
    for (std::string_view each : arguments) {
      if (take_until(each, '=') == key) return each;
    }
    return {};
  }
};

// Ends an import: nginx would refuse the file too, or it is past a limit.
class Fault : public std::runtime_error {
 public:
  Fault(Place where, const std::string& message)
      : runtime_error(message), place(std::move(where)) {}

  Place place;
};

// Gives up on one directive. Its message says why the table cannot do the same.
class Unsupported : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

}  // namespace waypost::nginx
