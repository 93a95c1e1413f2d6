#include "waypost/analysis/routes/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <vector>

#include "waypost/analysis/phrases.h"
#include "waypost/analysis/redaction.h"
#include "waypost/analysis/standing.h"
#include "waypost/base/one_line.h"
#include "waypost/config/lineage.h"
#include "waypost/config/source/source.h"
#include "waypost/routing/conditions.h"

namespace waypost::analysis {
namespace {

constexpr size_t kColumnCount = 7;
constexpr size_t kPatternColumn = 1;
// One long cell should not push every other line out.
constexpr size_t kWidestPadding = 60;
using TableRow = std::array<std::string, kColumnCount>;

std::string conditions_cell(const routing::Rule& rule, const routing::Spelling& written) {
  std::string text = routing::describe_regexes(rule.pattern) +
                     routing::describe_conditions(rule.conditions, written);
  if (rule.priority != 0) text += fmt::format(" priority={}", rule.priority);
  if (rule.sunset) text += " sunset=" + date_spelling(*rule.sunset);
  return text.erase(0, 1);
}

bool has_default_name(const config::RouteSettings& route) {
  // The first test saves spelling out a long list again for each of its patterns.
  return route.patterns().size() <= route.name.size() &&
         route.name == routing::describe_rule(route.rule, std::identity(), route.patterns());
}

// An operation's security stands in place of the plugins that it tries.
std::string plugins_cell(const config::RouteSettings& route) {
  std::vector<std::string> plugins;
  plugins.reserve(route.plugins.size());
  for (const auto& plugin : route.plugins) plugins.emplace_back(route.written.of(plugin->name));
  if (route.operation && !route.operation->security.text.empty()) {
    const auto first = plugins.begin() + route.security_place;
    plugins.insert(plugins.erase(first, first + route.security_count),
                   route.operation->security.text);
  }
  return fmt::format("{}", fmt::join(plugins, ","));
}

std::string name_cell(const config::RouteSettings& route) {
  std::string name = has_default_name(route) ? "" : shown_name(route);
  const config::Operation* operation = route.operation.get();
  if (operation == nullptr) return name;
  if (name.find(operation->id) == std::string::npos)
    name = name.empty() ? operation->id : fmt::format("{} ({})", name, operation->id);
  return operation->is_deprecated ? name + ", deprecated" : name;
}

TableRow row_for(const config::RouteSettings& route) {
  const routing::Rule& rule = route.rule;
  const config::WrittenForms& written = route.written;
  const std::vector<std::string> methods = written.of(rule.conditions.listed_methods());

  TableRow row{
      methods.empty() ? "any" : fmt::format("{}", fmt::join(methods, ",")),
      routing::describe_rule({.pattern = *rule.pattern.narrowed_by({})}, std::cref(written)),
      shown_version(route),
      conditions_cell(rule, std::cref(written)),
      route.redactor.redact(route.action->summary()) +
          (route.age > 0 ? " as " + route.lineage->newest().text() : ""),
      plugins_cell(route),
      name_cell(route)};
  for (std::string& cell : row) cell = on_one_line(cell);
  return row;
}

std::vector<std::string> branch_labels(const config::RouteSettings& route) {
  const routing::Pattern& pattern = route.rule.pattern;
  std::vector<std::string> labels;
  // A secret may span segments, so a pattern with one is not split.
  if (!route.masked_pattern.empty()) {
    labels.push_back(route.masked_pattern);
  } else {
    for (const routing::Segment& segment : pattern.segments())
      labels.push_back('/' + segment_spelling(segment));
  }
  if (pattern.kind() == routing::PatternKind::kPrefix) labels.emplace_back("/**");
  return labels;
}

// Made in precedence order, so that its branches are in that order too.
class PathTree {
 public:
  void add(const std::vector<std::string>& labels, std::string leaf) {
    size_t at = 0;
    for (const std::string& label : labels) at = child(at, label);
    branches_[at].children.push_back(branches_.size());
    branches_.push_back({std::move(leaf), {}});
  }

  std::string draw() const {
    std::string text;
    for (const size_t top : branches_.front().children) draw(top, "", "", text);
    return text;
  }

 private:
  struct Branch {
    std::string label;
    std::vector<size_t> children;
  };

  size_t child(size_t parent, const std::string& label) {
    const auto [entry, is_new] = index_.try_emplace({parent, label}, branches_.size());
    if (is_new) {
      branches_[parent].children.push_back(entry->second);
      branches_.push_back({label, {}});
    }
    return entry->second;
  }

  // A branch with one child shares its line.
  void draw(size_t at, const std::string& lead, const std::string& indent,
            std::string& text) const {
    std::string line = branches_[at].label;
    while (branches_[at].children.size() == 1) {
      at = branches_[at].children.front();
      line.append(branches_[at].children.empty() ? "  " : "").append(branches_[at].label);
    }
    text.append(lead).append(on_one_line(line)).push_back('\n');
    for (const size_t next : branches_[at].children) {
      const bool is_last = next == branches_[at].children.back();
      draw(next, indent + (is_last ? "└── " : "├── "), indent + (is_last ? "    " : "│   "), text);
    }
  }

  std::vector<Branch> branches_{1};
  std::map<std::pair<size_t, std::string>, size_t> index_;
};

}  // namespace

std::string routes_as_table(const config::Settings& settings) {
  std::vector<TableRow> rows{
      {"METHODS", "PATTERN", "VERSION", "CONDITIONS", "ACTION", "PLUGINS", "NAME"}};
  std::array<size_t, kColumnCount> widths{};
  for (const config::RouteSettings* route : routes_by_precedence(settings)) {
    rows.push_back(row_for(*route));
    for (size_t i = 0; i < kColumnCount; ++i) {
      const size_t width = std::min(config::count_characters(rows.back()[i]), kWidestPadding);
      if (width > 0) widths[i] = std::max({widths[i], width, rows.front()[i].size()});
    }
  }
  std::string text;
  for (const TableRow& row : rows) {
    for (size_t i = 0; i < kColumnCount; ++i) {
      if (widths[i] == 0) continue;
      text.append(row[i]).append(
          widths[i] - std::min(widths[i], config::count_characters(row[i])) + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

std::string routes_as_tree(const config::Settings& settings) {
  PathTree tree;
  for (const config::RouteSettings* route : routes_by_precedence(settings)) {
    TableRow row = row_for(*route);
    const std::vector<std::string> labels = branch_labels(*route);
    row[kPatternColumn].clear();
    if (!row.back().empty()) row.back() = '(' + row.back() + ')';
    std::string leaf;
    for (const std::string& cell : row) {
      if (!cell.empty()) leaf.append(leaf.empty() ? "" : "  ").append(cell);
    }
    tree.add(labels, std::move(leaf));
  }
  return tree.draw();
}

}  // namespace waypost::analysis
