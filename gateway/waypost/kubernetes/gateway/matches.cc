#include "waypost/kubernetes/gateway/matches.h"

#include <algorithm>
#include <utility>

#include "waypost/base/escape.h"
#include "waypost/base/text.h"
#include "waypost/kubernetes/gateway/condition.h"

namespace waypost::kubernetes {
namespace {

template <typename T>
T or_unsupported(Result<T> result, const std::string& what) {
  if (!result) throw Unsupported(what + ": " + result.error().message);
  return std::move(*result);
}

// Nothing in it means a parameter or a wildcard.
std::string literal_pattern(std::string_view path) {
  static constexpr ByteSet kPlain(
      [](char c) { return is_alnum(c) || is_one_of(c, "-._~/%@,;=+&!'"); });
  std::string text;
  append_percent_encoded(text, path, kPlain);
  return text;
}

routing::Pattern pattern_of(const std::string& text, routing::PatternKind kind) {
  return or_unsupported(routing::Pattern::parse(text, kind), "the path " + text);
}

// The whole segments that every match starts with. It ranks the regex just above that prefix.
std::string fixed_segments(std::string_view regex) {
  static constexpr ByteSet kLiteral([](char c) { return is_alnum(c) || is_one_of(c, "-_~/"); });
  if (regex.starts_with('^')) regex.remove_prefix(1);
  int depth = 0;
  for (size_t i = 0; i < regex.size(); ++i) {
    // A bracket could hide a parenthesis.
    if (regex[i] == '|' &&
        (depth == 0 || regex.substr(0, i).find_first_of("[\\") != std::string_view::npos))
      return "/";
    depth += static_cast<int>(regex[i] == '(') - static_cast<int>(regex[i] == ')');
  }
  std::string start;
  while (!regex.empty()) {
    const size_t size = regex.size() > 1 && regex[0] == '\\' && is_one_of(regex[1], "./-") ? 2 : 1;
    if (size == 1 && kLiteral.span(regex) == 0) break;
    if (regex.size() > size && is_one_of(regex[size], "?*{")) break;
    start += regex[size - 1];
    regex.remove_prefix(size);
  }
  if (!start.starts_with('/') || start.find("//") != std::string::npos) return "/";
  const bool ends_segment = regex.empty() || regex == "$" || regex == "(/.*)?";
  return ends_segment ? start : start.substr(0, start.rfind('/') + 1);
}

routing::Pattern regex_pattern(const std::string& regex) {
  const std::string what = "the regular expression " + regex;
  return or_unsupported(
      pattern_of(fixed_segments(regex), routing::PatternKind::kPrefix)
          .narrowed_by({or_unsupported(routing::PathRegex::compile(regex), what)}),
      what);
}

bool is_regex(const Json& match) {
  const std::string type = text_at(match, "type", "Exact");
  if (type != "Exact" && type != "RegularExpression")
    throw Unsupported("the match type " + type + " is not known");
  return type != "Exact";
}

// Of several with one name, the first counts.
std::vector<routing::FieldCondition> field_tests(const Json& tests, bool ignores_case) {
  using Test = routing::FieldCondition;
  std::vector<Test> all;
  for (const Json& each : tests) {
    Test test{.name = ignores_case ? lowercase(text_at(each, "name")) : text_at(each, "name"),
              .kind = Test::Kind::kOneOf};
    if (std::ranges::count(all, test.name, &Test::name) > 0) continue;
    const std::string value = text_at(each, "value");
    if (is_regex(each)) {
      test.kind = Test::Kind::kRegex;
      test.regex =
          or_unsupported(routing::Constraint::compile(value), "the regular expression " + value);
    } else {
      test.values = {value};
    }
    all.push_back(std::move(test));
  }
  return all;
}

// Among equal paths a method goes first. The router then counts the headers and the query's fields.
routing::Rule ranked(routing::Rule rule) {
  rule.priority = rule.conditions.sole_method.empty() ? 0 : 1;
  if (!rule.pattern.regexes().empty()) rule.priority += 2;
  rule.ties_by_place = true;
  return rule;
}

}  // namespace

bool is_prefix_match(const Json& match) {
  return text_at(at(match, "path"), "type", "PathPrefix") == "PathPrefix";
}

routing::Rule read_http_match(const Json& match) {
  const Json& path = at(match, "path");
  const std::string value = text_at(path, "value", "/");
  routing::Rule rule{.conditions = {.headers = field_tests(at(match, "headers"), true),
                                    .query = field_tests(at(match, "queryParams"), false),
                                    .sole_method = text_at(match, "method")}};
  if (is_prefix_match(match)) {
    rule.pattern = pattern_of(literal_pattern(value), routing::PatternKind::kPrefix);
  } else {
    rule.pattern = is_regex(path) ? regex_pattern(value)
                                  : pattern_of(literal_pattern(value), routing::PatternKind::kPath);
  }
  return ranked(std::move(rule));
}

routing::Rule read_grpc_match(const Json& match) {
  const Json& call = at(match, "method");
  const std::string service = text_at(call, "service");
  const std::string method = text_at(call, "method");
  routing::Rule rule{.conditions = {.headers = field_tests(at(match, "headers"), true)}};
  // So that an HTTPRoute of the same host keeps all other requests.
  static const auto grpc = *routing::Constraint::compile("application/grpc.*");
  rule.conditions.headers.push_back(
      {.name = "content-type", .kind = routing::FieldCondition::Kind::kRegex, .regex = grpc});
  if (is_regex(call)) {
    const auto or_any = [](const std::string& regex) {
      return regex.empty() ? "[^/]+" : "(?:" + regex + ')';
    };
    rule.pattern = regex_pattern('/' + or_any(service) + '/' + or_any(method));
  } else if (method.empty()) {
    rule.pattern = pattern_of('/' + literal_pattern(service), routing::PatternKind::kPrefix);
  } else {
    rule.pattern = pattern_of('/' + (service.empty() ? ":service" : literal_pattern(service)) +
                                  '/' + literal_pattern(method),
                              routing::PatternKind::kPath);
  }
  return ranked(std::move(rule));
}

std::string encoded_path(std::string_view path) {
  static constexpr ByteSet kInPath(
      [](char c) { return is_alnum(c) || is_one_of(c, "-._~/%!$&'()*+,;=:@"); });
  std::string text(path.empty() || path.starts_with('/') ? "" : "/");
  append_percent_encoded(text, path, kInPath);
  return text;
}

}  // namespace waypost::kubernetes
