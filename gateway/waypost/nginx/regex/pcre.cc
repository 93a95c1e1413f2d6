#include "waypost/nginx/regex/pcre.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/nginx/syntax/directive.h"
#include "waypost/routing/text/regex.h"

namespace waypost::nginx {
namespace {

constexpr size_t kLongestExpression = 8192;
constexpr size_t kDeepestGroup = 50;
// RE2's limit.
constexpr size_t kMostRepeats = 1000;

TermPtr anywhere(const TermPtr& term) {
  Terms parts = term->kind == Term::Kind::kSequence ? term->parts : Terms{term};
  if (!parts.empty() && parts.front()->kind == Term::Kind::kStart) {
    parts.erase(parts.begin());
  } else if (parts.empty() || !matches_all(*parts.front())) {
    Term lazy = *any_text();
    lazy.is_lazy = true;
    parts.insert(parts.begin(), make_term(std::move(lazy)));
  }
  if (!parts.empty() && parts.back()->kind == Term::Kind::kEnd) {
    parts.pop_back();
  } else if (parts.empty() || !matches_all(*parts.back())) {
    parts.push_back(any_text());
  }
  return sequence_of(parts);
}

class PcreParser {
 public:
  PcreParser(std::string_view text, bool keeps_lookaheads, ParsedPcre& result)
      : rest_(text), keeps_lookaheads_(keeps_lookaheads), result_(result) {}

  TermPtr read() {
    if (rest_.size() > kLongestExpression) throw Unsupported("its regular expression is too long");
    if (take("(?i)")) result_.is_caseless = true;
    result_.group_names.clear();
    Terms branches = read_branches(0);
    if (!rest_.empty()) throw malformed();
    std::ranges::transform(branches, branches.begin(), anywhere);
    return without_lookaheads(choice_of(branches));
  }

 private:
  static Unsupported malformed() { return Unsupported("RE2 cannot read its regular expression"); }

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  TermPtr stand_in(std::string_view what, TermPtr wider) {
    if (result_.inexactness.empty())
      result_.inexactness = fmt::format("its regular expression has {}, which RE2 lacks", what);
    return wider;
  }

  Terms read_branches(size_t depth) {
    if (depth > kDeepestGroup) throw malformed();
    Terms branches;
    do {
      Terms parts;
      while (!rest_.empty() && !is_one_of(rest_.front(), "|)"))
        parts.push_back(repeated(read_atom(depth)));
      branches.push_back(sequence_of(parts));
    } while (take("|"));
    return branches;
  }

  std::optional<std::pair<size_t, size_t>> read_counts() {
    if (take("*")) return {{0, Term::kEndless}};
    if (take("+")) return {{1, Term::kEndless}};
    if (take("?")) return {{0, 1}};
    const size_t close = rest_.find('}');
    if (!rest_.starts_with('{') || close == std::string_view::npos) return std::nullopt;
    std::string_view counts = rest_.substr(1, close - 1);
    const bool is_exact = counts.find(',') == std::string_view::npos;
    const std::optional<uint64_t> least = parse_decimal(take_until(counts, ','));
    const std::optional<uint64_t> most = counts.empty() ? least : parse_decimal(counts);
    if (!least || !most) return std::nullopt;
    if (*least > *most || *most > kMostRepeats) throw malformed();
    rest_.remove_prefix(close + 1);
    return {{*least, counts.empty() && !is_exact ? Term::kEndless : *most}};
  }

  TermPtr repeated(TermPtr atom) {
    const auto counts = read_counts();
    if (!counts) return atom;
    const bool is_lazy = take("?");
    TermPtr repeat = make_term({.kind = Term::Kind::kRepeat,
                                .parts = {std::move(atom)},
                                .least = counts->first,
                                .most = counts->second,
                                .is_lazy = is_lazy});
    return take("+") ? stand_in("a possessive repeat", repeat) : repeat;
  }

  TermPtr read_atom(size_t depth) {
    if (take("(")) return read_group(depth);
    if (take("^") || take("\\A")) return make_term({Term::Kind::kStart});
    if (take("$") || take("\\z") || take("\\Z")) return make_term({Term::Kind::kEnd});
    if (is_one_of(rest_.front(), "*+?") || rest_ == "\\") throw malformed();
    size_t length = routing::regex_token_length(rest_);
    if (rest_.starts_with("\\x")) length = rest_.starts_with("\\x{") ? rest_.find('}') + 1 : 4;
    const std::string_view token = rest_.substr(0, std::max<size_t>(length, 1));
    rest_.remove_prefix(token.size());

    if (token == "\\b" || token == "\\B")
      return make_term({.kind = Term::Kind::kBoundary, .spelling = std::string(token)});
    if (token.starts_with("\\Q"))
      return literal_term(token.substr(2, token.size() - (token.ends_with("\\E") ? 4 : 2)),
                          result_.is_caseless);
    const bool is_escape = token.starts_with('\\');
    if (is_escape && is_digit(token[1])) return stand_in("a reference to a group", any_text());
    if (is_escape ? !is_alnum(token[1]) : token != "." && !token.starts_with('['))
      return literal_term(token.substr(is_escape ? 1 : 0), result_.is_caseless);
    return class_term(token);
  }

  // RE2 says what a class holds, so that the two cannot disagree.
  TermPtr class_term(std::string_view token) const {
    if (token == ".") return one_of(~Bytes());
    std::string spelling;
    for (const char c : token) {
      const auto byte = static_cast<unsigned char>(c);
      spelling +=
          byte < ' ' || byte > '~' || c == '\'' ? fmt::format("\\x{:02X}", byte) : std::string{c};
    }
    const routing::Regex regex((result_.is_caseless ? "(?i)" : "") + spelling);
    if (!regex.error().empty()) throw malformed();
    Bytes bytes;
    for (size_t byte = 0; byte < bytes.size(); ++byte)
      bytes[byte] = regex.matches(std::string(1, static_cast<char>(byte)));
    return make_term({.kind = Term::Kind::kBytes, .bytes = bytes, .spelling = spelling});
  }

  TermPtr read_group(size_t depth) {
    const auto body = [&] {
      TermPtr inner = choice_of(read_branches(depth + 1));
      if (!take(")")) throw malformed();
      return inner;
    };
    const auto left_out = [&](std::string_view what) {
      body();
      return stand_in(what, sequence_of({}));
    };
    if (take("?:")) return body();
    if (take("?>")) return stand_in("an atomic group", body());
    if (take("?=")) return left_out("a lookahead");
    if (take("?<=") || take("?<!")) return left_out("a lookbehind");
    if (take("?!")) {
      if (!keeps_lookaheads_) return left_out("a lookahead");
      return make_term({Term::Kind::kNotAhead, {sequence_of({body(), any_text()})}});
    }

    std::string name;
    if (take("?P<") || take("?<") || take("?'")) {
      static constexpr ByteSet kInName([](char c) { return is_alnum(c) || c == '_'; });
      name = rest_.substr(0, kInName.span(rest_));
      if (name.empty() || is_digit(name[0]) || !take(name) || !(take(">") || take("'")))
        throw malformed();
    }
    result_.group_names.push_back(name);
    const size_t number = result_.group_names.size();
    return make_term({.kind = Term::Kind::kGroup, .parts = {body()}, .number = number});
  }

  std::string_view rest_;
  bool keeps_lookaheads_;
  ParsedPcre& result_;
};

}  // namespace

ParsedPcre parse_pcre(std::string_view text, bool is_caseless) {
  ParsedPcre result{.is_caseless = is_caseless};
  for (const bool keeps_lookaheads : {true, false}) {
    try {
      result.term = PcreParser(text, keeps_lookaheads, result).read();
      // What is wider inside a lookahead would make the whole narrower.
      const bool is_wider = result.inexactness.empty() || !keeps_lookaheads;
      if (is_wider && routing::Regex(spelling_of(*result.term)).error().empty()) return result;
      if (result.inexactness.empty())
        result.inexactness = "its regular expression is too intricate";
    } catch (const Unsupported& reason) {
      result.inexactness = reason.what();
    }
  }
  result.term = any_text();
  return result;
}

TermPtr literal_term(std::string_view text, bool is_caseless) {
  Terms parts;
  for (const char c : text) {
    Term byte = *one_of(Bytes().set(static_cast<unsigned char>(c)));
    if (is_caseless && is_alpha(c))
      byte.bytes.set(static_cast<size_t>(to_lower(c))).set(static_cast<size_t>(to_upper(c)));
    parts.push_back(make_term(std::move(byte)));
  }
  return sequence_of(parts);
}

}  // namespace waypost::nginx
