#include "waypost/routing/pattern.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "waypost/base/text.h"
#include "waypost/routing/percent.h"
#include "waypost/routing/text/regex.h"

namespace waypost::routing {

// `literals` and `captures` are given their full room first, so views of them stay good.
struct Pattern::Storage {
  std::string text;
  PatternKind kind = PatternKind::kPrefix;
  std::string literals;
  std::vector<Segment> segments;
  std::vector<Capture> captures;
  std::vector<std::shared_ptr<const Constraint>> constraints;
};

namespace {

constexpr ByteSet kNameBytes([](char c) { return is_alnum(c) || c == '_'; });

constexpr const char* kNoTextBetween =
    R"(two parameters need text between them; a literal colon is "::")";

SegmentKind kind_of(const Segment& segment) {
  if (segment.captures.empty()) return SegmentKind::kStatic;
  const Capture& first = segment.captures.front();
  if (segment.captures.size() > 1 || !segment.literal.empty() || !first.suffix.empty()) {
    return SegmentKind::kMixed;
  }
  if (first.constraint == nullptr) return SegmentKind::kParameter;
  return first.constraint->is_enumeration() ? SegmentKind::kEnumeration : SegmentKind::kRegex;
}

std::string brace_advice(std::string_view text) {
  std::string name(text.substr(1, text.find_first_of("}:/") - 1));
  std::ranges::replace_if(
      name, [](char c) { return !kNameBytes.contains(c); }, '_');
  return "a parameter is written \":" + (name.empty() ? "name" : name) + "\", not in braces";
}

// Why the byte that starts `text` cannot be literal text, or nothing if it can.
std::optional<std::string> literal_fault(std::string_view text) {
  switch (text.front()) {
    case '{':
      return brace_advice(text);
    case '}':
      return R"(stray "}"; a parameter is written ":name", and a literal brace %7D)";
    case '#':
      return R"(a request never has a fragment; a literal "#" is %23)";
    case '\\':
      return R"x(a backslash belongs in a regular expression, as in ":id(\d+)"; a literal one is %5C)x";
    case '%':
      if (!leading_escape(text)) return R"(malformed escape; a literal "%" is %25)";
      if (leading_escape(text) == '\0') return "no request can have %00 in its path";
      return std::nullopt;
    default:
      if (static_cast<unsigned char>(text.front()) >= ' ') return std::nullopt;
      return "control character in a pattern; remove it, or write it as a percent-escape";
  }
}

}  // namespace

class Pattern::Parser {
 public:
  explicit Parser(Storage& storage) : out_(storage), rest_(storage.text) {}

  std::optional<Error> parse() {
    if (!rest_.starts_with('/')) {
      return fault(R"(a pattern starts with "/": write "/)" + out_.text + '"');
    }
    out_.literals.reserve(rest_.size());
    out_.segments.reserve(static_cast<size_t>(std::ranges::count(rest_, '/')));
    out_.captures.reserve(
        static_cast<size_t>(std::ranges::count(rest_, ':') + std::ranges::count(rest_, '*')));

    while (take('/')) {
      if (rest_.empty() && is_prefix()) break;
      if (rest_.starts_with('/'))
        return fault(R"("//" in a request counts as "/"; write one slash)");
      if (out_.segments.size() == kMaxSegments) {
        return fault("a pattern may have " + std::to_string(kMaxSegments) + " segments at most");
      }
      if (auto error = parse_segment()) return error;
    }
    return std::nullopt;
  }

 private:
  bool is_prefix() const { return out_.kind == PatternKind::kPrefix; }
  size_t position() const { return out_.text.size() - rest_.size(); }
  Error fault(std::string message) const { return {std::move(message), position()}; }
  bool at_parameter() const { return rest_.starts_with(':') && !rest_.starts_with("::"); }

  bool take(char expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::optional<Error> parse_wildcard() {
    if (is_prefix()) return fault("a prefix covers all that is below it; drop the wildcard");
    const size_t start = position();
    take('*');
    const std::string_view name = rest_.substr(0, kNameBytes.span(rest_));
    if (auto error = add_capture(name.empty() ? "rest" : name, start)) return error;
    rest_.remove_prefix(name.size());
    if (rest_.starts_with('('))
      return fault(R"(a wildcard takes no regular expression; give the route a "path_regex")");
    if (at_parameter()) return fault(kNoTextBetween);
    return parse_suffix(out_.captures.back());
  }

  std::optional<Error> parse_segment() {
    const size_t start = position();
    if (rest_.starts_with('(')) {
      return fault(R"x(a regular expression follows a parameter's name, as in ":id([0-9]+)")x");
    }
    Segment segment;
    const size_t first_capture = out_.captures.size();
    if (auto error = parse_literal(segment.literal)) return error;
    const size_t wildcard = position();
    const bool has_wildcard = rest_.starts_with('*');
    if (auto error = has_wildcard ? parse_wildcard() : std::nullopt) return error;
    while (at_parameter()) {
      if (auto error = parse_capture()) return error;
    }
    segment.captures = std::span(out_.captures).subspan(first_capture);
    segment.kind = has_wildcard ? SegmentKind::kWildcard : kind_of(segment);
    if (has_wildcard && !rest_.empty()) {
      return Error{R"(a wildcard must be in the last segment, as in "/files/*rest", with no "?")",
                   wildcard};
    }
    if (rest_.starts_with('?')) {
      if (auto error = parse_optional_mark(segment)) return error;
    }
    out_.segments.push_back(segment);
    return check_segment(segment, start);
  }

  std::optional<Error> check_segment(const Segment& segment, size_t start) const {
    if (!open_parentheses_.empty()) {
      return Error{R"x(unbalanced "("; close it, or write a literal one as %28)x",
                   open_parentheses_.back()};
    }
    if (segment.captures.empty() && (segment.literal == "." || segment.literal == "..")) {
      return Error{"dot segments are resolved before matching; write the path without them", start};
    }
    if (segment.captures.size() > kMaxCapturesInSegment) {
      return Error{
          "a segment may have " + std::to_string(kMaxCapturesInSegment) + " parameters at most",
          start};
    }
    return std::nullopt;
  }

  std::optional<Error> parse_optional_mark(Segment& segment) {
    if (segment.captures.empty()) {
      return fault(R"(a pattern has no query; use a "query" condition, or %3F for a literal "?")");
    }
    if (is_prefix()) return fault(R"(a prefix cannot have an optional parameter; drop the "?")");
    if (rest_.size() > 1 || segment.kind == SegmentKind::kMixed) {
      return fault(
          R"(only a parameter that is the whole last segment can be optional, as in "/posts/:id?")");
    }
    segment.optional = take('?');
    return std::nullopt;
  }

  std::optional<Error> parse_literal(std::string_view& literal) {
    const size_t start = out_.literals.size();
    while (!rest_.empty() && !is_one_of(rest_.front(), "/?*") && !at_parameter()) {
      if (auto message = literal_fault(rest_)) return fault(std::move(*message));
      if (auto error = count_parenthesis()) return error;
      const std::optional<char> escaped = leading_escape(rest_);
      out_.literals.push_back(escaped.value_or(rest_.front()));
      const size_t plain_length = rest_.starts_with("::") ? 2 : 1;
      rest_.remove_prefix(escaped ? kEscapeLength : plain_length);
    }
    literal = std::string_view(out_.literals).substr(start);
    return std::nullopt;
  }

  std::optional<Error> parse_suffix(Capture& capture) {
    if (auto error = parse_literal(capture.suffix)) return error;
    if (!rest_.starts_with('*')) return std::nullopt;
    return fault(
        R"(a pattern has one wildcard at most, with no parameter before it in its segment; )"
        R"(a literal "*" is %2A)");
  }

  // Literal parentheses are allowed in pairs, as in `/Products(:id)`.
  std::optional<Error> count_parenthesis() {
    if (rest_.front() == '(') open_parentheses_.push_back(position());
    if (rest_.front() != ')') return std::nullopt;
    if (open_parentheses_.empty()) {
      return fault(R"x(unbalanced ")"; remove it, or write a literal one as %29)x");
    }
    open_parentheses_.pop_back();
    return std::nullopt;
  }

  std::optional<Error> parse_capture() {
    const size_t start = position();
    take(':');
    const std::string_view name = rest_.substr(0, kNameBytes.span(rest_));
    if (auto error = add_capture(name, start)) return error;
    rest_.remove_prefix(name.size());

    Capture& capture = out_.captures.back();
    if (rest_.starts_with('(')) {
      if (auto error = parse_constraint(capture)) return error;
    } else if (at_parameter()) {
      return fault(kNoTextBetween);
    }
    return parse_suffix(capture);
  }

  std::optional<Error> add_capture(std::string_view name, size_t start) {
    if (name.empty() || is_digit(name.front())) {
      return Error{R"(a parameter's name starts with a letter or "_"; a literal colon is "::")",
                   start};
    }
    if (std::ranges::find(out_.captures, name, &Capture::name) != out_.captures.end()) {
      return Error{"parameter \"" + std::string(name) + "\" is repeated; give each its own name",
                   start};
    }
    out_.captures.push_back({.name = name});
    return std::nullopt;
  }

  std::optional<Error> parse_constraint(Capture& capture) {
    size_t end = 1;
    for (size_t depth = 1; depth > 0; end += regex_token_length(rest_.substr(end))) {
      if (end == rest_.size()) {
        return fault(R"x(unbalanced "("; close the regular expression with ")")x");
      }
      if (rest_[end] == '(') ++depth;
      if (rest_[end] == ')') --depth;
    }
    if (end == 2) return fault("empty regular expression; drop the parentheses to allow any value");

    const auto constraint = Constraint::compile(rest_.substr(1, end - 2));
    if (!constraint) return Error{constraint.error().message, position() + 1};
    capture.constraint = out_.constraints.emplace_back(*constraint).get();
    rest_.remove_prefix(end);
    return std::nullopt;
  }

  Storage& out_;
  std::string_view rest_;
  std::vector<size_t> open_parentheses_;
};

Pattern::Pattern() {
  static const auto kEverything = std::make_shared<const Storage>(Storage{.text = "/"});
  storage_ = kEverything;
}

Pattern::Pattern(std::shared_ptr<const Storage> storage) : storage_(std::move(storage)) {}

Result<Pattern> Pattern::parse(std::string_view text, PatternKind kind) {
  auto storage = std::make_shared<Storage>();
  storage->text = text;
  storage->kind = kind;
  if (std::optional<Error> error = Parser(*storage).parse()) return std::move(*error);
  return Pattern(std::move(storage));
}

Result<Pattern> Pattern::narrowed_by(std::vector<PathRegex> regexes) const {
  Pattern narrowed(storage_);
  if (regexes.empty()) return narrowed;
  std::ranges::sort(regexes, {}, &PathRegex::text);
  regexes.erase(std::ranges::unique(regexes, {}, &PathRegex::text).begin(), regexes.end());
  narrowed.regexes_ = std::make_shared<const std::vector<PathRegex>>(std::move(regexes));
  std::vector<std::string_view> names = narrowed.parameter_names();
  std::ranges::sort(names);
  const auto repeat = std::ranges::adjacent_find(names);
  if (repeat == names.end()) return narrowed;
  return Error{"parameter \"" + std::string(*repeat) + "\" is repeated; give each its own name"};
}

std::string_view Pattern::text() const { return storage_->text; }
PatternKind Pattern::kind() const { return storage_->kind; }
std::span<const Segment> Pattern::segments() const { return storage_->segments; }
std::span<const Capture> Pattern::parameters() const { return storage_->captures; }

std::vector<std::string_view> Pattern::parameter_names() const {
  std::vector<std::string_view> names;
  for (const Capture& capture : parameters()) names.push_back(capture.name);
  for (const PathRegex& regex : regexes()) {
    for (const PathRegex::Group& group : regex.groups()) names.emplace_back(group.name);
  }
  return names;
}

bool Pattern::has_parameter(std::string_view name) const {
  return std::ranges::count(parameters(), name, &Capture::name) > 0 ||
         std::ranges::any_of(regexes(), [name](const PathRegex& regex) {
           return std::ranges::count(regex.groups(), name, &PathRegex::Group::name) > 0;
         });
}

}  // namespace waypost::routing
