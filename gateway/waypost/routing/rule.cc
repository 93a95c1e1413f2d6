#include "waypost/routing/rule.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/http/syntax.h"
#include "waypost/routing/conditions.h"

namespace waypost::routing {
namespace {

constexpr ByteSet kHostNameBytes([](char c) { return is_alnum(c) || is_one_of(c, "-._"); });

std::string join_as_set(std::vector<std::string> items, char separator) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
  std::string text;
  for (const std::string& item : items) text.append(item).push_back(separator);
  if (!text.empty()) text.pop_back();
  return text;
}

std::vector<std::string> spelt(const std::vector<std::string>& values, const Spelling& spell) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const std::string& value : values) texts.emplace_back(spell(value));
  return texts;
}

// Escapes the punctuation of a name, so that different conditions never read the same.
std::string escape_in_name(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (is_one_of(c, "\\,|=~!")) result.push_back('\\');
    result.push_back(c);
  }
  return result;
}

std::string describe_field(const FieldCondition& field, const Spelling& spell) {
  std::string name = escape_in_name(field.name);
  switch (field.kind) {
    case FieldCondition::Kind::kPresent:
      return name;
    case FieldCondition::Kind::kAbsent:
      return '!' + name;
    case FieldCondition::Kind::kRegex:
      return name + "~(" + std::string(spell(field.regex->text())) + ')';
    case FieldCondition::Kind::kOneOf:
      break;
  }
  std::vector<std::string> values = spelt(field.values, spell);
  std::ranges::transform(values, values.begin(), escape_in_name);
  return name + '=' + join_as_set(std::move(values), '|');
}

std::vector<std::string> describe_fields(const std::vector<FieldCondition>& fields,
                                         const Spelling& spell) {
  std::vector<std::string> texts;
  texts.reserve(fields.size());
  for (const FieldCondition& field : fields) texts.push_back(describe_field(field, spell));
  return texts;
}

std::string describe_list(const char* label, std::vector<std::string> items) {
  return items.empty() ? "" : label + join_as_set(std::move(items), ',');
}

std::optional<Error> host_name_fault(std::string_view host) {
  const size_t start = host.starts_with("*.") ? 2 : 0;
  const std::string_view name = host.substr(start);
  const size_t valid = kHostNameBytes.span(name);
  if (valid == name.size()) {
    if (!name.empty() && !name.starts_with('.') && !name.ends_with('.') &&
        name.find("..") == std::string_view::npos) {
      return std::nullopt;
    }
    return Error{R"(a host has no empty label; write it as in "api.example.com")"};
  }
  const char* message =
      "a host has only ASCII letters, digits, \"-\", \"_\" and dots; "
      "write an international name in its xn-- form";
  if (name.find('/') != std::string_view::npos) {
    message = R"(a host has no scheme or path; write it as in "api.example.com")";
  } else if (name[valid] == '*') {
    message =
        R"(a wildcard is the whole first label, as in "*.example.com"; for any host, leave "hosts" out)";
  } else if (name[valid] == ':') {
    message =
        R"(a host is matched without its port, so drop it; an IPv6 address goes in brackets, as in "[::1]")";
  }
  return Error{message, start + valid};
}

}  // namespace

bool FieldCondition::accepts(std::string_view value) const {
  if (kind == Kind::kOneOf) return std::ranges::find(values, value) != values.end();
  return kind == Kind::kRegex ? regex->matches(value) : kind == Kind::kPresent;
}

Result<std::string> normalise_method(std::string_view text) {
  if (text == "*") return Error{R"("*" is not a method; for any method, leave "methods" out)"};
  if (!http::is_token(text) || text.find('|') != std::string_view::npos) {
    return Error{'"' + std::string(text) +
                 R"(" is not a method; list each by itself, as in ["GET", "POST"])"};
  }
  std::string method = uppercase(text);
  if (method == "CONNECT") return Error{"CONNECT cannot be routed: this is not a forward proxy"};
  return method;
}

Result<std::string> normalise_host(std::string_view text) {
  text = without_trailing_dot(text);
  if (text.starts_with('[') && http::host_of_authority(text) == text) return lowercase(text);
  if (text.starts_with('[')) {
    return Error{R"(an IPv6 host is an address in brackets with no port, as in "[::1]")"};
  }
  if (std::optional<Error> error = host_name_fault(text)) return std::move(*error);
  return lowercase(text);
}

bool host_matches(std::string_view pattern, std::string_view host) {
  host = without_trailing_dot(host);
  if (!pattern.starts_with('*')) return equals_ignoring_case(pattern, host);
  const std::string_view suffix = pattern.substr(1);
  return host.size() > suffix.size() &&
         equals_ignoring_case(host.substr(host.size() - suffix.size()), suffix);
}

std::string describe_conditions(const Conditions& conditions, const Spelling& spell) {
  return describe_list(" hosts=", spelt(conditions.hosts, spell)) +
         describe_list(" listeners=", spelt(conditions.listed_listeners(), spell)) +
         describe_list(" headers=", describe_fields(conditions.headers, spell)) +
         describe_list(" query=", describe_fields(conditions.query, spell));
}

std::string describe_regexes(const Pattern& pattern) {
  std::string text;
  for (const PathRegex& regex : pattern.regexes()) text += " path_regex=(" + regex.text() + ')';
  return text;
}

std::string describe_rule(const Rule& rule, const Spelling& spell,
                          std::span<const Pattern> others) {
  std::string name = join_as_set(spelt(rule.conditions.methods, spell), ',');
  name += rule.conditions.sole_method;
  if (!name.empty()) name += ' ';
  std::vector<std::string> patterns;
  const auto add = [&](const Pattern& pattern) {
    std::string& text = patterns.emplace_back(spell(pattern.text()));
    if (pattern.kind() == PatternKind::kPrefix)
      text += pattern.text().ends_with('/') ? "**" : "/**";
  };
  add(rule.pattern);
  std::ranges::for_each(others, add);
  return name + join_as_set(std::move(patterns), ' ') + describe_regexes(rule.pattern) +
         describe_conditions(rule.conditions, spell);
}

std::string default_name(const Rule& rule) { return describe_rule(rule, std::identity()); }

}  // namespace waypost::routing
