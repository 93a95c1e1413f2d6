// How the reader fills in `${env.*}` and `${file.*}`, and keeps their values out of its errors.

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/config/reader.h"
#include "waypost/config/reader/load_context.h"
#include "waypost/config/source/document.h"
#include "waypost/config/source/variables.h"
#include "waypost/config/wording.h"

namespace waypost::config {
namespace {

// Any shorter, and ordinary words of a message would be taken for pieces of a value.
constexpr size_t kTellingLength = 8;

bool holds_piece_of(std::string_view message, std::string_view value) {
  const std::string lower_message = lowercase(message);
  const std::string lower_value = lowercase(value);
  for (size_t at = 0; at + kTellingLength <= message.size(); ++at) {
    if (lower_value.find(lower_message.substr(at, kTellingLength)) != std::string::npos)
      return true;
  }
  return false;
}

// In the pattern's text, or npos if it has none that anything follows.
size_t place_of_wildcard(const routing::Pattern& pattern) {
  if (pattern.segments().empty()) return std::string_view::npos;
  const routing::Segment& last = pattern.segments().back();
  if (last.kind != routing::SegmentKind::kWildcard || !last.has_tail())
    return std::string_view::npos;
  size_t place = pattern.text().find('*');
  // The only other stars are those in regexes.
  for (const routing::Capture* at = pattern.parameters().data(); at != last.captures.data(); ++at) {
    if (at->constraint == nullptr) continue;
    for (auto stars = std::ranges::count(at->constraint->text(), '*'); stars > 0; --stars)
      place = pattern.text().find('*', place + 1);
  }
  return place;
}

}  // namespace

std::string_view Value::written() const {
  return is_string() ? std::string_view(*node_->get_if<std::string>()) : "";
}

Expansion Value::expansion() const {
  if (is_literal_) return {.text = std::string(written())};
  return expand_variables(written(), source(), *context_, is_pattern_);
}

bool Value::is_variable() const { return !is_literal_ && is_lone_variable(written()); }

std::set<std::string> Value::unknowns() const {
  std::set<std::string> spellings;
  if (!*this || context_->needs_secrets()) return spellings;
  for (Substitute& substitute : expansion().substitutes) {
    if (substitute.origin == Substitute::Origin::kUnknown)
      spellings.insert(std::move(substitute.spelling));
  }
  for (const Node& member : node_->members())
    spellings.merge(unrecorded().child(&member, nullptr, 0).unknowns());
  return spellings;
}

Value Value::not_secret() const {
  Value value = *this;
  value.is_secret_ = false;
  return value;
}

Value Value::as_pattern() const {
  Value value = *this;
  value.is_pattern_ = true;
  return value;
}

bool Value::has_variable() const { return is_string() && !expansion().substitutes.empty(); }

std::string Value::hide_in_paths(const routing::Pattern& pattern) const {
  Expansion own = as_pattern().expansion();
  std::string form = own.written();
  std::erase_if(own.substitutes, [](const Substitute& substitute) {
    return substitute.origin != Substitute::Origin::kGiven;
  });
  const size_t lead = pattern.text().size() - own.text.size();
  const size_t wildcard = place_of_wildcard(pattern);
  for (Substitute& substitute : own.substitutes) {
    substitute.begin += lead;
    substitute.end += lead;
    if (substitute.begin > wildcard)
      error("a variable cannot follow a wildcard, where the log could not hide its value");
  }
  if (!own.substitutes.empty()) context_->path_mask().add(pattern, own.substitutes);
  return form;
}

void Value::hide(const Expansion& own, std::string_view value) const {
  const auto is_secret = [](const Substitute& substitute) {
    return substitute.origin != Substitute::Origin::kFallback;
  };
  if (!is_secret_ || std::ranges::none_of(own.substitutes, is_secret)) return;
  const auto redact = [this](std::string_view text, std::string_view spelling) {
    context_->redactor().add(text, spelling);
    if (transcript_ != nullptr) transcript_->redactor.add(text, spelling);
  };
  for (const Substitute& substitute : own.substitutes) {
    if (is_secret(substitute)) redact(substitute.value, substitute.spelling);
  }
  // A pattern's text begins with its group's, so the route joins their written forms.
  if (is_pattern_) return;
  if (transcript_ != nullptr) transcript_->written.add(value, own.written());
  // A parser may have dropped a part of a variable's value, as it does the "v" of a version.
  if (!equals_ignoring_case(value, own.text)) redact(value, own.written());
}

void Value::keep_written_form(std::string_view parsed) const {
  if (written().find("${") != std::string_view::npos) hide(expansion(), parsed);
}

// Every string of a table is read here.
std::optional<std::string> Value::expanded(bool is_template) const {
  if (!is_string()) {
    wrong_type("a string in quotes");
    return std::nullopt;
  }
  Expansion result = expansion();
  // Taken as it stands, a misspelt variable would become the password.
  if (!is_template && result.other_variable != std::string::npos) {
    result.errors.push_back(
        {quote(key()) +
             R"( takes no variables but ${env.NAME} and ${file.PATH}; a literal "${" is "$${")",
         result.other_variable});
  }
  for (const Error& fault : result.errors) report_at(fault.offset, fault.message);
  if (!result.errors.empty()) return std::nullopt;

  hide(result, result.text);
  note(result.text);
  return std::move(result.text);
}

std::optional<std::string> Value::string() const { return expanded(false); }

std::optional<std::string> Value::template_text() const { return expanded(true); }

// A parser may quote a part of its input, which no search for the whole value would find.
std::string Value::without_values(std::string message) const {
  for (const Substitute& substitute : expansion().substitutes) {
    if (substitute.origin != Substitute::Origin::kGiven || !is_secret_) continue;
    message = context_->redactor().redact_quoted(message);
    if (holds_piece_of(message, substitute.value)) {
      return quote(key()) + " is not valid with the value of " + substitute.spelling;
    }
  }
  return message;
}

}  // namespace waypost::config
