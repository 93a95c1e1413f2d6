#include "waypost/routing/path_regex.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/routing/text/regex.h"

namespace waypost::routing {

struct PathRegex::Groups {
  explicit Groups(std::string_view text) : exact(text) {
    for (auto& [number, name] : exact.group_names()) named.push_back({std::move(name), number});
  }

  Regex exact;
  std::vector<Group> named;
  mutable std::once_flag is_caseless_compiled;
  mutable std::optional<Regex> caseless;
};

Result<PathRegex> PathRegex::compile(std::string_view text) {
  const auto constraint = Constraint::compile(text);
  if (!constraint) return constraint.error();
  PathRegex regex;
  regex.constraint_ = *constraint;
  if (text.find("(?P<") == std::string_view::npos) return regex;

  regex.groups_ = std::make_shared<const Groups>(text);
  const std::span<const Group> named = regex.groups();
  for (const Group& group : named) {
    if (is_digit(group.name.front())) return Error{R"(a group's name starts with a letter or "_")"};
    if (std::ranges::count(named, group.name, &Group::name) > 1)
      return Error{"group \"" + group.name + "\" is repeated; give each its own name"};
  }
  return regex;
}

std::span<const PathRegex::Group> PathRegex::groups() const {
  return groups_ ? std::span(groups_->named) : std::span<const Group>();
}

std::vector<std::string_view> PathRegex::split(std::string_view path, bool in_any_case) const {
  if (groups().empty()) return {};
  std::vector<std::string_view> all(groups().back().number + 1);
  if (!groups_->exact.matches(path, all)) {
    if (!in_any_case) return {};
    std::call_once(groups_->is_caseless_compiled,
                   [this] { groups_->caseless.emplace("(?i)" + text()); });
    if (!groups_->caseless->matches(path, all)) return {};
  }
  size_t kept = 0;
  for (const Group& group : groups()) all[kept++] = all[group.number];
  all.resize(kept);
  return all;
}

}  // namespace waypost::routing
