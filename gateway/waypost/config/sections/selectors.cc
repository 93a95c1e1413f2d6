#include "waypost/config/sections/selectors.h"

#include <string_view>
#include <vector>

#include "waypost/config/reader/exclusive.h"
#include "waypost/config/routes/conditions.h"
#include "waypost/config/sections/plugins.h"
#include "waypost/config/wording.h"

namespace waypost::config {
namespace {

using routing::PatternKind;

void note_prefix(const Value& list, const Value& prefix, std::string_view pattern) {
  if (pattern.ends_with('/')) pattern.remove_suffix(1);
  prefix.means(pattern);
  if (pattern.empty() && !list.is_list()) list.same_as_absent();
}

void add_selector_patterns(const Value& list, PatternKind kind,
                           std::vector<routing::Pattern>& patterns) {
  for (const Value& value : list.as_set().nonempty_list()) {
    const std::optional<routing::Pattern> pattern = value.as_pattern().parse(
        [kind](std::string_view text) { return routing::Pattern::parse(text, kind); });
    if (!pattern) continue;
    value.hide_in_paths(*pattern);
    if (kind == PatternKind::kPrefix) note_prefix(list, value, pattern->text());
    patterns.push_back(*pattern);
  }
}

const Keys<Selector>& caller_keys() {
  constexpr auto kSome = takes::Members::kAtLeastOne;
  static const Keys<Selector> keys({
      {"clients",
       &Selector::clients,
       takes::set(takes::parsed(net::IpNetwork::parse), kSome),
       "The client's address must be in one of these CIDR blocks.",
       {.is_secret = false, .default_in_words = "any"}},
      {"consumers",
       &Selector::consumers,
       takes::set(takes::nonempty_string(), kSome),
       "The consumer that an earlier plugin has named must be one of these.",
       {.default_in_words = "any"}},
      {"claims", &Selector::claims,
       value_type(field_tests_shape(FieldSource::kClaim), read_claim_tests, &field_tests_digest),
       "Each claim named here must pass its test, which is written as for `headers`. A list passes "
       "if a member does, and a claim that is `false` counts as absent."},
  });
  return keys;
}

void add_selectors(const Value& value, ListenerCatalog& listeners, std::vector<Selector>& all) {
  if (value.is_table() && value.table().entries().empty()) {
    value.error(quote(value.key()) +
                R"( needs a "path", a "prefix" or a condition, as in { prefix = "/public" })");
  }
  Table table = value.table();
  at_most_one({table["path"], table["prefix"]});
  std::vector<routing::Pattern> patterns;
  add_selector_patterns(table["path"], PatternKind::kPath, patterns);
  add_selector_patterns(table["prefix"], PatternKind::kPrefix, patterns);
  if (patterns.empty()) patterns.emplace_back();
  const std::vector<routing::PathRegex> regexes = read_path_regexes(table["path_regex"]);

  Selector selector = caller_keys().read(table);
  selector.rule.conditions = condition_keys().read(table, listeners);
  // An empty table of tests would hold for everyone.
  if (table["claims"].is_table() && table["claims"].table().entries().empty())
    table["claims"].error(R"("claims" needs a claim to test, as in { role = "admin" })");
  for (const routing::Pattern& pattern : patterns) {
    selector.rule.pattern = narrowed(pattern, regexes, table["path_regex"]).value_or(pattern);
    all.push_back(selector);
  }
}

}  // namespace

std::vector<Selector> Value::selectors() const {
  std::vector<Selector> all;
  for (const Value& value : as_set().nonempty_list())
    add_selectors(value, transcript_->plugin->listeners, all);
  return all;
}

ValueType<std::vector<Selector> (Value::*)() const, ComparedAsWritten> takes::selectors() {
  static const ValueType<> selector{
      table_shape(joined_tables({pattern_keys().description(), condition_keys().description(),
                                 caller_keys().description()}))};
  return list(selector, Members::kAtLeastOne).read_by(&Value::selectors).compared_as_written();
}

const Keys<PluginSettings>& selector_keys() {
  static const Keys<PluginSettings> keys({
      {"if", &PluginSettings::only_if, takes::selectors(),
       "The plugin runs only for requests that meet these conditions, or those of any table in the "
       "list."},
      {"unless", &PluginSettings::unless, takes::selectors(),
       "The plugin is skipped for requests that meet these conditions, or those of any table in "
       "the list."},
  });
  return keys;
}

}  // namespace waypost::config
