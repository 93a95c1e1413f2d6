// Each function gives the text of a TOML value, and throws Unsupported for text that is not UTF-8.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace waypost::nginx::toml {

// Keys with the text of their values, in order.
class Fields {
 public:
  using Field = std::pair<std::string, std::string>;

  Fields() = default;
  Fields(std::initializer_list<Field> fields) : fields_(fields) {}

  void set(std::string_view key, std::string value);
  void set_all(const Fields& others);
  void remove(std::string_view key);
  // Puts another key in the place of one that it has.
  void rename(std::string_view key, std::string_view new_key, std::string value);
  // Null if it has none.
  const std::string* find(std::string_view key) const;

  bool empty() const { return fields_.empty(); }
  auto begin() const { return fields_.begin(); }
  auto end() const { return fields_.end(); }
  bool operator==(const Fields&) const = default;

 private:
  std::vector<Field> fields_;
};

// `text` may have variables; `literal` keeps a `${` from being one.
std::string template_string(std::string_view text);
std::string string(std::string_view literal);
std::string without_variables(std::string_view literal);

std::string list(std::span<const std::string> values);
// One member stands alone.
std::string one_or_list(std::span<const std::string> values);
std::vector<std::string> strings(std::span<const std::string> literals);
std::string table(const Fields& fields);

// As lines under a table's head. A long inline table becomes dotted keys.
std::string lines(const Fields& fields);

}  // namespace waypost::nginx::toml
