#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/nginx/regex/pcre.h"

namespace waypost::nginx {

// A set of whole texts, as one of nginx's tests describes it. Cheap to copy. Its functions throw
// Unsupported where the answer would take too long to find.
class Expression {
 public:
  static Expression from_pcre(std::string_view text, bool is_caseless);
  static Expression equal_to(std::string_view text, bool is_caseless = false);
  static Expression starting_with(std::string_view text);

  // Empty, unless this holds more texts than the test that it was made from.
  const std::string& inexactness() const { return state_->parsed.inexactness; }
  const std::vector<std::string>& group_names() const { return state_->parsed.group_names; }
  bool has_group(size_t number) const;

  // What may follow `start`, and what may go before `end`.
  const Expression& after(const std::string& start) const;
  const Expression& before(const std::string& end) const;
  // Its texts, with or without a slash after them.
  Expression then_slash() const;
  bool can_be_split() const { return !term().has(Term::Kind::kBoundary); }

  // Each may say no where the answer is yes.
  bool is_nothing() const { return term().is_nothing(); }
  bool is_everything() const { return matches_all(term()); }
  bool operator==(const Expression& other) const { return spelling() == other.spelling(); }

  // What each group takes, from the whole text on. Nothing if the text is not in the set.
  std::optional<std::vector<std::string>> match(std::string_view text) const;
  // Its one text, in some letter case, if it has only one.
  std::optional<std::string> only_text() const;
  bool is_caseless() const { return state_->parsed.is_caseless; }
  // If the group takes all that follows some fixed text, that text.
  std::optional<std::string> text_before_tail(size_t group) const;
  // Whether a text is in it or not by a start that has no `?`, whatever follows.
  bool ignores_query() const;

  // In RE2's syntax. `names` has those of the groups that are to have one, by number.
  std::string spelling(const std::map<size_t, std::string>& names) const;
  const std::string& spelling() const { return state_->spelling; }

 private:
  struct State {
    ParsedPcre parsed;
    std::string spelling;
    std::map<std::string, Expression> after;
    std::map<std::string, Expression> before;
  };

  explicit Expression(ParsedPcre parsed);
  const Term& term() const { return *state_->parsed.term; }
  Expression with(TermPtr other) const;

  std::shared_ptr<State> state_;
};

}  // namespace waypost::nginx
