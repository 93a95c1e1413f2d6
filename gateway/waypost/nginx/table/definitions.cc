#include "waypost/nginx/table/definitions.h"

#include "waypost/base/text.h"

namespace waypost::nginx {

std::string Definitions::add(std::string_view wanted, const toml::Fields& fields,
                             std::string_view identity) {
  std::string text = toml::lines(fields);
  std::string& name = by_content_[text + std::string(identity)];
  if (name.empty()) {
    const std::string plain = plain_name(wanted);
    name = distinct_name(plain.empty() ? kind_ : plain, counts_);
    in_order_.emplace_back(name, std::move(text));
  }
  return name;
}

std::string Definitions::to_toml() const {
  std::string text;
  for (const auto& [name, lines] : in_order_) {
    if (used_.contains(name))
      text.append("\n[").append(kind_).append(".").append(name).append("]\n") += lines;
  }
  return text;
}

std::string plain_name(std::string_view text) {
  constexpr size_t kLongest = 40;
  std::string name;
  for (const char c : text) {
    if (name.size() == kLongest) break;
    if (is_alnum(c) || c == '_') {
      name.push_back(c);
    } else if (!name.empty() && !name.ends_with('-')) {
      name.push_back('-');
    }
  }
  if (name.ends_with('-')) name.pop_back();
  return name;
}

std::string distinct_name(const std::string& wanted, std::map<std::string, size_t>& counts) {
  const size_t count = ++counts[wanted];
  return count == 1 ? wanted : distinct_name(wanted + '-' + std::to_string(count), counts);
}

}  // namespace waypost::nginx
