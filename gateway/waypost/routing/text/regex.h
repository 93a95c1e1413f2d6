#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace re2 {
class RE2;
}

namespace waypost::routing {

// RE2, set to match whole values as bytes. Usable from any thread.
class Regex {
 public:
  explicit Regex(std::string_view text);
  ~Regex();

  // Empty if the text compiled.
  const std::string& error() const;
  size_t group_count() const;
  // By their numbers.
  std::map<size_t, std::string> group_names() const;

  bool matches(std::string_view value) const;
  // False only if it matches no value that starts so.
  bool may_match_after(std::string_view start) const;
  // Also fills `groups`, the whole value first.
  bool matches(std::string_view value, std::span<std::string_view> groups) const;

 private:
  std::unique_ptr<const re2::RE2> compiled_;
};

// An expression for these very bytes.
std::string literal_regex(std::string_view text, bool ignore_case);

// The length of the escape, character class or single byte that starts an expression.
size_t regex_token_length(std::string_view text);

}  // namespace waypost::routing
