#include "waypost/analysis/examples/values.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <unordered_set>
#include <utility>

#include "waypost/base/escape.h"
#include "waypost/base/hash.h"
#include "waypost/base/text.h"
#include "waypost/routing/text/regex.h"

namespace waypost::analysis {
namespace {

// What a character class is sampled from, the most readable first.
constexpr std::string_view kAlphabet =
    "1234567890abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_.~+:@,=!$&'()*/; ";
constexpr size_t kLongestSample = 2048;
constexpr size_t kDeepestGroup = 32;
constexpr size_t kShuffledSamples = 24;
// How far past its minimum an open-ended repeat goes at most.
constexpr size_t kOpenRepeats = 11;

// A regular expression, read just well enough to write texts that are likely to match it.
struct Term {
  // A choice of one byte; or else a choice of sequences.
  std::string bytes;
  std::vector<std::vector<Term>> branches;
  size_t fewest = 1;
  size_t most = 1;
};

class TermReader {
 public:
  explicit TermReader(std::string_view text) : rest_(text) {}

  Term read_group(size_t depth = 0) {
    Term group;
    group.branches.emplace_back();
    while (!rest_.empty() && depth < kDeepestGroup && !take(")")) {
      if (take("|")) {
        group.branches.emplace_back();
        continue;
      }
      Term term = take("(") ? read_parenthesis(depth) : read_atom();
      read_repeats(term);
      group.branches.back().push_back(std::move(term));
    }
    return group;
  }

 private:
  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  Term read_parenthesis(size_t depth) {
    if (take("?")) {
      const size_t end = std::min(rest_.find_first_of(":>)"), rest_.size() - 1);
      const bool only_sets_flags = rest_[end] == ')';
      rest_.remove_prefix(end + 1);
      if (only_sets_flags) return {};
    }
    return read_group(depth + 1);
  }

  size_t atom_length() const {
    const bool has_argument = rest_.size() > 2 && rest_[0] == '\\' && is_one_of(rest_[1], "xpP");
    if (!has_argument) return routing::regex_token_length(rest_);
    if (rest_[2] == '{') return rest_.find('}') + 1;
    return std::min<size_t>(rest_[1] == 'x' ? 4 : 3, rest_.size());
  }

  Term read_atom() {
    std::string_view atom = rest_.substr(0, std::max<size_t>(1, atom_length()));
    rest_.remove_prefix(atom.size());
    if (atom.size() == 1 && !is_one_of(atom[0], ".^$")) return {.bytes = std::string(atom)};
    if (!atom.starts_with("\\Q")) return {.bytes = members_of(atom)};
    atom = atom.substr(2, atom.rfind("\\E") - 2);
    std::vector<Term> quoted;
    for (const char c : atom) quoted.push_back({.bytes = std::string(1, c)});
    return {.branches = {quoted}};
  }

  // RE2 says what a class holds. An anchor holds nothing.
  static std::string members_of(std::string_view atom) {
    const routing::Regex regex(atom);
    std::string members;
    for (const char c : kAlphabet) {
      if (regex.matches({&c, 1})) members += c;
    }
    for (unsigned byte = 1; byte <= UINT8_MAX && members.empty(); ++byte) {
      const auto c = static_cast<char>(byte);
      if (regex.matches({&c, 1})) members += c;
    }
    return members;
  }

  void read_repeats(Term& term) {
    if (take("?")) {
      term.fewest = 0;
    } else if (rest_.starts_with('*') || rest_.starts_with('+')) {
      term.fewest = rest_.front() == '+' ? 1 : 0;
      term.most = term.fewest + kOpenRepeats;
      rest_.remove_prefix(1);
    } else if (!read_counts(term)) {
      return;
    }
    take("?");
  }

  bool read_counts(Term& term) {
    const size_t end = rest_.starts_with('{') ? rest_.find('}') : std::string_view::npos;
    if (end == std::string_view::npos) return false;
    std::string_view counts = rest_.substr(1, end - 1);
    const bool is_open = counts.ends_with(',');
    const std::optional<uint64_t> fewest = parse_decimal(take_until(counts, ','));
    if (!fewest) return false;
    term.fewest = *fewest;
    term.most = parse_decimal(counts).value_or(*fewest + (is_open ? kOpenRepeats : 0));
    rest_.remove_prefix(end + 1);
    return true;
  }

  std::string_view rest_;
};

enum class Length : uint8_t {
  kPlain,
  kShortest,
  kLonger,
  kLongest,
  kTooShort,
  kTooLong,
  kShuffled
};

// Writes one sample. Unless shuffled, it uses kAlphabet[variant] wherever that is allowed.
class TermWriter {
 public:
  TermWriter(Length length, size_t variant) : length_(length), variant_(variant) {}

  std::string write(const Term& term) && {
    append(term);
    return std::move(text_);
  }

 private:
  size_t pick(size_t count) {
    return (length_ == Length::kShuffled ? mix_bits(variant_ << 16U | steps_) : variant_) % count;
  }

  size_t repeats(const Term& term) {
    if (term.fewest == 1 && term.most == 1) return 1;
    switch (length_) {
      case Length::kPlain:
        return std::min(std::max<size_t>(term.fewest, 1), term.most);
      case Length::kShortest:
        return term.fewest;
      case Length::kLonger:
        return std::min(term.fewest + 1 + variant_, term.most);
      case Length::kLongest:
        return term.most;
      case Length::kTooShort:
        return std::max<size_t>(term.fewest, 1) - 1;
      case Length::kTooLong:
        return term.most + 1;
      case Length::kShuffled:
        break;
    }
    return std::min(term.fewest + pick(4), term.most);
  }

  void append(const Term& term) {
    for (size_t left = repeats(term); left > 0 && ++steps_ < kLongestSample; --left) {
      if (!term.bytes.empty()) {
        const char favourite = kAlphabet[variant_];
        const bool fits = length_ != Length::kShuffled && is_one_of(favourite, term.bytes);
        text_ += fits ? favourite : term.bytes[pick(term.bytes.size())];
      } else if (!term.branches.empty()) {
        for (const Term& part : term.branches[pick(term.branches.size())]) append(part);
      }
    }
  }

  Length length_;
  size_t variant_;
  size_t steps_ = 0;
  std::string text_;
};

Texts guess_values(const routing::Constraint& constraint) {
  if (constraint.is_enumeration())
    return {constraint.choices().begin(), constraint.choices().end()};
  const Term term = TermReader(constraint.text()).read_group();
  Texts guesses;
  const auto write = [&](Length length, size_t variants) {
    for (size_t i = 0; i < variants; ++i) guesses.push_back(TermWriter(length, i).write(term));
  };
  write(Length::kPlain, kAlphabet.size());
  for (const Length length : {Length::kShortest, Length::kLonger, Length::kLongest,
                              Length::kTooShort, Length::kTooLong}) {
    write(length, 3);
  }
  write(Length::kShuffled, kShuffledSamples);
  if (constraint.text().find("(?i") != std::string::npos) {
    guesses.push_back(uppercase(guesses.front()));
    guesses.push_back(lowercase(guesses.front()));
  }
  return guesses;
}

}  // namespace

const ValueSamples& ValueSampler::of(const routing::Constraint& constraint) {
  const auto [entry, is_new] = known_.try_emplace(&constraint);
  ValueSamples& samples = entry->second;
  if (!is_new) return samples;
  std::unordered_set<std::string> seen{""};
  for (std::string& value : guess_values(constraint)) {
    if (!seen.insert(value).second) continue;
    (constraint.matches(value) ? samples.matching : samples.failing).push_back(std::move(value));
  }
  return samples;
}

Texts ValueSampler::for_capture(const routing::Capture& capture, size_t place, size_t limit) {
  if (capture.constraint == nullptr) return arbitrary_values(place);
  const auto& [matching, failing] = of(*capture.constraint);
  Texts values;
  for (size_t i = 0; i < matching.size() && i < limit; ++i) {
    values.push_back(matching[(i + place) % matching.size()]);
  }
  if (values.size() < limit) values.insert(values.end(), failing.begin(), failing.end());
  if (values.empty()) return arbitrary_values(place);
  return values;
}

Texts ValueSampler::for_segment(const routing::Segment& segment, size_t depth, size_t limit) {
  std::vector<Texts> choices;
  Texts plainest;
  for (const routing::Capture& capture : segment.captures) {
    choices.push_back(for_capture(capture, depth + choices.size(), limit));
    plainest.push_back(choices.back().front());
  }
  Texts texts{fill_segment(segment, plainest)};
  for (size_t i = 0; i < choices.size(); ++i) {
    Texts values = plainest;
    for (size_t j = 1; j < choices[i].size() && texts.size() < limit; ++j) {
      values[i] = choices[i][j];
      texts.push_back(fill_segment(segment, values));
    }
  }
  return texts;
}

Texts ValueSampler::for_field(const routing::FieldCondition& condition) {
  using Kind = routing::FieldCondition::Kind;
  if (condition.kind == Kind::kOneOf) return condition.values;
  if (condition.kind != Kind::kRegex) return {"1"};
  return for_capture({.constraint = condition.regex.get()}, 0, SIZE_MAX);
}

bool field_allows(const routing::FieldCondition& condition,
                  const std::optional<std::string>& value) {
  return value ? condition.accepts(*value)
               : condition.kind == routing::FieldCondition::Kind::kAbsent;
}

Texts arbitrary_values(size_t place) {
  const std::string number = std::to_string(place + 1);
  return {"x" + number, number, "Any_other-value." + number + "~"};
}

std::string fill_segment(const routing::Segment& segment, const Texts& values) {
  std::string text(segment.literal);
  for (size_t i = 0; i < values.size(); ++i) {
    text.append(values[i]).append(segment.captures[i].suffix);
  }
  return text;
}

std::string segment_shape(const routing::Segment& segment) {
  std::string shape(segment.literal);
  if (segment.kind == routing::SegmentKind::kWildcard) shape.append(1, '\0').append("*");
  for (const routing::Capture& capture : segment.captures) {
    shape += '\0';
    if (capture.constraint != nullptr) shape += capture.constraint->text();
    shape.append(1, '\0').append(capture.suffix);
  }
  return shape;
}

std::string path_step(std::string_view decoded) {
  static constexpr ByteSet kPlain([](char c) { return is_alnum(c) || is_one_of(c, "-._~:@,=+"); });
  std::string step = "/";
  append_percent_encoded(step, decoded, kPlain);
  return step;
}

}  // namespace waypost::analysis
