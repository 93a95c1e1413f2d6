#include "plugins/basic_auth/users.h"

#include <algorithm>
#include <array>
#include <optional>

#include "waypost/base/text.h"
#include "waypost/http/syntax.h"

namespace waypost::plugins::basic_auth {
namespace {

struct Scheme {
  std::string_view start;
  // Of what follows its last `$`, or its start.
  size_t length;
};

constexpr auto kSchemes = std::to_array<Scheme>({{"$2y$", 53},
                                                 {"$2a$", 53},
                                                 {"$2b$", 53},
                                                 {"$apr1$", 22},
                                                 {"$1$", 22},
                                                 {"$5$", 43},
                                                 {"$6$", 86},
                                                 {"{SHA}", 28}});

std::optional<std::string_view> hash_fault(std::string_view hash) {
  const auto* const scheme = std::ranges::find_if(
      kSchemes, [hash](const Scheme& one) { return hash.starts_with(one.start); });
  if (scheme == kSchemes.end()) {
    return "has a password in plain text, in the old crypt form or in an unknown one; set it again "
           "with htpasswd -B";
  }
  const size_t start = hash.starts_with('$') ? hash.rfind('$') + 1 : scheme->start.size();
  if (hash.size() - start == scheme->length) return std::nullopt;
  return "has a hash that is cut short or too long; set the password again with htpasswd -B";
}

std::optional<std::string_view> add_user(std::string_view line, Users& users) {
  if (!http::is_field_value(line)) return "has a control character; save the file as UTF-8";
  if (line.find(':') == std::string_view::npos || line.starts_with(':'))
    return R"(is not a user's name and a hash, with ":" between them)";
  const std::string_view name = take_until(line, ':');
  if (trim(name) != name) return R"(has a space before its ":")";
  // A comment may follow.
  const std::string_view hash = trim(take_until(line, ':'));
  if (const auto fault = hash_fault(hash)) return fault;
  if (!users.emplace(name, hash).second) return "repeats the user of an earlier one";
  return std::nullopt;
}

}  // namespace

Result<Users> parse_users(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  Users users;
  size_t number = 1;
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string_view line = trim(text.substr(0, end));
    if (!line.empty() && !line.starts_with('#')) {
      if (const auto fault = add_user(line, users))
        return Error{"line " + std::to_string(number) + ' ' + std::string(*fault)};
    }
    text.remove_prefix(text.substr(end).starts_with("\r\n") ? end + 2
                                                            : std::min(end + 1, text.size()));
    ++number;
  }
  return users;
}

}  // namespace waypost::plugins::basic_auth
