#include "waypost/nginx/regex/term.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/nginx/syntax/directive.h"

namespace waypost::nginx {
namespace {

using Kind = Term::Kind;

constexpr size_t kLargestTerm = 20'000;

std::string byte_spelling(size_t byte, std::string_view special) {
  const auto c = static_cast<char>(byte);
  if (byte <= ' ' || byte > '~' || c == '\'')
    return byte == ' ' ? " " : fmt::format("\\x{:02X}", byte);
  return is_one_of(c, special) ? std::string{'\\', c} : std::string{c};
}

std::string class_spelling(Bytes bytes) {
  if (bytes.all()) return ".";
  const bool is_negated = bytes.count() > bytes.size() / 2;
  if (is_negated) bytes.flip();
  std::string members;
  for (size_t byte = 0; byte < bytes.size(); ++byte) {
    if (!bytes[byte]) continue;
    if (!is_negated && bytes.count() == 1) return byte_spelling(byte, R"(\.+*?()|[]{}^$)");
    members += byte_spelling(byte, R"(\[]^-)");
  }
  return (is_negated ? "[^" : "[") + members + ']';
}

std::string quantifier_of(const Term& repeat) {
  if (repeat.most == Term::kEndless && repeat.least <= 1) return repeat.least == 1 ? "+" : "*";
  if (repeat.most == Term::kEndless) return fmt::format("{{{},}}", repeat.least);
  if (repeat.least == repeat.most) return fmt::format("{{{}}}", repeat.least);
  return repeat.most == 1 ? "?" : fmt::format("{{{},{}}}", repeat.least, repeat.most);
}

bool has_assertion(const Term& term) {
  return term.has(Kind::kStart) || term.has(Kind::kEnd) || term.has(Kind::kBoundary) ||
         term.has(Kind::kNotAhead);
}

}  // namespace

TermPtr make_term(Term term) {
  if (term.kind == Kind::kRepeat || term.kind == Kind::kGroup) {
    const bool may_be_left_out = term.kind == Kind::kRepeat && term.least == 0;
    if (term.parts.front()->is_nothing()) return may_be_left_out ? sequence_of({}) : choice_of({});
    if (may_be_left_out && term.most == 0) return sequence_of({});
  }
  term.size = 1;
  term.kinds = 1U << static_cast<unsigned>(term.kind);
  for (const TermPtr& part : term.parts) {
    term.size += part->size;
    term.kinds |= part->kinds;
  }
  if (term.size > kLargestTerm) throw Unsupported("its regular expression is too intricate");
  return std::make_shared<const Term>(std::move(term));
}

TermPtr sequence_of(const Terms& parts) {
  Terms flat;
  for (const TermPtr& part : parts) {
    if (part->is_nothing()) return part;
    if (part->kind == Kind::kSequence) {
      flat.insert(flat.end(), part->parts.begin(), part->parts.end());
    } else {
      flat.push_back(part);
    }
  }
  return flat.size() == 1 ? flat.front() : make_term({Kind::kSequence, std::move(flat)});
}

TermPtr choice_of(const Terms& parts) {
  Terms flat;
  for (const TermPtr& part : parts) {
    for (const TermPtr& one : part->kind == Kind::kChoice ? part->parts : Terms{part}) {
      const auto is_its_twin = [&one](const TermPtr& known) { return is_same(*known, *one); };
      if (std::ranges::none_of(flat, is_its_twin)) flat.push_back(one);
    }
  }
  return flat.size() == 1 ? flat.front() : make_term({Kind::kChoice, std::move(flat)});
}

TermPtr one_of(const Bytes& bytes) {
  return make_term({.kind = Kind::kBytes, .bytes = bytes, .spelling = class_spelling(bytes)});
}

TermPtr any_text() {
  static const TermPtr text =
      make_term({.kind = Kind::kRepeat, .parts = {one_of(~Bytes())}, .most = Term::kEndless});
  return text;
}

bool matches_all(const Term& term) {
  const auto takes_all = [](const TermPtr& part) { return matches_all(*part); };
  switch (term.kind) {
    case Kind::kRepeat:
      return term.least == 0 && term.most == Term::kEndless && term.parts.front()->bytes.all();
    case Kind::kSequence:
      return !has_assertion(term) && matches_empty(term) &&
             std::ranges::any_of(term.parts, takes_all);
    case Kind::kChoice:
    case Kind::kGroup:
      return std::ranges::any_of(term.parts, takes_all);
    default:
      return false;
  }
}

bool is_same(const Term& one, const Term& other) {
  const auto own = [](const Term& term) {
    return std::tie(term.kind, term.size, term.bytes, term.least, term.most, term.number,
                    term.spelling);
  };
  const auto are_same = [](const TermPtr& a, const TermPtr& b) { return is_same(*a, *b); };
  return &one == &other ||
         (own(one) == own(other) && std::ranges::equal(one.parts, other.parts, are_same));
}

bool matches_empty(const Term& term) {
  const auto does = [](const TermPtr& part) { return matches_empty(*part); };
  if (term.kind == Kind::kBytes) return false;
  if (term.kind == Kind::kChoice) return std::ranges::any_of(term.parts, does);
  if (term.kind == Kind::kNotAhead) return !does(term.parts.front());
  return (term.kind == Kind::kRepeat && term.least == 0) || std::ranges::all_of(term.parts, does);
}

std::string spelling_of(const Term& term, const std::map<size_t, std::string>& names) {
  const auto inner = [&names](const TermPtr& part, bool needs_brackets) {
    const std::string text = spelling_of(*part, names);
    return needs_brackets ? "(?:" + text + ')' : text;
  };
  std::string text;
  switch (term.kind) {
    case Kind::kSequence:
      for (const TermPtr& part : term.parts) text += inner(part, part->kind == Kind::kChoice);
      return text;
    case Kind::kChoice:
      for (const TermPtr& part : term.parts) text += '|' + inner(part, false);
      return text.empty() ? R"([^\x00-\xFF])" : text.substr(1);
    case Kind::kRepeat: {
      const TermPtr& part = term.parts.front();
      // Laziness changes only what the groups take.
      return inner(part, part->kind != Kind::kBytes && part->kind != Kind::kGroup) +
             quantifier_of(term) + (term.is_lazy && !names.empty() ? "?" : "");
    }
    case Kind::kGroup: {
      const auto name = names.find(term.number);
      return (name == names.end() ? "(" : "(?P<" + name->second + '>') +
             inner(term.parts.front(), false) + ')';
    }
    case Kind::kStart:
      return "^";
    case Kind::kEnd:
      return "$";
    default:
      return term.spelling;
  }
}

}  // namespace waypost::nginx
