// What follows from a Term: its derivatives, its mirror image, and its form without lookaheads.
#include <algorithm>
#include <functional>
#include <utility>

#include "waypost/nginx/regex/term.h"
#include "waypost/nginx/syntax/directive.h"

namespace waypost::nginx {
namespace {

constexpr size_t kMostDerivations = 1'000'000;
constexpr size_t kDeepestDerivation = 2000;
constexpr size_t kLongestLookahead = 100;

TermPtr with_parts(const Term& term, const std::function<TermPtr(const TermPtr&)>& change) {
  Term copy = term;
  std::ranges::transform(copy.parts, copy.parts.begin(), change);
  if (term.kind == Term::Kind::kSequence) return sequence_of(copy.parts);
  return term.kind == Term::Kind::kChoice ? choice_of(copy.parts) : make_term(std::move(copy));
}

TermPtr past_the_start(const TermPtr& term) {
  if (!term->has(Term::Kind::kStart)) return term;
  return term->kind == Term::Kind::kStart ? choice_of({}) : with_parts(*term, past_the_start);
}

class Derivation {
 public:
  TermPtr after(const TermPtr& term, char byte) {
    byte_ = static_cast<unsigned char>(byte);
    const TermPtr left = past_the_start(derive(term, sequence_of({}), 0));
    return left->kind == Term::Kind::kChoice && matches_all(*left) ? any_text() : left;
  }

  // `term` and then `rest`, which has none.
  TermPtr without_lookaheads(const TermPtr& term, const TermPtr& rest) {
    if (!term->has(Term::Kind::kNotAhead)) return sequence_of({term, rest});
    const auto before_rest = [&](const TermPtr& part) { return without_lookaheads(part, rest); };
    switch (term->kind) {
      case Term::Kind::kSequence: {
        TermPtr done = rest;
        for (size_t i = term->parts.size(); i-- > 0;)
          done = without_lookaheads(term->parts[i], done);
        return done;
      }
      case Term::Kind::kChoice:
        return with_parts(*term, before_rest);
      case Term::Kind::kGroup:
        return rest->is_empty() ? with_parts(*term, before_rest) : before_rest(term->parts.front());
      case Term::Kind::kNotAhead: {
        const TermPtr barred = without_lookaheads(term->parts.front(), sequence_of({}));
        const auto less_barred = [&](const TermPtr& part) { return difference(part, barred, 0); };
        return rest->kind == Term::Kind::kGroup ? with_parts(*rest, less_barred)
                                                : less_barred(rest);
      }
      default:
        throw Unsupported("its regular expression repeats a lookahead");
    }
  }

 private:
  // Of `term` and then `rest`.
  TermPtr derive(const TermPtr& term, const TermPtr& rest, size_t depth) {
    steps_ += 1 + rest->parts.size() / 16;
    if (steps_ > kMostDerivations || depth > kDeepestDerivation)
      throw Unsupported("its regular expression is too intricate");
    const auto of_part = [&](const TermPtr& part) { return derive(part, rest, depth + 1); };
    const auto of_rest = [&] {
      return rest->is_empty() ? choice_of({}) : derive(rest, sequence_of({}), depth + 1);
    };
    switch (term->kind) {
      case Term::Kind::kBytes:
        return term->bytes[byte_] ? rest : choice_of({});
      case Term::Kind::kSequence: {
        if (term->is_empty()) return of_rest();
        Terms later(term->parts.begin() + 1, term->parts.end());
        later.push_back(rest);
        return derive(term->parts.front(), sequence_of(later), depth + 1);
      }
      case Term::Kind::kChoice:
        return with_parts(*term, of_part);
      case Term::Kind::kGroup:
        return of_part(term->parts.front());
      case Term::Kind::kRepeat: {
        const TermPtr within = sequence_of(
            {derive(term->parts.front(), sequence_of({}), depth + 1), one_fewer(*term), rest});
        return matches_empty(*term) ? choice_of({within, of_rest()}) : within;
      }
      case Term::Kind::kStart:
        return of_rest();
      case Term::Kind::kEnd:
        return choice_of({});
      default:
        throw Unsupported(R"(its regular expression has a "\b" where that cannot be followed)");
    }
  }

  static TermPtr one_fewer(Term repeat) {
    if (repeat.least > 0) --repeat.least;
    if (repeat.most != Term::kEndless) --repeat.most;
    return make_term(std::move(repeat));
  }

  // The texts that `kept` matches and `barred` does not, spelt out a byte at a time.
  TermPtr difference(const TermPtr& kept, const TermPtr& barred, size_t depth) {
    if (barred->is_nothing() || kept->is_nothing()) return kept;
    if (matches_all(*barred)) return choice_of({});
    if (depth > kLongestLookahead || barred->has(Term::Kind::kStart) ||
        kept->has(Term::Kind::kStart))
      throw Unsupported("its regular expression looks any length ahead, which RE2 cannot");

    struct Branch {
      TermPtr kept;
      TermPtr barred;
      Bytes bytes;
    };
    std::vector<Branch> branches;
    for (size_t byte = 0; byte < Bytes().size(); ++byte) {
      const Branch next{after(kept, static_cast<char>(byte)),
                        after(barred, static_cast<char>(byte))};
      auto known = std::ranges::find_if(branches, [&next](const Branch& one) {
        return is_same(*one.kept, *next.kept) && is_same(*one.barred, *next.barred);
      });
      (known == branches.end() ? branches.emplace_back(next) : *known).bytes.set(byte);
    }
    Terms choices;
    if (matches_empty(*kept) && !matches_empty(*barred)) choices.push_back(sequence_of({}));
    for (const Branch& branch : branches)
      choices.push_back(
          sequence_of({one_of(branch.bytes), difference(branch.kept, branch.barred, depth + 1)}));
    return choice_of(choices);
  }

  size_t byte_ = 0;
  size_t steps_ = 0;
};

}  // namespace

TermPtr after_byte(const TermPtr& term, char byte) { return Derivation().after(term, byte); }

TermPtr without_lookaheads(const TermPtr& term) {
  return Derivation().without_lookaheads(term, sequence_of({}));
}

TermPtr reversed(const TermPtr& term) {
  if (term->kind == Term::Kind::kStart) return make_term({Term::Kind::kEnd});
  if (term->kind == Term::Kind::kEnd) return make_term({Term::Kind::kStart});
  Term copy = *term;
  if (copy.kind == Term::Kind::kSequence) std::ranges::reverse(copy.parts);
  return with_parts(copy, reversed);
}

}  // namespace waypost::nginx
