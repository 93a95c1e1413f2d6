#include "waypost/nginx/handling/proxying.h"

#include <algorithm>

#include "waypost/base/text.h"
#include "waypost/http/syntax.h"
#include "waypost/nginx/syntax/units.h"

namespace waypost::nginx {
namespace {

constexpr uint64_t kUsualTimeout = 60'000;

// As from `/api/` to `/v1/`. A `prefix` also maps the backend's redirects back, as nginx does.
std::string prefix_replacement(const Target& target, Request& request) {
  const Text& path = target.path;
  const std::string_view start = path.start();
  const bool is_plain = path.pieces().size() == 2 &&
                        path.pieces().back().variable == "param.rest" && start.ends_with('/') &&
                        start.find("//") == std::string_view::npos && target.query == Query() &&
                        request.region().text.ends_with('/');
  return is_plain ? path_spelling({Text(start)}, request) : "";
}

void add_target(const Backend& backend, Walk& walk, Handling& handling) {
  Target target = forwarded_target(backend, walk);
  if (target.path.has("uri")) target.query.keeps_original = true;
  if (!target.query.keeps_original) handling.keys.set("keep_query", "false");

  if (target.path.start().starts_with("//")) {
    walk.translation.report.warn(*walk.scope().handler(),
                                 "starts some paths with two slashes, where Waypost sends one");
    target.path = target.path.trimmed(1);
  }

  const Region& region = walk.request.region();
  Text unchanged(region.text);
  if (!region.is_exact) unchanged.append(Text::variable("param.rest", region.text));
  const Text& path = target.path;
  if (target.query.own.empty() && (path == Text::path() || path == unchanged || path.is("uri")))
    return;
  handling.keys.set("rewrite", path_spelling(target, walk.request));
  handling.replace_prefix = prefix_replacement(target, walk.request);
}

void add_timeouts(const Walk& walk, Handling& handling) {
  const auto length_of = [&walk](std::string_view name) {
    uint64_t length = 0;
    if (const Directive* timeout = walk.scope().find(name))
      walk.translation.report.attempt(*timeout,
                                      [&] { length = milliseconds_in(timeout->argument(0)); });
    return length;
  };
  toml::Fields timeouts;
  const auto set = [&timeouts](std::string_view key, uint64_t length) {
    if (length > 0) timeouts.set(key, toml::string(duration_spelling(length)));
  };
  const uint64_t read = length_of("proxy_read_timeout");
  const uint64_t send = length_of("proxy_send_timeout");
  set("connect", length_of("proxy_connect_timeout"));
  set("response", read);
  // One timeout covers a stall in either direction.
  if (read + send > 0) set("idle", std::max(read > 0 ? read : kUsualTimeout, send));
  if (!timeouts.empty()) handling.keys.set("timeouts", toml::table(timeouts));
}

void add_retry(const Walk& walk, Handling& handling) {
  Report& report = walk.translation.report;
  toml::Fields retry;
  if (const Directive* tries = walk.scope().find("proxy_next_upstream_tries");
      tries != nullptr && tries->argument(0) != "0")
    report.attempt(*tries, [&] {
      retry.set("attempts", std::to_string(number_in(tries->argument(0), 1, 10)));
    });
  if (const Directive* when = walk.scope().find("proxy_next_upstream")) {
    Names statuses;
    for (const std::string& cause : when->arguments) {
      if (cause == "off") return handling.keys.set("retry", "false");
      if (cause == "non_idempotent")
        report.warn(*when, R"(loses its "non_idempotent": Waypost never repeats such a request)");
      if (cause.starts_with("http_"))
        report.attempt(*when, [&] {
          statuses.push_back(std::to_string(number_in(cause.substr(5), 400, 599)));
        });
    }
    if (!statuses.empty()) retry.set("statuses", toml::list(statuses));
  }
  if (!retry.empty()) handling.keys.set("retry", toml::table(retry));
}

void add_redirect_mapping(const Walk& walk, Handling& handling) {
  for (const Directive* mapping : walk.scope().find_all("proxy_redirect")) {
    if (mapping->argument(0) == "off") {
      handling.keys.set("rewrite_location", "false");
    } else if (mapping->argument(0) != "default") {
      walk.translation.report.warn(
          *mapping,
          "is not carried over: only the upstream's own address and the route's prefix are mapped");
    }
  }
}

}  // namespace

bool is_proxy_pass(const Directive& handler) {
  return handler.name == "proxy_pass" || handler.name == "grpc_pass";
}

Target forwarded_target(const Backend& backend, Walk& walk) {
  const Directive& pass = *walk.scope().handler();
  const Target& present = walk.variables.target;
  if (backend.rest.empty()) return present;
  if (is_one_of('$', pass.argument(0))) return Target::written_as(backend.rest);
  const Scope& location = walk.scope().location();
  if (location.is_regex() || location.match == Scope::Match::kNamed)
    throw Fault(pass.place,
                "in a location with a regular expression or a name, the URL cannot have a path");
  if (!walk.is_in_location()) return present;
  Target target = Target::written_as(
      Text(backend.rest).append(walk.request.without_start(present.path, location.text.size())));
  if (!target.query.own.empty())
    throw Unsupported("its URL has a query, which nginx puts before the rest of the path");
  target.query = present.query;
  return target;
}

std::optional<Text> forwarded_host(const Backend& backend, Walk& walk) {
  Text host(backend.host);
  for (const Directive* header :
       walk.scope().find_all(backend.is_grpc ? "grpc_set_header" : "proxy_set_header")) {
    if (!equals_ignoring_case(header->argument(0), "Host") || header->argument(1).empty()) continue;
    walk.variables.set("proxy_host", Text(backend.host));
    walk.translation.report.attempt(*header,
                                    [&] { host = walk.variables.evaluate(header->argument(1)); });
  }
  if (host.is_constant() && http::host_of_authority(host.start()).value_or("").empty())
    throw Unsupported("the Host that it sends is not valid");
  return host.is("header.host") ? std::nullopt : std::optional(host);
}

void add_proxy(Walk& walk, Handling& handling) {
  const Directive& pass = *walk.scope().handler();
  const Backend backend = Backend::of(pass, walk);
  if (is_one_of('$', pass.argument(0))) walk.translation.uses_resolver = true;
  const std::string upstream = define_upstream(backend, walk);
  handling.keys.set("upstream", toml::string(upstream));
  add_target(backend, walk, handling);
  if (const std::optional<Text> host = forwarded_host(backend, walk))
    handling.keys.set("host", walk.request.spelling(*host));
  if (!backend.is_grpc) {
    if (walk.scope().value("proxy_request_buffering") != "off")
      handling.keys.set("buffer_request", "true");
    add_redirect_mapping(walk, handling);
    add_timeouts(walk, handling);
    add_retry(walk, handling);
  }
  handling.upstreams.insert(upstream);
  handling.is_proxy = true;
}

}  // namespace waypost::nginx
