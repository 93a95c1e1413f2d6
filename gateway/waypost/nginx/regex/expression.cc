#include "waypost/nginx/regex/expression.h"

#include <algorithm>
#include <span>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/routing/text/regex.h"

namespace waypost::nginx {
namespace {

std::span<const TermPtr> steps_of(const TermPtr& term) {
  return term->kind == Term::Kind::kSequence ? std::span(term->parts) : std::span(&term, 1);
}

std::optional<std::string> fixed_text(std::span<const TermPtr> steps, bool in_any_case) {
  std::string text;
  for (const TermPtr& step : steps) {
    size_t last = step->bytes.size();
    while (last > 0 && !step->bytes[last - 1]) --last;
    const auto c = static_cast<char>(last - 1);
    const bool is_pair =
        in_any_case && is_lower(c) && step->bytes[static_cast<size_t>(to_upper(c))];
    if (step->bytes.count() != (is_pair ? 2 : 1)) return std::nullopt;
    text.push_back(c);
  }
  return text;
}

template <typename Test>
bool has_term(const Term& term, Test test) {
  return test(term) || std::ranges::any_of(
                           term.parts, [&](const TermPtr& part) { return has_term(*part, test); });
}

}  // namespace

Expression::Expression(ParsedPcre parsed)
    : state_(std::make_shared<State>(State{std::move(parsed)})) {
  state_->spelling = spelling({});
}

Expression Expression::from_pcre(std::string_view text, bool is_caseless) {
  return Expression(parse_pcre(text, is_caseless));
}

Expression Expression::equal_to(std::string_view text, bool is_caseless) {
  is_caseless = is_caseless && std::ranges::any_of(text, is_alpha);
  return Expression({literal_term(text, is_caseless), is_caseless});
}

Expression Expression::starting_with(std::string_view text) {
  return Expression({sequence_of({literal_term(text, false), any_text()})});
}

Expression Expression::with(TermPtr other) const {
  ParsedPcre parsed = state_->parsed;
  parsed.term = std::move(other);
  return Expression(std::move(parsed));
}

bool Expression::has_group(size_t number) const {
  return has_term(term(), [number](const Term& one) { return one.number == number; });
}

const Expression& Expression::after(const std::string& start) const {
  if (start.empty()) return *this;
  if (const auto known = state_->after.find(start); known != state_->after.end())
    return known->second;
  TermPtr left = state_->parsed.term;
  for (const char byte : start) left = after_byte(left, byte);
  return state_->after.emplace(start, with(left)).first->second;
}

const Expression& Expression::before(const std::string& end) const {
  if (end.empty()) return *this;
  if (const auto known = state_->before.find(end); known != state_->before.end())
    return known->second;
  TermPtr left = reversed(state_->parsed.term);
  for (size_t i = end.size(); i-- > 0;) left = after_byte(left, end[i]);
  return state_->before.emplace(end, with(reversed(left))).first->second;
}

Expression Expression::then_slash() const {
  const TermPtr slash =
      make_term({.kind = Term::Kind::kRepeat, .parts = {literal_term("/", false)}, .most = 1});
  return with(sequence_of({state_->parsed.term, slash}));
}

std::optional<std::vector<std::string>> Expression::match(std::string_view text) const {
  if (can_be_split() && !matches_empty(after(std::string(text)).term())) return std::nullopt;
  std::vector<std::string> taken(group_names().size() + 1);
  taken.front() = text;
  if (can_be_split() && group_names().empty()) return taken;

  // A group may stand twice in what a lookahead was spelt out to, so each is asked by itself.
  for (size_t number = group_names().empty() ? 0 : 1; number < taken.size(); ++number) {
    const routing::Regex regex(spelling({{number, "wanted"}}));
    std::vector<std::string_view> groups(regex.group_count() + 1);
    if (!regex.matches(text, groups)) return std::nullopt;
    for (const auto& [place, name] : regex.group_names()) taken[number] += groups[place];
  }
  return taken;
}

std::optional<std::string> Expression::only_text() const {
  return fixed_text(steps_of(state_->parsed.term), is_caseless());
}

std::optional<std::string> Expression::text_before_tail(size_t group) const {
  const std::span<const TermPtr> steps = steps_of(state_->parsed.term);
  if (steps.empty() || steps.back()->number != group || !matches_all(*steps.back()))
    return std::nullopt;
  return fixed_text(steps.first(steps.size() - 1), false);
}

bool Expression::ignores_query() const {
  const std::span<const TermPtr> steps = steps_of(state_->parsed.term);
  const auto sees_query = [](const Term& one) {
    return one.bytes['?'] || one.kind == Term::Kind::kEnd;
  };
  return !steps.empty() && matches_all(*steps.back()) &&
         std::ranges::none_of(steps.first(steps.size() - 1),
                              [&](const TermPtr& step) { return has_term(*step, sees_query); });
}

std::string Expression::spelling(const std::map<size_t, std::string>& names) const {
  return (is_caseless() ? "(?i)" : "") + spelling_of(term(), names);
}

}  // namespace waypost::nginx
