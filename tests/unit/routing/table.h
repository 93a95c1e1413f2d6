#pragma once

#include <gtest/gtest.h>

#include <fstream>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "waypost/base/text.h"
#include "waypost/routing/router.h"

// A short notation for rules, requests and outcomes.
namespace waypost::routing {

template <typename T>
T must(Result<T> result) {
  if (!result) throw std::invalid_argument(result.error().message);
  return std::move(*result);
}

inline std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> items;
  while (!text.empty()) items.emplace_back(take_until(text, separator));
  return items;
}

// `name`, `!name`, `name=a,b` or `name~regex`.
inline FieldCondition field_from(const std::string& text) {
  using Kind = FieldCondition::Kind;
  if (text.starts_with('!')) return {text.substr(1), Kind::kAbsent};
  const size_t mark = text.find_first_of("=~");
  if (mark == std::string::npos) return {text, Kind::kPresent};
  const std::string operand = text.substr(mark + 1);
  if (text[mark] == '=') return {text.substr(0, mark), Kind::kOneOf, split_at(operand, ',')};
  return {text.substr(0, mark), Kind::kRegex, {}, must(Constraint::compile(operand))};
}

inline WallTime time_from(std::string_view seconds) {
  return WallTime(std::chrono::seconds(parse_decimal(seconds).value()));
}

// Words such as `GET,PUT /users/:id host:a.test header:x=1 v:1.0.0`. `prefix:/a` is a prefix, and
// `regex:/a.*` narrows the pattern before it.
inline Rule rule_from(std::string_view text) {
  Rule rule;
  for (const std::string& word : split_at(text, ' ')) {
    const std::string value = word.substr(word.find(':') + 1);
    Conditions& conditions = rule.conditions;
    if (word.starts_with('/')) rule.pattern = must(Pattern::parse(word, PatternKind::kPath));
    if (word.starts_with("prefix:"))
      rule.pattern = must(Pattern::parse(value, PatternKind::kPrefix));
    if (word.starts_with("regex:")) {
      std::vector regexes(rule.pattern.regexes().begin(), rule.pattern.regexes().end());
      regexes.push_back(must(PathRegex::compile(value)));
      rule.pattern = must(rule.pattern.narrowed_by(std::move(regexes)));
    }
    if (is_upper(word.front())) conditions.methods = split_at(word, ',');
    if (word.starts_with("host:")) conditions.hosts = split_at(value, ',');
    if (word.starts_with("listener:")) conditions.listeners = split_at(value, ',');
    if (word.starts_with("header:")) conditions.headers.push_back(field_from(value));
    if (word.starts_with("query:")) conditions.query.push_back(field_from(value));
    if (word.starts_with("v:")) rule.version = must(Version::parse(value));
    if (word.starts_with("priority:")) rule.priority = std::stoi(value);
    if (word.starts_with("sunset:")) rule.sunset = time_from(value);
  }
  return rule;
}

// Owns a request made from words such as `POST /a?b=1 host:a.test header:x=1 now:5`.
class TestRequest {
 public:
  explicit TestRequest(std::string_view text, std::string_view range = "") {
    request_.method = "GET";
    request_.headers = &headers_;
    if (!range.empty()) headers_.add("accept-version", arena_.copy(range));
    for (std::string_view rest = arena_.copy(text); !rest.empty();) read(take_until(rest, ' '));
  }

  const Request& get() const { return request_; }
  Arena& arena() { return arena_; }

 private:
  void read(std::string_view word) {
    if (word.starts_with('/')) {
      request_.path = RequestPath::parse(take_until(word, '?'), arena_);
      request_.query = word;
      return;
    }
    const std::string_view key = take_until(word, ':');
    if (is_upper(key.front())) request_.method = key;
    if (key == "host") request_.host = word;
    if (key == "listener") request_.listener = word;
    if (key == "now") request_.now = time_from(word);
    if (key == "preflight") request_.preflight = true;
    if (key == "header") {
      const std::string_view name = take_until(word, '=');
      headers_.add(name, word);
    }
  }

  Arena arena_;
  http::Headers headers_;
  Request request_;
};

class Table {
 public:
  Table(std::initializer_list<std::string> texts) : Table(std::vector(texts), {}) {}
  Table(const std::vector<std::string>& texts, const RouterOptions& options)
      : rules_(rules_from(texts)), router_(pointers_to(rules_), options) {}

  const Router& router() const { return router_; }
  const std::vector<Rule>& rules() const { return rules_; }

  // As `#2 id=7` for the rule at index 2, or `405 GET, HEAD`.
  std::string ask(std::string_view text, std::string_view range = "") const {
    TestRequest request(text, range);
    const Match match = router_.match(request.get(), request.arena());
    std::string answer;
    switch (match.outcome) {
      case Outcome::kNotFound:
        return "404";
      case Outcome::kMethodNotAllowed:
        return "405 " + std::string(match.allow);
      case Outcome::kMalformedRange:
        return "400";
      case Outcome::kGone:
        return "410 #" + std::to_string(match.rule);
      case Outcome::kNoSuchVersion:
        for (const std::string_view version : match.available) answer.append(" ").append(version);
        return "406" + answer;
      case Outcome::kMatched:
        break;
    }
    for (const Parameter& one : match.parameters) {
      answer.append(" ").append(one.name).append("=").append(one.value);
    }
    return "#" + std::to_string(match.rule) + answer;
  }

 private:
  static std::vector<Rule> rules_from(const std::vector<std::string>& texts) {
    std::vector<Rule> rules;
    rules.reserve(texts.size());
    for (const std::string& text : texts) rules.push_back(rule_from(text));
    return rules;
  }

  static std::vector<const Rule*> pointers_to(const std::vector<Rule>& rules) {
    std::vector<const Rule*> pointers;
    pointers.reserve(rules.size());
    for (const Rule& rule : rules) pointers.push_back(&rule);
    return pointers;
  }

  std::vector<Rule> rules_;
  Router router_;
};

// The lines of a file of outside data; none if it is absent.
inline std::vector<std::string> outside_data(const std::string& name) {
  std::ifstream file(WAYPOST_SOURCE_DIR "/../shared/data/" + name);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

}  // namespace waypost::routing
