#include "waypost/actions/files/files.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include "waypost/actions/url_template.h"
#include "waypost/base/text.h"
#include "waypost/config/keys.h"
#include "waypost/config/secrets/redactor.h"
#include "waypost/config/wording.h"
#include "waypost/http/syntax.h"

namespace waypost::actions {
namespace {

Result<std::string> parse_name_in_root(std::string_view text) {
  if (text.starts_with('/')) {
    return Error{R"(this is a path inside "root"; write it without the leading "/")"};
  }
  if (text.starts_with("./")) text.remove_prefix(2);
  if (text.empty() || text.ends_with('/')) {
    return Error{R"(expected a file, such as "index.html", or false for none)"};
  }
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view step = take_until(rest, '/');
    if (step.empty() || step.starts_with('.') || step.find('\0') != std::string_view::npos) {
      return Error{
          R"(a path inside "root" cannot hold "..", "//" or a name that starts with a dot)"};
    }
  }
  return std::string(text);
}

Result<std::string> parse_extension(std::string_view text) {
  static constexpr ByteSet kBytes([](char c) { return is_alnum(c) || is_one_of(c, "._-+~"); });
  if (text.starts_with('.')) text.remove_prefix(1);
  if (!text.empty() && kBytes.contains_all(text)) return '.' + lowercase(text);
  return Error{R"(expected one extension, such as "css"; list several as ["css", "js"])"};
}

Result<std::string> parse_dot_file(std::string_view text) {
  if (text.size() > 1 && text.starts_with('.') && text != ".." &&
      text.find('/') == std::string_view::npos)
    return std::string(text);
  return Error{R"(expected the name of a file or folder with its dot, such as ".well-known")"};
}

void read_types(const config::Value& section,
                std::map<std::string, std::string, std::less<>>& types) {
  for (const config::Value& entry : section.table().entries()) {
    const Result<std::string> extension = parse_extension(entry.key());
    const std::string type = entry.string().value_or("a/b");
    if (!extension) {
      entry.key_error(extension.error().message);
    } else if (!http::is_exact_field_value(type) || type.find('/') == std::string::npos) {
      entry.error(R"(expected a media type, such as "application/gpx+xml")");
    } else if (!types.emplace(*extension, type).second) {
      entry.key_error("the extension " + config::quote(entry.key()) + " is given twice");
    }
  }
}

std::optional<routing::Template> read_try(const config::Value& value) {
  std::optional<routing::Template> path = read_url_template(value);
  if (!path) return std::nullopt;
  const std::string text = value.template_text().value_or("");
  if (!starts_as_path(text) || text.find("${uri}") != std::string::npos ||
      path->constant_text().find_first_of("?#") != std::string::npos)
    value.error(
        R"(each of "try" is a path under "root", such as "${path}" or "/${param.id}.html")");
  return path;
}

void read_otherwise(const config::Value& name, std::shared_ptr<const Proxy>& proxy,
                    const config::ActionSource& source) {
  proxy = read_proxy_to(name, source);
}

uint64_t otherwise_digest(const std::shared_ptr<const Proxy>& proxy) {
  return proxy ? upstream_name_digest(proxy->main_upstream) : 0;
}

std::string read_root(const config::Value& value) {
  const std::optional<std::string> root = value.path();
  if (!root) return "";
  std::error_code failure;
  if (!std::filesystem::is_directory(*root, failure)) {
    value.error("cannot serve files from " + config::quote(*root) + ": " +
                (failure ? failure.message() : "it is not a directory"));
  }
  return *root;
}

// No error, since the file may be deployed after the table.
void warn_of_missing_fallback(const config::Value& value, const Files& files) {
  std::error_code ignored;
  if (files.fallback.empty() || !std::filesystem::is_directory(files.root, ignored)) return;
  if (std::filesystem::is_regular_file(std::filesystem::path(files.root) / files.fallback, ignored))
    return;
  value.warning("there is no file " + config::quote(files.fallback) +
                R"( in "root", so what would fall back to it gets 404)");
}

void check_files(config::Table& table, Files& files, const config::ActionSource& source) {
  warn_of_missing_fallback(table["fallback"], files);
  if (files.otherwise && !files.fallback.empty()) {
    table["otherwise"].key_error(
        R"("otherwise" and "fallback" would both take what is not a file; keep one of them)");
  }
  config::Table& route = source.route.own;
  if (const config::Value tries = table["try"]; tries && !source.route["path_regex"]) {
    for (const config::Value& path : tries.list()) refuse_leading_parameter(path);
  }
  if (!route["prefix"] && !table["try"]) {
    route["path"].key_error(
        R"(a route with "files" needs "prefix" in place of "path", or "try" to name its file)");
  }
}

const config::Keys<Files, const config::ActionSource>& files_keys() {
  namespace takes = config::takes;
  constexpr auto kSome = takes::Members::kAtLeastOne;
  static const auto name_in_root = takes::parsed(parse_name_in_root);
  static const config::Keys<Files, const config::ActionSource> keys(
      {
          {"root",
           &Files::root,
           takes::path().read_by(read_root),
           "The folder whose files are served. It must exist when the table is loaded.",
           {.is_required = true}},
          {"try",
           &Files::tries,
           takes::list(takes::text_template().read_by(read_try), kSome),
           "The paths under `root` that are looked for, in this order. With `\"${path}\"`, the "
           "prefix is part of a file's name.",
           {.default_in_words = R"(`"${rest}"`)"}},
          {"index",
           &Files::index,
           takes::or_false(takes::list(name_in_root, kSome)),
           "The file that is sent for a request that names a folder. Of a list, it is the first "
           "that exists.",
           {.default_in_words = R"(`"index.html"`)"}},
          {"fallback", &Files::fallback, takes::or_false(name_in_root),
           "A file under `root` that is sent where no other is found, as a single-page app needs. "
           "If it is HTML, only requests that want a page get it."},
          {"otherwise", &Files::otherwise,
           takes::string().read_by(read_otherwise).compared_by(otherwise_digest),
           "The name of the upstream that gets every request which is not for a file. The route's "
           "other keys for an upstream apply."},
          {"extensions",
           &Files::extensions,
           takes::set(takes::parsed(parse_extension), kSome),
           "Only a name that ends in one of these counts as a file.",
           {.default_in_words = "any"}},
          {"types", &Files::types, takes::map(takes::string()).read_by(read_types),
           "Media types by extension, which go before the built-in ones."},
          {"precompressed", &Files::precompressed, takes::boolean(),
           "Whether `x.zst`, `x.br` or `x.gz` is sent in place of `x`, to a client that takes it."},
          {"dot_files", &Files::dot_files, takes::set(takes::parsed(parse_dot_file)),
           "The names that are served although they start with a dot, such as `\".well-known\"`."},
      },
      check_files);
  return keys;
}

constexpr config::ActionKey kFilesKey = {
    "files", "An action that [serves the files in a folder](files.md).", R"({ root = "public" })"};

}  // namespace

std::vector<const config::UpstreamSettings*> Files::upstreams() const {
  return otherwise ? otherwise->upstreams() : Action::upstreams();
}

std::string Files::summary() const {
  return "files " + root + (otherwise ? ", otherwise " + otherwise->summary() : "");
}

void Files::write_json(JsonWriter& json, const config::Redactor& redactor) const {
  json.member("action", "files").member("root", redactor.redact(root));
  if (otherwise) otherwise->write_destinations(json, redactor);
}

void Files::add_digests(config::KeyDigests& digests) const {
  digests.add(kFilesKey.name, files_keys().digests(*this).digest());
  if (otherwise) otherwise->add_digests(digests);
}

config::ActionType files_type() { return config::table_action<Files>(kFilesKey, files_keys()); }

}  // namespace waypost::actions
