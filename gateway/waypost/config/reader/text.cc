// The reader's getters for templates, header fields and files.

#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <utility>

#include "waypost/base/hash.h"
#include "waypost/base/text.h"
#include "waypost/config/reader.h"
#include "waypost/config/reader/load_context.h"
#include "waypost/config/source/document.h"
#include "waypost/config/source/variables.h"
#include "waypost/config/wording.h"
#include "waypost/http/headers.h"
#include "waypost/http/syntax.h"

namespace waypost::config {
namespace {

Result<std::string> check_header_name(std::string_view name) {
  if (http::is_token(name)) return std::string(name);
  return Error{not_a_header_name(name), http::kTokenBytes.span(name)};
}

Result<std::string> check_writable_header_name(std::string_view name) {
  if (http::field_id(name) == http::FieldId::kHost)
    return Error{R"(the gateway writes "Host" itself; to change it, set "host" on the upstream)"};
  if (http::belongs_to_codec(http::field_id(name))) {
    return Error{"the gateway writes " + quote(name) + " itself, so it cannot be set here"};
  }
  return check_header_name(name);
}

std::string with_header_names_in_lower_case(std::string text) {
  constexpr std::string_view kOpening = "${header.";
  for (size_t at = text.find(kOpening); at != std::string::npos; at = text.find(kOpening, at)) {
    for (; at < text.size() && text[at] != '}'; ++at) text[at] = to_lower(text[at]);
  }
  return text;
}

// A number, boolean, date or time. Nothing for a number that JSON lacks.
std::optional<std::string> scalar_as_json(const Node& node) {
  if (const auto* flag = node.get_if<bool>()) return *flag ? "true" : "false";
  if (const auto* whole = node.get_if<int64_t>()) return std::to_string(*whole);
  if (const auto* date = node.get_if<Node::Date>()) return quote(date->text);
  const double decimal = *node.get_if<double>();
  if (!std::isfinite(decimal)) return std::nullopt;
  std::array<char, 32> digits{};
  const std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), decimal).ptr);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

}  // namespace

std::optional<routing::Template> Value::text_template() const {
  const std::optional<std::string> text = template_text();
  if (!text) return std::nullopt;
  const auto look_up = [this](std::string_view variable) -> Result<std::string> {
    const Result<Substitute> found = look_up_variable(variable, source(), *context_);
    if (!found) return found.error();
    return found->value;
  };
  Result<routing::Template> parsed = is_literal_ ? routing::Template::literal(*text)
                                                 : routing::Template::parse(written(), look_up);
  if (!parsed) {
    report_at(parsed.error().offset, parsed.error().message);
    return std::nullopt;
  }
  // The text alone would not tell a variable from its escaped or literal spelling.
  if (parsed->constant_text().find("${") != std::string::npos) {
    note(written());
  } else if (meaning() != nullptr) {
    means(with_header_names_in_lower_case(*text));
  }
  if (transcript_ != nullptr) {
    for (const std::string_view name : parsed->parameter_names()) {
      transcript_->parameters.push_back({std::string(name), unrecorded()});
    }
    if (parsed->uses_rest()) transcript_->parameters.push_back({"", unrecorded()});
  }
  return std::move(*parsed);
}

std::optional<routing::Template> Value::header_template() const {
  std::optional<routing::Template> value = text_template();
  if (!value || http::is_field_value(value->constant_text())) return value;
  error("a header's value cannot hold a line break or other control character");
  return std::nullopt;
}

std::optional<routing::Template> Value::json_template() const {
  if (!*this) return std::nullopt;
  const size_t faults = context_->fault_count();
  routing::Template json;
  append_json(json);
  if (context_->fault_count() > faults) return std::nullopt;
  // Here the order of keys counts.
  note(json.constant_text());
  return json;
}

void Value::append_json(routing::Template& json) const {
  if (is_string()) {
    json.append_json_string(text_template().value_or(routing::Template()));
  } else if (is_table() || is_list()) {
    const std::vector<Value> members = is_table() ? table().entries() : list();
    json.append_literal(is_table() ? "{" : "[");
    for (const Value& member : members) {
      if (&member != members.data()) json.append_literal(",");
      if (is_table()) {
        json.append_json_string(routing::Template::literal(member.key()));
        json.append_literal(":");
      }
      member.append_json(json);
    }
    json.append_literal(is_table() ? "}" : "]");
  } else if (const std::optional<std::string> text = scalar_as_json(*node_)) {
    json.append_literal(*text);
  } else {
    error("JSON has no inf or nan");
  }
}

std::optional<std::string> Value::header_name() const { return parse(check_header_name); }

std::optional<std::string> Value::writable_header_name() const {
  return parse(check_writable_header_name);
}

std::vector<HeaderTemplate> Value::headers() const {
  std::vector<HeaderTemplate> fields;
  for (const Value& entry : table().entries()) {
    const Result<std::string> name = check_writable_header_name(entry.key());
    if (!name) entry.key_error(name.error().message);
    for (const Value& member : entry.nonempty_list()) {
      std::optional<routing::Template> value = member.header_template();
      if (name && value)
        fields.push_back({*name, std::move(*value), routing::escaping_for_field(*name)});
    }
  }
  return fields;
}

std::optional<std::string> Value::path() const {
  const std::optional<std::string> text = nonempty_string();
  if (!text) return std::nullopt;
  if (text->find('\0') != std::string::npos) {
    error("a path cannot hold a NUL character");
    return std::nullopt;
  }
  std::string resolved = source().resolve(*text).string();
  // Tidying it may have changed what a variable gave, as with "./a" or "a//b".
  if (resolved.find(*text) == std::string::npos) keep_written_form(resolved);
  return resolved;
}

std::optional<std::string> Value::secret_file_contents() const {
  const std::optional<std::string> file = unrecorded().path();
  if (!file || (!context_->needs_secrets() && !context_->read(*file))) return std::nullopt;
  return file_contents();
}

std::optional<std::string> Value::file_contents() const {
  const std::optional<std::string> file = unrecorded().path();
  if (!file) return std::nullopt;
  const Result<std::string>& contents = context_->read(*file);
  if (!contents) {
    error("cannot read " + quote(*file) + ": " + contents.error().message);
    return std::nullopt;
  }
  note(*contents);
  return *contents;
}

}  // namespace waypost::config
