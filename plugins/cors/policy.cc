#include "plugins/cors/policy.h"

#include <algorithm>
#include <chrono>

#include "waypost/base/text.h"
#include "waypost/config/wording.h"
#include "waypost/http/syntax.h"

namespace waypost::plugins {
namespace {

void add_member(std::string& list, std::string_view member) {
  if (member == "*") list = "*";
  if (list == "*" || http::list_contains(list, member)) return;
  list.append(list.empty() ? "" : ", ").append(member);
}

Result<std::string> parse_method(std::string_view text) {
  if (http::is_token(text)) return uppercase(text);
  return Error{config::quote(text) + R"( is not a method; list them as in ["GET", "PUT"])"};
}

std::string read_methods(const config::Value& value) {
  std::string list;
  for (const config::Value& member : value.nonempty_list())
    add_member(list, member.parse(parse_method).value_or("*"));
  if (http::list_contains(list, "GET")) add_member(list, "HEAD");
  return list;
}

std::string read_header_names(const config::Value& value) {
  std::string list;
  for (const config::Value& member : value.list()) {
    if (const auto name = member.header_name()) add_member(list, *name);
  }
  return list;
}

std::vector<OriginPattern> read_origins(const config::Value& value, bool credentials) {
  std::vector<OriginPattern> origins;
  for (const config::Value& member : value.as_set().nonempty_list()) {
    std::optional<OriginPattern> origin = member.parse(OriginPattern::parse);
    if (!origin) continue;
    member.means(origin->text());
    // Any site can make a page whose origin is "null".
    if (credentials && (origin->is_any() || origin->is_null())) {
      member.error(config::quote(origin->is_any() ? "*" : "null") +
                   " with credentials would let any site act as your users; list the origins, or "
                   "remove credentials");
    }
    origins.push_back(std::move(*origin));
  }
  return origins;
}

std::optional<std::string> read_max_age(const config::Value& value) {
  const std::optional<Duration> age = value.duration();
  if (!age) return std::nullopt;
  return std::to_string(std::chrono::floor<std::chrono::seconds>(*age).count());
}

// A list means the field that it is sent as.
auto takes_field(config::takes::Members count, std::string (*read)(const config::Value&)) {
  return config::takes::list(config::takes::string(), count)
      .read_by(read)
      .compared_by([](std::string_view field) { return config::digest_of(lowercase(field)); });
}

void finish_policy(config::Table& table, CorsPolicy& policy) {
  policy.origins = read_origins(table["origins"], policy.credentials);
  policy.any_origin = std::ranges::any_of(policy.origins, &OriginPattern::is_any);
  if (policy.credentials && policy.exposed_headers == "*") {
    table["expose_headers"].error(
        R"(with credentials, browsers expose nothing for "*"; list the header names)");
  }
}

}  // namespace

const config::Keys<CorsPolicy>& cors_keys() {
  namespace takes = config::takes;
  using enum takes::Members;
  static const config::Keys<CorsPolicy> keys(
      {
          {"origins",
           &CorsPolicy::origins,
           takes::list(takes::string(), kAtLeastOne).read_elsewhere().compared_as_written(),
           "The sites whose pages may read responses, such as `\"https://app.example.com\"`, "
           "`\"https://*.example.com\"` or `\"*\"`.",
           {.is_required = true}},
          {"allow_methods", &CorsPolicy::methods, takes_field(kAtLeastOne, read_methods),
           "The methods that a preflight may ask for. `GET` brings `HEAD` with it."},
          {"allow_headers", &CorsPolicy::headers, takes_field(kAnyNumber, read_header_names),
           "The request headers that a preflight may ask for. For JSON bodies, a list must have "
           "`Content-Type`."},
          {"expose_headers", &CorsPolicy::exposed_headers,
           takes_field(kAnyNumber, read_header_names),
           "The response headers that pages may read, beyond the few that browsers always show. "
           "`\"*\"` is all of them."},
          {"credentials", &CorsPolicy::credentials, takes::boolean(),
           "Whether pages may read the responses to requests that carry the user's cookies."},
          {"max_age",
           &CorsPolicy::max_age,
           takes::duration().read_by(read_max_age),
           "How long a browser may reuse the answer to a preflight.",
           {.default_in_words = "left to the browser"}},
      },
      finish_policy);
  return keys;
}

CorsPolicy read_cors_filter(config::Table& table) {
  CorsPolicy policy{.credentials = table["credentials"].boolean().value_or(false),
                    .methods = read_header_names(table["allow_methods"]),
                    .headers = read_header_names(table["allow_headers"]),
                    .exposed_headers = read_header_names(table["expose_headers"]),
                    .max_age = read_max_age(table["max_age"]).value_or(""),
                    .is_filter = true};
  for (const config::Value& member : table["origins"].list()) {
    if (const std::string text = member.string().value_or(""); text.ends_with("://*")) {
      policy.any_host_after.push_back(text.substr(0, text.size() - 1));
    } else if (std::optional<OriginPattern> origin = member.parse(OriginPattern::parse)) {
      policy.origins.push_back(std::move(*origin));
    }
  }
  // With credentials, browsers take no "*".
  policy.any_origin =
      !policy.credentials && std::ranges::any_of(policy.origins, &OriginPattern::is_any);
  if (policy.credentials && policy.exposed_headers == "*") policy.exposed_headers.clear();
  return policy;
}

bool CorsPolicy::allows_origin(std::string_view origin) const {
  if (origin.empty()) return any_origin;
  for (const std::string& start : any_host_after) {
    if (origin.starts_with(start) && origin.find(':', start.size()) == std::string_view::npos)
      return true;
  }
  return std::ranges::any_of(
      origins, [origin](const OriginPattern& pattern) { return pattern.matches(origin); });
}

bool CorsPolicy::allows_method(std::string_view method) const {
  if (is_filter && http::list_contains("GET, HEAD, POST", method)) return true;
  return http::is_token(method) && (methods == "*" || http::list_contains(methods, method));
}

bool CorsPolicy::allows_headers(std::string_view names) const {
  bool allowed = true;
  http::for_each_member(names, [&](std::string_view name) {
    allowed =
        allowed && http::is_token(name) && (headers == "*" || http::list_contains(headers, name));
  });
  return allowed;
}

}  // namespace waypost::plugins
