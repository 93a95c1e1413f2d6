#include "waypost/config/routes/conditions.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "waypost/base/text.h"
#include "waypost/config/wording.h"
#include "waypost/http/syntax.h"
#include "waypost/routing/conditions.h"

namespace waypost::config {
namespace {

using routing::FieldCondition;

void keep_first_of_each(std::vector<std::string>& items) {
  for (auto item = items.begin(); item != items.end(); ++item)
    items.erase(std::remove(item + 1, items.end(), *item), items.end());
}

Result<std::string> parse_header_value(std::string_view text) {
  if (http::is_exact_field_value(text)) return std::string(text);
  return Error{"no header's value has a control character, or a space at either end"};
}

uint64_t regex_digest(const std::shared_ptr<const routing::Constraint>& regex) {
  return regex ? digest_of(regex->text()) : 0;
}

const Keys<FieldCondition>& regex_test_keys() {
  static const Keys<FieldCondition> keys({
      {"regex",
       &FieldCondition::regex,
       takes::parsed(routing::Constraint::compile).compared_by(regex_digest),
       "An RE2 expression that the whole value must match.",
       {.is_required = true}},
  });
  return keys;
}

std::optional<std::string> read_field_value(const Value& value, FieldSource source) {
  if (source == FieldSource::kHeader) return value.parse(parse_header_value);
  if (source == FieldSource::kQuery || value.is_string()) return value.string();
  const std::optional<int64_t> number = value.integer(INT64_MIN, INT64_MAX);
  return number ? std::optional(std::to_string(*number)) : std::nullopt;
}

std::optional<FieldCondition> read_field_test(const Value& value, FieldSource source) {
  FieldCondition field;
  if (value.is_boolean()) {
    field.kind =
        value.boolean() == true ? FieldCondition::Kind::kPresent : FieldCondition::Kind::kAbsent;
    return field;
  }
  if (value.is_table()) {
    field.kind = FieldCondition::Kind::kRegex;
    Table table = value.table();
    regex_test_keys().read_into(table, field);
    return field.regex ? std::optional(std::move(field)) : std::nullopt;
  }
  field.kind = FieldCondition::Kind::kOneOf;
  for (const Value& member : value.nonempty_list()) {
    std::optional<std::string> text = read_field_value(member, source);
    if (text) field.values.push_back(std::move(*text));
  }
  return field;
}

std::vector<FieldCondition> read_field_conditions(const Value& section, FieldSource source) {
  const bool is_header = source == FieldSource::kHeader;
  std::vector<FieldCondition> fields;
  std::set<std::string> names;
  for (const Value& entry : section.table().entries()) {
    const std::string name = is_header ? lowercase(entry.key()) : std::string(entry.key());
    if (is_header && !http::is_token(name)) {
      entry.key_error(not_a_header_name(entry.key()));
    } else if (is_header && name == "host") {
      entry.key_error(R"(match the host with "hosts", which ignores its case and port)");
    } else if (name.empty()) {
      entry.key_error(source == FieldSource::kQuery ? "a query field's name cannot be empty"
                                                    : "a claim's name cannot be empty");
    } else if (!names.insert(name).second) {
      entry.key_error("the header " + quote(name) + " is given twice; list its values together");
    }
    if (std::optional<FieldCondition> field = read_field_test(entry, source)) {
      field->name = name;
      fields.push_back(std::move(*field));
    }
  }
  return fields;
}

uint64_t field_test_digest(const FieldCondition& field) {
  return digest_of(field.name, field.kind, digest_of_set(field.values, DigestOf()),
                   regex_digest(field.regex));
}

auto takes_query_tests() {
  return value_type(
      field_tests_shape(FieldSource::kQuery),
      [](const Value& value) { return read_field_conditions(value, FieldSource::kQuery); },
      &field_tests_digest);
}

auto takes_texts() { return takes::list(takes::string(), takes::Members::kAtLeastOne); }

auto takes_patterns(routing::PatternKind kind) {
  return takes_texts().read_elsewhere().compared_by([kind](Patterns patterns) {
    if (patterns.empty() || patterns.front().kind() != kind) return uint64_t{0};
    return digest_of_set(patterns, [kind](const routing::Pattern& pattern) {
      std::string_view text = pattern.text();
      if (kind == routing::PatternKind::kPrefix && text.ends_with('/')) text.remove_suffix(1);
      return digest_of(text);
    });
  });
}

uint64_t path_regexes_digest(Patterns patterns) {
  return digest_of(patterns.empty() ? "" : routing::describe_regexes(patterns.front()));
}

void read_listener_name(const Value& value, std::optional<std::string>& name,
                        ListenerCatalog& listeners) {
  // An unknown name may go unreported, but it still tells this rule from others.
  const std::string* known = listeners.find(value);
  name = known != nullptr ? *known : value.string().value_or("");
}

void drop_repeated_conditions(Table& /*table*/, routing::Conditions& conditions) {
  keep_first_of_each(conditions.methods);
  keep_first_of_each(conditions.listeners);
  // A route may have thousands of hosts.
  std::ranges::sort(conditions.hosts);
  const auto repeats = std::ranges::unique(conditions.hosts);
  conditions.hosts.erase(repeats.begin(), repeats.end());
}

}  // namespace

Result<std::string> parse_method(std::string_view text) {
  if (const size_t at = text.find_first_of(", |"); at != std::string_view::npos) {
    return Error{R"(expected one method; list several as ["GET", "POST"])", at};
  }
  return routing::normalise_method(text);
}

const Keys<routing::Conditions, ListenerCatalog>& condition_keys() {
  using routing::Conditions;
  constexpr auto kSome = takes::Members::kAtLeastOne;
  static const Keys<Conditions, ListenerCatalog> keys(
      {
          {"methods",
           &Conditions::methods,
           takes::set(takes::parsed(parse_method), kSome),
           "The request's method must be one of these. `GET` brings `HEAD` with it.",
           {.default_in_words = "any"}},
          {"hosts",
           &Conditions::hosts,
           takes::set(takes::parsed(routing::normalise_host), kSome),
           "The request's host must be one of these. `*.example.com` stands for every name below "
           "`example.com`.",
           {.default_in_words = "any"}},
          {"listeners",
           &Conditions::listeners,
           takes::set(takes::string().read_by(read_listener_name), kSome),
           "The request must arrive on a listener with one of these names.",
           {.default_in_words = "any"}},
          {"headers", &Conditions::headers, takes::header_tests(),
           "Each header named here must pass its test: a value, a list of values, `true` for "
           "present, `false` for absent, or `{ regex = '...' }`."},
          {"query", &Conditions::query, takes_query_tests(),
           "Each query field named here must pass its test, which is written as for `headers`."},
      },
      drop_repeated_conditions);
  return keys;
}

routing::Conditions read_conditions(Table& table, ListenerCatalog& listeners) {
  routing::Conditions conditions;
  if (table) condition_keys().read_into(table, conditions, listeners);
  return conditions;
}

const Keys<Patterns>& pattern_keys() {
  static const Keys<Patterns> keys({
      {"path", kWhole, takes_patterns(routing::PatternKind::kPath),
       "A pattern that the whole path must match, such as `/users/:id` or `/static/*rest`. Of a "
       "list, any one must."},
      {"prefix", kWhole, takes_patterns(routing::PatternKind::kPrefix),
       "In place of `path`, a pattern for a path and all below it: `/shop` takes `/shop/cart`, but "
       "not `/shopping`."},
      {"path_regex", kWhole, takes_texts().read_elsewhere().compared_by(path_regexes_digest),
       "An RE2 expression that the whole decoded path must match as well. Its named groups are "
       "parameters. Of a list, all must match."},
  });
  return keys;
}

std::vector<routing::PathRegex> read_path_regexes(const Value& list) {
  std::vector<routing::PathRegex> regexes;
  for (const Value& value : list.as_set().nonempty_list()) {
    // The log can hide a variable's value only where it knows its place in the path.
    if (value.has_variable()) {
      value.error(R"("path_regex" cannot hold a variable; put that in "path" or "prefix")");
    } else if (std::optional<routing::PathRegex> regex = value.parse(routing::PathRegex::compile)) {
      regexes.push_back(std::move(*regex));
    }
  }
  return regexes;
}

std::optional<routing::Pattern> narrowed(const routing::Pattern& pattern,
                                         const std::vector<routing::PathRegex>& regexes,
                                         const Value& where) {
  const Result<routing::Pattern> result = pattern.narrowed_by(regexes);
  if (result) return *result;
  where.error(result.error().message);
  return std::nullopt;
}

Shape field_tests_shape(FieldSource source) {
  const auto test = [](const auto& value) {
    return takes::map(takes::either(takes::list(value, takes::Members::kAtLeastOne),
                                    takes::boolean(), takes::table(regex_test_keys())))
        .shape;
  };
  return source == FieldSource::kClaim
             ? test(takes::either(takes::string(), takes::integer(INT64_MIN, INT64_MAX)))
             : test(takes::string());
}

uint64_t field_tests_digest(const std::vector<FieldCondition>& tests) {
  return digest_of_set(tests, field_test_digest);
}

std::vector<FieldCondition> read_claim_tests(const Value& section) {
  return read_field_conditions(section, FieldSource::kClaim);
}

std::vector<FieldCondition> Value::header_tests() const {
  return read_field_conditions(*this, FieldSource::kHeader);
}

ValueType<std::vector<FieldCondition> (Value::*)() const,
          uint64_t (*)(const std::vector<FieldCondition>&)>
takes::header_tests() {
  return {field_tests_shape(FieldSource::kHeader), &Value::header_tests, &field_tests_digest};
}

}  // namespace waypost::config
