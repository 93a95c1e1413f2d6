#include "waypost/nginx/walk/variables.h"

#include <algorithm>
#include <utility>

#include "waypost/base/text.h"

namespace waypost::nginx {
namespace {

constexpr ByteSet kVariableBytes([](char c) { return is_alnum(c) || c == '_'; });
constexpr size_t kMostOpenMaps = 16;
// A variable that is set to itself twice doubles each time.
constexpr size_t kLongestValue = size_t{1} << 20U;
constexpr size_t kMostPieces = 256;

// What follows a dollar.
std::string_view take_variable_name(std::string_view& text) {
  if (text.starts_with('{')) return take_until(text, '}').substr(1);
  const bool is_numbered = !text.empty() && is_digit(text.front());
  const std::string_view name = text.substr(0, is_numbered ? 1 : kVariableBytes.span(text));
  text.remove_prefix(name.size());
  return name;
}

Text question_mark_of(const Query& query) {
  if (!query.own.empty()) return Text("?");
  return query.keeps_original ? Text::variable(Text::kQueryMark) : Text();
}

Text text_of(const Query& query) {
  if (!query.keeps_original) return query.own;
  return Text(query.own).append(query.own.empty() ? "" : "&").append(Text::variable("query"));
}

Unsupported unknown_value(std::string_view name) {
  return Unsupported("nothing in a table stands for $" + std::string(name));
}

}  // namespace

const MapRows& rows_of(const Directive& map, Translation& translation) {
  if (const auto known = translation.map_rows.find(&map); known != translation.map_rows.end())
    return known->second;
  MapRows all;
  std::vector<MapRow> regexes;
  const bool has_hosts = std::ranges::count(map.block, "hostnames", &Directive::name) > 0;
  for (const Directive& row : map.block) {
    translation.count_step(map);
    std::string_view key = row.name;
    if (row.arguments.empty() && (key == "hostnames" || key == "volatile")) continue;
    if (row.arguments.size() != 1)
      throw Unsupported("the map's line at " + row.place.to_string() + " cannot be read");
    if (key == "default") {
      all.fallback = row.argument(0);
    } else if (key.starts_with('~')) {
      const bool is_caseless = key.starts_with("~*");
      regexes.push_back(
          {&translation.regex(key.substr(is_caseless ? 2 : 1), is_caseless), row.argument(0)});
      if (!regexes.back().key->inexactness().empty())
        throw Unsupported(regexes.back().key->inexactness());
    } else if (has_hosts && (key.starts_with('.') || key.find('*') != std::string_view::npos)) {
      throw Unsupported("its map has a host name with a wildcard");
    } else {
      if (key.starts_with('\\')) key.remove_prefix(1);
      all.rows.push_back({&translation.equal_to(key, true), row.argument(0)});
    }
  }
  all.rows.insert(all.rows.end(), regexes.begin(), regexes.end());
  return translation.map_rows[&map] = std::move(all);
}

std::string_view lone_variable(std::string_view argument) {
  if (!argument.starts_with('$')) return {};
  argument.remove_prefix(1);
  const std::string_view name = take_variable_name(argument);
  return argument.empty() ? name : std::string_view();
}

Variables Variables::of(Request& request) const {
  Variables copy = *this;
  copy.request_ = &request;
  return copy;
}

Text Variables::evaluate(std::string_view argument) {
  Text text;
  for (;;) {
    const bool has_variable = argument.find('$') != std::string_view::npos;
    text.append(take_until(argument, '$'));
    if (!has_variable) return text;
    text.append(value_of(lowercase(take_variable_name(argument))));
    if (text.pieces().size() > kMostPieces ||
        text.start().size() + text.end().size() > kLongestValue)
      throw Unsupported("its value is too long");
  }
}

void Variables::set(const Directive& directive) {
  const std::string name = lowercase(lone_variable(directive.argument(0)));
  if (name == "args") {
    target.query = {evaluate(directive.argument(1)), false};
    return;
  }
  if (name == "limit_rate")
    return translation_->report.warn(directive, "is not carried over: Waypost slows no answer");
  try {
    set(name, evaluate(directive.argument(1)));
  } catch (const Unsupported& reason) {
    settings_[name] = {.lack = reason.what()};
  }
}

void Variables::set(std::string_view name, Text value) {
  settings_[lowercase(name)] = {std::move(value)};
}

void Variables::spoil(const Directive& directive) {
  const std::string name = lowercase(lone_variable(directive.argument(0)));
  settings_[name] = {.lack = '$' + name + " depends on a test that is not carried over"};
}

bool Variables::matches(const Text& text, const Expression& expression) {
  if (!request_->matches(text, expression, &captures_)) return false;
  const std::vector<std::string>& names = expression.group_names();
  for (size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty())
      settings_[lowercase(names[i])] = {captures_[i], unknown_value(names[i]).what()};
  }
  return true;
}

Text Variables::value_of(const std::string& name) {
  if (name.size() == 1 && is_digit(name.front())) {
    const auto place = static_cast<size_t>(name.front() - '1');
    if (name != "0" && place >= captures_.size()) return {};
    if (name == "0" || !captures_[place]) throw unknown_value(name + " here");
    return captures_[place].value_or(Text());
  }
  if (const auto known = settings_.find(name); known != settings_.end()) {
    const auto& [value, lack] = known->second;
    if (!value) throw Unsupported(lack);
    return *value;
  }
  if (const Directive* map = translation_->map_named(name)) {
    Text value = look_up(*map);
    set(name, value);
    return value;
  }
  if (std::optional<Text> value = built_in(name)) return std::move(*value);
  // One that only a `set` elsewhere gives a value.
  if (translation_->set_variables.contains(name)) return {};
  throw unknown_value(name);
}

std::optional<Text> Variables::built_in(std::string_view name) {
  static const std::map<std::string_view, std::string_view> renamed = {
      {"host", "host"},
      {"scheme", "scheme"},
      {"request_id", "request_id"},
      {"request_method", "method"},
      {"request_uri", "uri"},
      {"remote_addr", "client_ip"},
      {"binary_remote_addr", "client_ip"},
      {"remote_user", "consumer"},
      {"content_type", "header.content-type"},
      {"content_length", "header.content-length"},
      {"ssl_client_s_dn", "client_cert.subject"}};
  if (const auto same = renamed.find(name); same != renamed.end())
    return Text::variable(same->second);

  if (name == "uri" || name == "document_uri") return target.path;
  if (name == "is_args") return question_mark_of(target.query);
  if (name == "args" || name == "query_string") return text_of(target.query);
  if (name == "https") return Text(request_->arrival().has_tls() ? "on" : "");
  if (name == "server_port") return Text(std::to_string(request_->arrival().port()));
  if (name == "server_name") {
    const auto names = server_->all_own("server_name");
    const std::string_view first = names.empty() ? "" : names.front()->argument(0);
    return Text(lowercase(first.substr(first.starts_with('.') ? 1 : 0)));
  }

  const std::string_view family = take_until(name, '_');
  std::string field(name);
  if (field.empty() || !kVariableBytes.contains_all(field)) return std::nullopt;
  if (family == "cookie") return Text::variable("cookie." + field);
  if (family == "arg" && target.query == Query()) return Text::variable("query." + field);
  std::ranges::replace(field, '_', '-');
  return family == "http" ? std::optional(Text::variable("header." + field)) : std::nullopt;
}

Text Variables::look_up(const Directive& map) {
  if (open_maps_ == kMostOpenMaps) throw Unsupported("its maps lead to each other without end");
  Variables inner = *this;
  ++inner.open_maps_;
  const Text source = inner.evaluate(map.argument(0));
  const MapRows& all = rows_of(map, *translation_);
  const size_t found = request_->scan(all.rows.size(), [&](size_t place) {
    translation_->count_step(map);
    const Expression& key = *all.rows[place].key;
    const bool holds =
        key.spelling().empty() ? request_->is_empty(source) : inner.matches(source, key);
    return holds ? Effect::kEndsTheList : Effect::kNone;
  });
  return inner.evaluate(found < all.rows.size() ? all.rows[found].value : all.fallback);
}

}  // namespace waypost::nginx
