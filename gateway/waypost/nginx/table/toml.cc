#include "waypost/nginx/table/toml.h"

#include <fmt/format.h>

#include <algorithm>

#include "waypost/base/escape.h"
#include "waypost/base/text.h"
#include "waypost/nginx/syntax/directive.h"

namespace waypost::nginx::toml {
namespace {

constexpr size_t kLineWidth = 100;

std::string key_of(std::string_view name) {
  static constexpr ByteSet kBare([](char c) { return is_alnum(c) || is_one_of(c, "-_"); });
  return !name.empty() && kBare.contains_all(name) ? std::string(name) : template_string(name);
}

// The members of a list or an inline table that this file has written.
std::vector<std::string_view> members_of(std::string_view value) {
  std::vector<std::string_view> members;
  size_t start = 1;
  size_t depth = 0;
  char quote = '\0';
  for (size_t i = 0; i < value.size(); ++i) {
    const char c = value[i];
    if (quote != '\0') {
      if (c == '\\' && quote == '"') ++i;
      if (c == quote) quote = '\0';
      continue;
    }
    if (is_one_of(c, "\"'")) quote = c;
    if (is_one_of(c, "[{")) ++depth;
    if (depth == 1 && is_one_of(c, ",]}")) members.push_back(trim(value.substr(start, i - start)));
    if (depth == 1 && c == ',') start = i + 1;
    if (is_one_of(c, "]}")) --depth;
  }
  return members;
}

// `line` is "key = value".
std::string wrapped(const std::string& line) {
  const size_t sign = line.find(" = ");
  const std::string_view value = std::string_view(line).substr(sign + 3);
  if (line.size() <= kLineWidth || !is_one_of(value.front(), "[{")) return line + '\n';
  const std::string key = line.substr(0, sign);
  if (value.front() == '[')
    return fmt::format("{} = [\n  {},\n]\n", key, fmt::join(members_of(value), ",\n  "));
  std::string text;
  for (const std::string_view member : members_of(value))
    text += wrapped(key + '.' + std::string(member));
  return text;
}

}  // namespace

void Fields::set(std::string_view key, std::string value) {
  const auto known = std::ranges::find(fields_, key, &Field::first);
  (known != fields_.end() ? *known : fields_.emplace_back(key, "")).second = std::move(value);
}

void Fields::set_all(const Fields& others) {
  for (const auto& [key, value] : others) set(key, value);
}

void Fields::remove(std::string_view key) {
  std::erase_if(fields_, [key](const Field& field) { return field.first == key; });
}

void Fields::rename(std::string_view key, std::string_view new_key, std::string value) {
  *std::ranges::find(fields_, key, &Field::first) = {std::string(new_key), std::move(value)};
}

const std::string* Fields::find(std::string_view key) const {
  const auto known = std::ranges::find(fields_, key, &Field::first);
  return known == fields_.end() ? nullptr : &known->second;
}

std::string template_string(std::string_view text) {
  if (find_invalid_utf8(text) != std::string_view::npos) throw Unsupported("its text is not UTF-8");
  const auto needs_escape = [](char c) {
    return static_cast<unsigned char>(c) < ' ' || is_one_of(c, "'\x7F");
  };
  if (text.find_first_of("\\\"") != std::string_view::npos &&
      std::ranges::none_of(text, needs_escape))
    return fmt::format("'{}'", text);
  std::string quoted = "\"";
  while (!text.empty()) {
    const bool has_more = text.find('\n') != std::string_view::npos;
    append_json_escaped(quoted, take_until(text, '\n'));
    if (has_more) quoted += "\\n";
  }
  return quoted + '"';
}

std::string without_variables(std::string_view literal) {
  std::string text;
  for (size_t i = 0; i < literal.size(); ++i)
    text.append(literal.substr(i).starts_with("${") ? 2 : 1, literal[i]);
  return text;
}

std::string string(std::string_view literal) { return template_string(without_variables(literal)); }

std::string list(std::span<const std::string> values) {
  return fmt::format("[{}]", fmt::join(values, ", "));
}

std::string one_or_list(std::span<const std::string> values) {
  return values.size() == 1 ? values.front() : list(values);
}

std::vector<std::string> strings(std::span<const std::string> literals) {
  std::vector<std::string> values;
  for (const std::string& literal : literals) values.push_back(string(literal));
  return values;
}

std::string table(const Fields& fields) {
  std::vector<std::string> members;
  for (const auto& [key, value] : fields) members.push_back(key_of(key) + " = " + value);
  return members.empty() ? "{}" : fmt::format("{{ {} }}", fmt::join(members, ", "));
}

std::string lines(const Fields& fields) {
  std::string text;
  for (const auto& [key, value] : fields) text += wrapped(key_of(key) + " = " + value);
  return text;
}

}  // namespace waypost::nginx::toml
