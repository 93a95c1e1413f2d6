#include "waypost/nginx/handling/headers.h"

#include <algorithm>
#include <functional>
#include <map>

#include "waypost/base/text.h"
#include "waypost/config/wording.h"
#include "waypost/http/syntax.h"
#include "waypost/nginx/syntax/units.h"

namespace waypost::nginx {
namespace {

// Those of `add_header` without `always`.
constexpr const char* kGoodStatuses = "[200, 201, 204, 206, 301, 302, 303, 304, 307, 308]";

// Fields by name, each with the strings of its values.
class FieldLists {
 public:
  void add(std::string_view name, std::string value) {
    auto known = std::ranges::find_if(
        lists_, [name](const auto& one) { return equals_ignoring_case(one.first, name); });
    (known != lists_.end() ? *known : lists_.emplace_back(name, Names()))
        .second.push_back(std::move(value));
  }
  toml::Fields fields() const {
    toml::Fields all;
    for (const auto& [name, values] : lists_) all.set(name, toml::one_or_list(values));
    return all;
  }

 private:
  std::vector<std::pair<std::string, Names>> lists_;
};

void check_writable(std::string_view name) {
  if (!http::is_token(name))
    throw Unsupported(config::quote(name) + " is not the name of a header");
  if (http::belongs_to_codec(http::field_id(name)))
    throw Unsupported("Waypost writes " + config::quote(name) + " itself");
}

// A long value is often spread over several lines.
Text field_value(std::string_view written, Walk& walk) {
  std::string line;
  for (const char c : trim(written)) {
    const bool is_space = is_one_of(c, " \t\r\n");
    if (!is_space || !line.ends_with(' ') || !is_one_of('\n', written))
      line.push_back(is_space ? ' ' : c);
  }
  Text value = walk.variables.evaluate(trim(line));
  const auto is_sendable = [](const Text::Piece& piece) {
    return http::is_field_value(piece.literal);
  };
  if (!std::ranges::all_of(value.pieces(), is_sendable))
    throw Unsupported("its value has a control character");
  return value;
}

bool may_be_empty(const Text& value) {
  return std::ranges::all_of(value.pieces(), [](const Text::Piece& piece) {
    return piece.variable.find('.') != std::string::npos || piece.variable == "consumer" ||
           piece.variable == "query";
  });
}

// Whether the gateway sends just that without being told.
bool is_sent_anyway(const Directive& header, const Translation& translation) {
  static const std::map<std::string, std::string_view> usual = {
      {"x-forwarded-for", "proxy_add_x_forwarded_for"},
      {"x-forwarded-proto", "scheme"},
      {"x-forwarded-host", "http_host"},
      {"x-request-id", "request_id"}};
  std::string name = lowercase(header.argument(0));
  if (http::belongs_to_codec(http::field_id(name))) return true;
  const auto known = usual.find(name);
  std::string_view variable = lone_variable(header.argument(1));
  if (known != usual.end() && known->second == variable) return true;
  // The usual map keeps what a proxy in front has said, as `trusted_proxies` does.
  const Directive* map = translation.map_named(variable);
  if (map != nullptr && known != usual.end()) variable = lone_variable(map->argument(0));
  std::ranges::replace(name, '-', '_');
  return variable == "http_" + name;
}

class ResponseHeaders {
 public:
  ResponseHeaders(Walk& walk, Source source, Handling& handling)
      : walk_(walk), report_(walk.translation.report), source_(source), handling_(handling) {}

  void add_all() {
    const Scope& scope = walk_.scope();
    for (const Directive* header : scope.find_all("add_header"))
      report_.attempt(*header, [&] { add_header(*header); });
    add_lists(always_, true);
    add_lists(good_, false);
    // Response hooks run from the last to the first, so what follows is done before the above.
    if (const Directive* expires = scope.find("expires"))
      report_.attempt(*expires, [&] { add_expiry(*expires); });
    if (handling_.is_proxy && source_ != Source::kFile) add_upstream_edits();
  }

 private:
  struct Additions {
    FieldLists lists;
    bool may_be_empty = false;
  };
  using Reader = std::function<Text(std::string_view)>;

  void add_plugin(std::string_view name, toml::Fields edits, bool is_always,
                  const toml::Fields& tests = {}) {
    toml::Fields when;
    if (!is_always) when.set("status", kGoodStatuses);
    if (!tests.empty()) when.set("headers", toml::table(tests));
    if (source_ != Source::kEither)
      when.set("proxied", source_ == Source::kUpstream ? "true" : "false");
    if (!when.empty()) edits.set("when", toml::table(when));
    handling_.response_plugins.push_back(walk_.translation.plugins.add(
        name, {{"type", toml::string("headers")}, {"response", toml::table(edits)}}));
  }

  void add_lists(const Additions& additions, bool is_always) {
    if (additions.lists.fields().empty()) return;
    toml::Fields edits{{"add", toml::table(additions.lists.fields())}};
    if (additions.may_be_empty) edits.set("omit_empty", "true");
    add_plugin("response-headers", edits, is_always);
  }

  void add_header(const Directive& header) {
    const std::string_view name = header.argument(0);
    const bool is_always = header.argument(2) == "always";
    if (!is_always && !header.argument(2).empty())
      throw Fault(header.place, R"(only "always" may follow the value)");
    const bool is_type = equals_ignoring_case(name, "Content-Type");
    // A reply has it as its own, and sets its own length.
    if (walk_.reply() && (is_type || equals_ignoring_case(name, "Content-Length"))) return;
    check_writable(name);
    const Reader read = [this](std::string_view value) { return field_value(value, walk_); };
    if (add_by_response(name, header.argument(1), is_always, read)) return;
    const Text value = read(header.argument(1));
    if (value.empty()) return;
    if (is_type) return add_set(name, value, is_always);
    Additions& additions = is_always ? always_ : good_;
    additions.lists.add(name, walk_.request.spelling(value));
    additions.may_be_empty = additions.may_be_empty || may_be_empty(value);
  }

  void add_set(std::string_view name, const Text& value, bool is_always,
               const toml::Fields& tests = {}) {
    const toml::Fields field{{std::string(name), walk_.request.spelling(value)}};
    add_plugin(lowercase(name), {{"set", toml::table(field)}}, is_always, tests);
  }

  // For a value that a map takes from a header of the response. False for any other.
  bool add_by_response(std::string_view name, std::string_view value, bool is_always,
                       const Reader& read) {
    const Directive* map = walk_.translation.map_named(lone_variable(value));
    const std::string_view source = map != nullptr ? lone_variable(map->argument(0)) : "";
    if (!source.starts_with("upstream_http_") && !source.starts_with("sent_http_")) return false;
    std::string tested(source.substr(source.find("http_") + 5));
    std::ranges::replace(tested, '_', '-');
    check_writable(tested);

    const auto& [rows, fallback] = rows_of(*map, walk_.translation);
    const auto gives_nothing = [&read](const MapRow& row) { return read(row.value).empty(); };
    if (!read(fallback).empty() && std::ranges::any_of(rows, gives_nothing))
      throw Unsupported("its map takes the default away for some responses");
    for (const MapRow& row : rows) {
      const std::string& key = row.key->spelling();
      const std::string test = key.empty() ? "false" : toml::table({{"regex", toml::string(key)}});
      if (!gives_nothing(row)) add_set(name, read(row.value), is_always, {{tested, test}});
    }
    if (!read(fallback).empty()) add_set(name, read(fallback), is_always);
    return true;
  }

  void add_expiry(const Directive& expires) {
    if (expires.arguments.size() > 1)
      throw Unsupported("an answer's lifetime cannot count from its file's time");
    const Reader read = [this](std::string_view written) {
      const Text value = walk_.variables.evaluate(written);
      if (!value.is_constant()) throw Unsupported("its time comes from the request");
      std::string_view time = value.start();
      if (time.empty() || time == "off") return Text();
      if (time == "epoch" || time.starts_with('-')) return Text("no-cache");
      if (time.starts_with('+')) time.remove_prefix(1);
      return Text("max-age=" +
                  std::to_string(milliseconds_in(time == "max" ? "10y" : time) / 1000));
    };
    if (add_by_response("Cache-Control", expires.argument(0), false, read)) return;
    if (const Text value = read(expires.argument(0)); !value.empty())
      add_set("Cache-Control", value, false);
  }

  void add_upstream_edits() {
    Names hidden;
    for (const Directive* header : walk_.scope().find_all("proxy_hide_header")) {
      report_.attempt(*header, [&] {
        check_writable(header->argument(0));
        hidden.push_back(toml::string(header->argument(0)));
      });
    }
    if (!hidden.empty()) add_plugin("hidden-headers", {{"remove", toml::list(hidden)}}, true);

    toml::Fields cookies;
    for (const char* name : {"proxy_cookie_path", "proxy_cookie_flags"}) {
      for (const Directive* rule : walk_.scope().find_all(name)) {
        if (rule->argument(0) != "off")
          report_.attempt(*rule, [&] { cookies.set_all(cookie_attributes(*rule)); });
      }
    }
    if (cookies.empty()) return;
    handling_.response_plugins.push_back(walk_.translation.plugins.add(
        "cookies", {{"type", toml::string("headers")}, {"cookies", toml::table(cookies)}}));
  }

  // Before `proxy_cookie_flags`, attributes were added by way of the path: `/ "/; Secure"`.
  static toml::Fields cookie_attributes(const Directive& rule) {
    Names words(rule.arguments.begin() + 1, rule.arguments.end());
    if (rule.name == "proxy_cookie_path") {
      std::string_view rest = rule.argument(1);
      if (take_until(rest, ';') != rule.argument(0))
        throw Unsupported("a cookie's path follows only `replace_prefix`");
      for (words.clear(); !rest.empty();) words.emplace_back(trim(take_until(rest, ';')));
    } else if (rule.argument(0) != "~") {
      throw Unsupported("attributes are added to all cookies or to none");
    }
    toml::Fields attributes;
    for (const std::string& written : words) {
      const std::string word = lowercase(written);
      if (word == "secure" || word == "httponly") {
        attributes.set(word == "secure" ? "secure" : "http_only", "true");
      } else if (word == "samesite=strict" || word == "samesite=lax" || word == "samesite=none") {
        attributes.set("same_site", toml::string(word.substr(word.find('=') + 1)));
        if (word.ends_with("none")) attributes.set("secure", "true");
      } else if (!word.empty()) {
        throw Unsupported("Waypost cannot give a cookie " + config::quote(written));
      }
    }
    return attributes;
  }

  Walk& walk_;
  Report& report_;
  Source source_;
  Handling& handling_;
  Additions always_;
  Additions good_;
};

// nginx keeps the client's headers as they came, and a table's plugins change them in place.
void warn_of_replaced_sources(const Walk& walk) {
  for (const Directive* replaced : walk.scope().find_all("proxy_set_header")) {
    std::string variable = "$http_" + lowercase(replaced->argument(0));
    std::ranges::replace(variable, '-', '_');
    if (replaced->argument(1) == variable || is_sent_anyway(*replaced, walk.translation)) continue;
    for (const Directive* header : walk.scope().find_all("add_header")) {
      if (header->argument(1).find(variable) != std::string_view::npos)
        walk.translation.report.warn(*header,
                                     "reads " + variable + R"( as "proxy_set_header" leaves it)");
    }
  }
}

}  // namespace

RequestFields request_fields(Walk& walk) {
  const bool is_grpc = walk.scope().handler()->name == "grpc_pass";
  RequestFields fields;
  FieldLists set;
  for (const Directive* header :
       walk.scope().find_all(is_grpc ? "grpc_set_header" : "proxy_set_header")) {
    if (is_sent_anyway(*header, walk.translation)) continue;
    const std::string_view name = header->argument(0);
    bool is_set = false;
    walk.translation.report.attempt(*header, [&] {
      check_writable(name);
      // Slices are for the cache.
      if (header->argument(1) == "$slice_range") is_set = true;
      const Text value = field_value(header->argument(1), walk);
      if (value.empty()) return;
      set.add(name, walk.request.spelling(value));
      fields.may_be_empty = fields.may_be_empty || may_be_empty(value);
      is_set = true;
    });
    // An upstream that trusts the field must not get the client's own.
    if (!is_set && http::is_token(name)) fields.removed.push_back(toml::string(name));
  }
  fields.set = set.fields();
  return fields;
}

void add_request_headers(Walk& walk, Handling& handling) {
  warn_of_replaced_sources(walk);
  const RequestFields fields = request_fields(walk);
  toml::Fields edits;
  if (!fields.set.empty()) edits.set("set", toml::table(fields.set));
  if (!fields.removed.empty()) edits.set("remove", toml::list(fields.removed));
  if (fields.may_be_empty) edits.set("omit_empty", "true");
  if (edits.empty()) return;
  handling.request_plugins.push_back(walk.translation.plugins.add(
      "request-headers", {{"type", toml::string("headers")}, {"request", toml::table(edits)}}));
}

void add_response_headers(Walk& walk, Source source, Handling& handling) {
  ResponseHeaders(walk, source, handling).add_all();
}

void add_compression(const Walk& walk, Handling& handling) {
  const Scope& scope = walk.scope();
  if (!scope.is_on("gzip")) return;
  Names types = {"text/html"};
  for (const Directive* list : scope.find_all("gzip_types")) {
    for (const std::string& type : list->arguments) {
      std::string_view subtype = type;
      const bool is_plain = http::is_token(take_until(subtype, '/')) && http::is_token(subtype) &&
                            !is_one_of('*', type);
      if ((is_plain || type == "*") && std::ranges::count(types, type) == 0) types.push_back(type);
    }
  }
  // Debian's nginx calls scripts by their older type.
  if (std::ranges::count(types, "application/javascript") >
      std::ranges::count(types, "text/javascript"))
    types.emplace_back("text/javascript");
  toml::Fields keys{{"type", toml::string("compress")}, {"encodings", R"(["gzip"])"}};
  if (std::ranges::count(types, "*") == 0) keys.set("types", toml::list(toml::strings(types)));
  keys.set("min_size", toml::string("20B"));
  if (const Directive* least = scope.find("gzip_min_length"))
    walk.translation.report.attempt(*least, [&] {
      keys.set("min_size",
               toml::string(size_spelling(std::max<uint64_t>(bytes_in(least->argument(0)), 1))));
    });
  handling.response_plugins.insert(handling.response_plugins.begin(),
                                   walk.translation.plugins.add("gzip", keys));
}

}  // namespace waypost::nginx
