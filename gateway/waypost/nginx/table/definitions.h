#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/nginx/table/toml.h"

namespace waypost::nginx {

// The [upstream.NAME] or the [plugin.NAME] tables. Those that are alike are one.
class Definitions {
 public:
  explicit Definitions(std::string_view kind) : kind_(kind) {}

  // Gives its name, which is made from `wanted`. Definitions with another `identity` stay apart.
  std::string add(std::string_view wanted, const toml::Fields& fields,
                  std::string_view identity = "");
  // Only those that are used are written.
  void use(const std::string& name) { used_.insert(name); }
  std::string to_toml() const;

 private:
  std::string kind_;
  std::vector<std::pair<std::string, std::string>> in_order_;
  std::map<std::string, std::string> by_content_;
  std::map<std::string, size_t> counts_;
  std::set<std::string> used_;
};

// Letters, digits, "_" and "-" alone, and not many.
std::string plain_name(std::string_view text);
// `wanted`, with a number after it if `counts` has had it before.
std::string distinct_name(const std::string& wanted, std::map<std::string, size_t>& counts);

}  // namespace waypost::nginx
