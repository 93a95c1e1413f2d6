// Regular expressions as trees, which can be asked what is left of them after some text
// (Brzozowski, "Derivatives of Regular Expressions", 1964).
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace waypost::nginx {

struct Term;
using TermPtr = std::shared_ptr<const Term>;
using Terms = std::vector<TermPtr>;
using Bytes = std::bitset<256>;

struct Term {
  enum class Kind : uint8_t {
    kBytes,
    // With no parts, the first matches the empty text, and the second nothing.
    kSequence,
    kChoice,
    kRepeat,
    kGroup,
    kStart,
    kEnd,
    // `\b` or `\B`, which nothing here can see past.
    kBoundary,
    // What is left of the text must not match its part.
    kNotAhead,
  };
  static constexpr size_t kEndless = SIZE_MAX;

  Kind kind = Kind::kSequence;
  Terms parts;
  Bytes bytes;
  // For kBytes and kBoundary, in RE2's syntax.
  std::string spelling;
  size_t least = 0;
  size_t most = 0;
  bool is_lazy = false;
  // For kGroup.
  size_t number = 0;
  // Of the whole tree: its nodes, and one bit for each kind among them.
  size_t size = 1;
  unsigned kinds = 0;

  bool has(Kind wanted) const { return (kinds >> static_cast<unsigned>(wanted) & 1U) != 0; }
  bool is_empty() const { return kind == Kind::kSequence && parts.empty(); }
  bool is_nothing() const { return kind == Kind::kChoice && parts.empty(); }
};

// Each simplifies what it makes, and throws Unsupported if that is huge.
TermPtr make_term(Term term);
TermPtr sequence_of(const Terms& parts);
TermPtr choice_of(const Terms& parts);
TermPtr one_of(const Bytes& bytes);
TermPtr any_text();

// These two may say no where the answer is yes.
bool matches_all(const Term& term);
bool is_same(const Term& one, const Term& other);
bool matches_empty(const Term& term);

// What must follow `byte`. A group that has begun to match is a group no more.
TermPtr after_byte(const TermPtr& term, char byte);
TermPtr reversed(const TermPtr& term);
// The same without kNotAhead, which RE2 lacks. Throws Unsupported where one may look any length
// ahead.
TermPtr without_lookaheads(const TermPtr& term);

// In RE2's syntax. `names` has those of the groups that are to have one, by number.
std::string spelling_of(const Term& term, const std::map<size_t, std::string>& names = {});

}  // namespace waypost::nginx
