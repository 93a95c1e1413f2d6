#include <algorithm>
#include <bit>
#include <charconv>
#include <string>
#include <utility>

#include "waypost/base/hash.h"
#include "waypost/base/text.h"
#include "waypost/config/reader.h"
#include "waypost/config/reader/load_context.h"
#include "waypost/config/reader/meaning.h"
#include "waypost/config/reader/units.h"
#include "waypost/config/source/document.h"
#include "waypost/config/source/variables.h"
#include "waypost/config/wording.h"

namespace waypost::config {
namespace {

template <typename Scalar>
std::optional<Scalar> scalar_of(const Node* node) {
  const Scalar* scalar = node != nullptr ? node->get_if<Scalar>() : nullptr;
  return scalar != nullptr ? std::optional(*scalar) : std::nullopt;
}

std::string_view kind_of(const Node& node) {
  if (node.is_table()) return "a table";
  if (node.is_list()) return "a list";
  if (node.holds<std::string>()) return "a string";
  if (node.holds<int64_t>()) return "a whole number";
  if (node.holds<double>()) return "a decimal number";
  if (const bool* flag = node.get_if<bool>()) return *flag ? "true" : "false";
  return "a date or time";
}

bool is_list_of_tables(const Node& node) {
  return node.is_list() && !node.members().empty() &&
         std::ranges::all_of(node.members(), &Node::is_table);
}

template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data(), end, number);
  return failure == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

std::optional<bool> parse_boolean(std::string_view text) {
  if (equals_ignoring_case(text, "true")) return true;
  if (equals_ignoring_case(text, "false")) return false;
  return std::nullopt;
}

}  // namespace

Value Value::root_of(const Document& document, LoadContext& context) {
  Value root(context, document.root());
  root.is_literal_ = document.root().is_literal();
  return root;
}

std::string_view Value::key() const {
  return entry_ != nullptr ? std::string_view(entry_->key()) : "";
}

const Source& Value::source() const { return *origin_->source(); }

Position Value::position() const {
  const Extent extent = *this ? origin_->extent() : Extent();
  return source().position(extent.line, extent.column);
}

bool Value::is_string() const { return *this && node_->holds<std::string>(); }
bool Value::is_table() const { return *this && node_->is_table(); }
bool Value::is_list() const { return *this && node_->is_list(); }
bool Value::is_boolean() const { return *this && node_->holds<bool>(); }

bool Value::is_false() const {
  if (is_variable()) return parse_boolean(trim(expansion().text)) == false;
  return scalar_of<bool>(node_) == false;
}

std::optional<std::string> Value::nonempty_string() const {
  std::optional<std::string> text = string();
  if (!text || !text->empty()) return text;
  error(quote(key()) + " cannot be empty");
  return std::nullopt;
}

std::optional<bool> Value::boolean() const {
  std::optional<bool> flag = scalar_of<bool>(node_);
  if (is_variable()) {
    const std::optional<std::string> text = unrecorded().not_secret().string();
    if (!text) return std::nullopt;
    flag = parse_boolean(trim(*text));
  }
  if (flag) {
    note(*flag ? "true" : "false");
  } else {
    wrong_type("true or false");
  }
  return flag;
}

std::optional<int64_t> Value::integer(int64_t min, int64_t max) const {
  std::optional<int64_t> number = scalar_of<int64_t>(node_);
  if (is_variable()) {
    const std::optional<std::string> text = unrecorded().not_secret().string();
    if (!text) return std::nullopt;
    number = parse_number<int64_t>(trim(*text));
  }
  if (!number) {
    wrong_type("a whole number");
    return std::nullopt;
  }
  if (*number < min || *number > max) {
    error(quote(key()) + " must be from " + std::to_string(min) + " to " + std::to_string(max));
    return std::nullopt;
  }
  note(static_cast<uint64_t>(*number));
  return number;
}

std::optional<double> Value::fraction() const { return number(1, "one in ten is 0.1"); }

std::optional<double> Value::percentage() const { return number(100, "one in a thousand is 0.1"); }

std::optional<double> Value::number(int max, std::string_view advice) const {
  const std::string range = "from 0 to " + std::to_string(max);
  std::optional<double> number = scalar_of<double>(node_);
  if (const auto whole = scalar_of<int64_t>(node_)) number = static_cast<double>(*whole);
  if (is_variable()) {
    const std::optional<std::string> text = unrecorded().not_secret().string();
    if (!text) return std::nullopt;
    number = parse_number<double>(trim(*text));
  }
  if (!number) {
    wrong_type("a number " + range);
  } else if (*number >= 0 && *number <= max) {
    note(std::bit_cast<uint64_t>(*number));
    return number;
  } else {
    error(quote(key()) + " must be " + range + "; " + std::string(advice));
  }
  return std::nullopt;
}

std::optional<Duration> Value::duration() const {
  if (!is_string()) {
    wrong_type(R"(a duration with its unit, in quotes, such as "5s" or "250ms")");
    return std::nullopt;
  }
  // Its meaning is noted, and not its spelling.
  const std::optional<Duration> length = unrecorded().not_secret().parse(parse_duration);
  if (length) note(static_cast<uint64_t>(length->count()));
  return length;
}

std::optional<Duration> Value::timeout() const {
  if (is_false()) {
    note("false");
    return kForever;
  }
  const std::optional<Duration> length = duration();
  if (length != Duration::zero()) return length;
  error(quote(key()) + " must be longer than zero; false turns it off");
  return std::nullopt;
}

std::optional<uint64_t> Value::size(uint64_t min, uint64_t max) const {
  std::optional<uint64_t> bytes;
  if (is_string()) {
    bytes = unrecorded().not_secret().parse(parse_size);
  } else if (const auto number = scalar_of<int64_t>(node_); !number) {
    wrong_type(R"(a size such as 4096, "64KiB" or "10MB")");
  } else if (*number < 0) {
    error(quote(key()) + " cannot be negative");
  } else {
    bytes = *number;
  }
  if (!bytes) return std::nullopt;
  if (*bytes < min || *bytes > max) {
    error(quote(key()) + (*bytes < min ? " must be at least " : " may be at most ") +
          std::to_string(*bytes < min ? min : max) + " bytes");
    return std::nullopt;
  }
  note(*bytes);
  return bytes;
}

std::optional<uint64_t> Value::size_limit() const {
  if (!is_false()) return size();
  note("false");
  return kUnlimited;
}

std::optional<size_t> Value::choice(std::string_view what,
                                    std::span<const std::string_view> names) const {
  const std::optional<std::string> text = string();
  if (!text) return std::nullopt;
  const auto found = std::ranges::find(names, *text);
  if (found != names.end()) return found - names.begin();
  error("unknown " + std::string(what) + " " + quote(*text) + suggestion(*text, names));
  return std::nullopt;
}

std::vector<Value> Value::list() const {
  std::vector<Value> members;
  if (!*this) return members;
  if (is_list()) {
    members.reserve(node_->members().size());
    for (const Node& member : node_->members())
      members.push_back(child(&member, entry_, members.size()));
  } else {
    members.push_back(child(node_, entry_, 0));
  }
  note(members.size());
  return members;
}

std::vector<Value> Value::nonempty_list() const {
  std::vector<Value> members = list();
  if (*this && members.empty()) error(quote(key()) + " cannot be an empty list");
  return members;
}

Table Value::table() const {
  if (is_table()) {
    note("table");
    return Table(*this);
  }
  if (*this && is_list_of_tables(*node_)) {
    error(quote(key()) + " must be one table, not a list of them; write it with single brackets");
  } else {
    wrong_type("a table of keys");
  }
  return Table(absent());
}

void Value::error(std::string message) const { report(Severity::kError, std::move(message)); }

void Value::warning(std::string message) const { report(Severity::kWarning, std::move(message)); }

void Value::error(const Error& error) const {
  // An offset in text that variables have filled says nothing of the text that was written.
  if (error.offset > 0 && expansion().substitutes.empty()) {
    report_at(error.offset, error.message);
  } else {
    report(Severity::kError, error.message);
  }
}

void Value::report_at(size_t offset, const std::string& message) const {
  if (!*this) return;
  if (context_->is_full()) return context_->count_fault();
  // The offset means something in the file only if no escape stands before it.
  const std::string_view before = written().substr(0, offset);
  Position at = position();
  size_t width = origin_->extent().width;
  const std::string_view line = source().text_from(at);
  if (!before.empty() && !line.empty() && line.substr(1).starts_with(before)) {
    at.column += static_cast<uint32_t>(1 + count_characters(before));
    width = 1;
  }
  context_->report(source(), Severity::kError, at, width, message);
}

void Value::key_error(std::string message) const {
  if (entry_ == nullptr) return error(std::move(message));
  // A key that has no place of its own stands where its value does.
  const bool has_place = entry_->source() != nullptr && entry_->key_extent().line > 0;
  const Source& file = has_place ? *entry_->source() : source();
  const Extent& extent = has_place ? entry_->key_extent() : origin_->extent();
  context_->report(file, Severity::kError, file.position(extent.line, extent.column), extent.width,
                   message);
}

Value Value::recorded_in(Transcript& transcript) const {
  Value recorded = *this;
  recorded.transcript_ = &transcript;
  recorded.place_ = 0;
  return recorded;
}

Value Value::unrecorded() const {
  Value value = *this;
  value.transcript_ = nullptr;
  return value;
}

Value Value::child(const Node* node, const Node* entry, uint64_t step) const {
  Value value = *this;
  value.node_ = node;
  value.entry_ = entry;
  if (node != nullptr) {
    if (node->source() != nullptr) value.origin_ = node;
    value.is_literal_ = is_literal_ || node->is_literal();
  }
  value.place_ = mix_bits(place_ + 1) ^ step;
  if (transcript_ != nullptr && !context_->needs_secrets())
    transcript_->unknowns.merge(value.unknowns());
  if (Meaning* whole = value.meaning()) whole->add_member(place_, step, value.place_);
  return value;
}

void Value::report(Severity severity, std::string message) const {
  if (!*this) return;
  if (!is_string() || !is_unknown()) {
    context_->report(source(), severity, position(), origin_->extent().width,
                     without_values(std::move(message)));
  } else if (severity == Severity::kError) {
    context_->count_fault();
  }
}

void Value::wrong_type(std::string_view expected) const {
  if (!*this) return;
  const std::string found =
      is_variable() ? "the value of " + std::string(written()) : std::string(kind_of(*node_));
  not_secret().error(quote(key()) + " takes " + std::string(expected) + ", not " + found);
}

}  // namespace waypost::config
