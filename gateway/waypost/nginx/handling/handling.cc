#include "waypost/nginx/handling/handling.h"

#include <algorithm>

#include "waypost/base/escape.h"
#include "waypost/base/text.h"
#include "waypost/http/status.h"
#include "waypost/http/syntax.h"
#include "waypost/nginx/handling/access.h"
#include "waypost/nginx/handling/cache.h"
#include "waypost/nginx/handling/error_pages.h"
#include "waypost/nginx/handling/headers.h"
#include "waypost/nginx/handling/proxying.h"
#include "waypost/nginx/handling/statics.h"
#include "waypost/nginx/syntax/units.h"
#include "waypost/routing/percent.h"

namespace waypost::nginx {
namespace {

// `${host}` is the nearest that may stand in a URL's authority.
Text location_text(const Reply& reply, Walk& walk) {
  const Text whole = reply.location.value_or(Target()).text();
  if (whole.empty()) throw Unsupported("it names no URL");
  const std::string& first = whole.pieces().front().variable;
  if (!first.empty() && first != "scheme" && first != "path" && first != "uri" &&
      !first.starts_with("param."))
    throw Unsupported("a request's own value cannot be the whole URL");
  Text text;
  for (const Text::Piece& piece : whole.pieces()) {
    const bool is_authority = piece.variable == "header.host" && text.end().ends_with("//");
    if (is_authority)
      walk.translation.report.warn(
          *reply.directive,
          "loses the port in $http_host; write it out if it is not the usual one");
    text.append(piece.variable.empty() ? Text(piece.literal)
                                       : Text::variable(is_authority ? "host" : piece.variable));
  }
  return text;
}

std::optional<std::string> content_type_of(const Scope& scope) {
  for (const Directive* header : scope.find_all("add_header")) {
    if (equals_ignoring_case(header->argument(0), "Content-Type")) return header->arguments[1];
  }
  const Directive* type = scope.find("default_type");
  return type != nullptr ? std::optional(type->arguments[0]) : std::nullopt;
}

void add_reply(const Reply& reply, Walk& walk, Handling& handling) {
  if (!reply.location) return handling.answer(reply.status, respond_keys_for(reply, walk));
  toml::Fields redirect{{"to", url_spelling(location_text(reply, walk), walk.request)},
                        {"status", std::to_string(reply.status)}};
  if (reply.location->query.keeps_original) redirect.set("keep_query", "true");
  handling.keys.set("redirect", toml::table(redirect));
}

void add_content(Walk& walk, Handling& handling) {
  const Directive* handler = walk.scope().handler();
  if (handler != nullptr && !is_proxy_pass(*handler))
    return handling.answer(Reply::kNotCarriedOver);
  if (handler == nullptr || walk.scope().own("try_files") != nullptr)
    return add_files(walk, handling);
  add_proxy(walk, handling);
  add_request_headers(walk, handling);
  add_cache(walk, handling);
  add_response_headers(walk, Source::kEither, handling);
}

void add_common_keys(const Walk& walk, Handling& handling) {
  const Directive* limit = walk.scope().find("client_max_body_size");
  handling.keys.set("max_body", toml::string("1MiB"));
  if (limit != nullptr) {
    walk.translation.report.attempt(*limit, [&] {
      const uint64_t size = bytes_in(limit->argument(0));
      handling.keys.set("max_body", size == 0 ? "false" : toml::string(size_spelling(size)));
    });
  }
  if (walk.scope().value("access_log") == "off") handling.keys.set("log", "false");
}

}  // namespace

Names Handling::plugins() const {
  Names all;
  for (const Names* part : {&response_plugins, &guards, &request_plugins}) {
    for (const std::string& name : *part) {
      if (std::ranges::count(all, name) == 0) all.push_back(name);
    }
  }
  return all;
}

void Handling::answer(int status, const toml::Fields& more) {
  toml::Fields respond{{"status", std::to_string(status)}};
  respond.set_all(more);
  keys = {{"respond", toml::table(respond)}};
  fixed_status = more.find("body") == nullptr ? status : 0;
  request_plugins.clear();
  is_proxy = false;
  is_blocking = status >= 400;
}

Handling handling_of(Walk& walk) {
  Handling handling;
  const std::optional<Reply>& reply = walk.reply();
  const Directive* cause = reply ? reply->directive : walk.scope().handler();
  try {
    if (reply) {
      add_reply(*reply, walk, handling);
    } else if (add_guards(walk, handling)) {
      add_content(walk, handling);
    }
  } catch (const Unsupported& reason) {
    walk.translation.report.warn(
        cause != nullptr ? *cause : walk.scope().directive,
        std::string("is not carried over: ") + reason.what() + "; its routes answer 501");
    handling.answer(Reply::kNotCarriedOver);
  }
  if (handling.keys.find("respond") != nullptr || handling.keys.find("redirect") != nullptr) {
    handling.response_plugins.clear();
    add_response_headers(walk, Source::kEither, handling);
  } else {
    add_compression(walk, handling);
  }
  add_error_pages(walk, handling);
  add_common_keys(walk, handling);
  return handling;
}

toml::Fields respond_keys_for(const Reply& reply, Walk& walk) {
  toml::Fields keys;
  if (reply.location) {
    Text url = location_text(reply, walk);
    keys.set("headers", toml::table({{"Location", url_spelling(url, walk.request)}}));
  }
  if (!reply.body || !http::status_allows_body(reply.status) || reply.status == 205) return keys;
  keys.set("body", walk.request.spelling(*reply.body));
  const std::optional<std::string> type = content_type_of(walk.scope());
  if (type && http::is_field_value(*type) && type->find('$') == std::string::npos)
    keys.set("content_type", toml::string(*type));
  return keys;
}

std::string url_spelling(const Text& url, Request& request) {
  static constexpr ByteSet kKept([](char c) { return c > ' ' && c <= '~' && c != '\\'; });
  Text encoded;
  for (const Text::Piece& piece : url.pieces()) {
    std::string literal;
    append_percent_encoded(literal, piece.literal, kKept);
    encoded.append(piece.variable.empty() ? Text(literal) : Text::variable(piece.variable));
  }
  return request.spelling(encoded);
}

std::string path_spelling(const Target& target, Request& request) {
  static constexpr ByteSet kKept([](char c) { return !is_one_of(c, "#?"); });
  const Text& path = target.path;
  const std::string first = path.empty() ? "" : path.pieces().front().variable;
  if (!path.start().starts_with('/') && first != "path" && first != "uri" &&
      !first.starts_with("param."))
    throw Unsupported("the path that it makes does not start with a slash");
  Target encoded{.query = target.query};
  for (const Text::Piece& piece : path.pieces()) {
    std::string literal;
    append_percent_encoded(literal, piece.literal, kKept);
    for (size_t at = literal.find('%'); at != std::string::npos; at = literal.find('%', at + 1)) {
      if (routing::leading_escape(std::string_view(literal).substr(at)).value_or('\0') == '\0')
        literal.insert(at + 1, "25");
    }
    encoded.path.append(piece.variable.empty() ? Text(literal) : Text::variable(piece.variable));
  }
  if (std::ranges::any_of(target.query.own.pieces(),
                          [](const Text::Piece& one) { return is_one_of('#', one.literal); }))
    throw Unsupported("its query has a fragment");
  return url_spelling(encoded.text(), request);
}

}  // namespace waypost::nginx
