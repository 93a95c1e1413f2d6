#include "confinement.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "waypost/base/text.h"

namespace waypost::fuzz {
namespace {

// These never name a file. Any other key is taken to.
constexpr std::array<std::string_view, 6> kUrlKeys = {"path",           "prefix", "rewrite",
                                                      "replace_prefix", "to",     "forward"};

bool contains_text(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// The folder is empty, so only a first step can lead out: `/`, or `..` as a glob or a variable's
// fallback might spell it.
bool path_may_leave(std::string_view path) {
  if (contains_text(path, "..")) return true;
  if (path.empty() || !is_one_of(path.front(), "/.[\\$")) return false;
  return contains_text(path, "/") || (contains_text(path, ":-") && !path.ends_with('}')) ||
         contains_text(path, ":-.") || contains_text(path, ".$");
}

bool file_variable_may_leave(std::string_view text) {
  constexpr std::string_view kOpening = "${file.";
  for (size_t at = 0; (at = text.find(kOpening)) != std::string_view::npos;) {
    text.remove_prefix(at + kOpening.size());
    if (path_may_leave(text.substr(0, text.find('}')))) return true;
  }
  return false;
}

bool node_may_leave(std::string_view key, const toml::node& node) {
  if (const toml::table* table = node.as_table()) return may_leave_folder(*table);
  if (const toml::array* list = node.as_array()) {
    return std::any_of(list->begin(), list->end(),
                       [key](const toml::node& item) { return node_may_leave(key, item); });
  }
  const std::string_view text = node.value_or(std::string_view());
  return file_variable_may_leave(text) ||
         (std::ranges::find(kUrlKeys, key) == kUrlKeys.end() && path_may_leave(text));
}

}  // namespace

bool may_leave_folder(const toml::table& table) {
  for (const auto& [key, node] : table) {
    if (file_variable_may_leave(key.str()) || node_may_leave(key.str(), node)) return true;
  }
  return false;
}

}  // namespace waypost::fuzz
