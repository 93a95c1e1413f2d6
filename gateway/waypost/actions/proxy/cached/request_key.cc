#include "waypost/actions/proxy/cached/request_key.h"

#include <algorithm>

#include "waypost/base/hash.h"
#include "waypost/http/syntax.h"
#include "waypost/routing/query.h"

namespace waypost::actions {
namespace {

std::string_view reason_to_bypass(const pipeline::Request& request) {
  namespace reason = cache::reason;
  const http::RequestHead& head = request.head;
  if (head.method != http::Method::kGet && head.method != http::Method::kHead)
    return reason::kMethod;
  // A backend may read it, and no key covers it.
  if (head.has_body) return reason::kRequestBody;
  if (head.upgrades) return reason::kUpgrade;
  // Only an origin can judge these (RFC 9111, section 4.3.2).
  if (head.headers.find("If-Match") || head.headers.find("If-Unmodified-Since"))
    return reason::kPrecondition;
  if (upstream::offers_connection_login(head) || request.affinity().may_have_logins())
    return reason::kConnectionLogin;
  return {};
}

// One consumer may be many users, as an app is, or a name that two tenants have. So all else that
// tells the upstream who is calling counts too.
void add_identity(pipeline::Request& request, cache::KeyBuilder& key) {
  const http::Headers& headers = request.head.headers;
  const auto add_field = [&](std::string_view name) {
    key.add(cache::field_values(name, headers, request.arena));
  };
  add_field("Authorization");
  for (const auto& plugin : request.plan.route->plugins) {
    const config::PluginOptions::Traits& traits = plugin->traits;
    std::ranges::for_each(traits.owned_fields, add_field);
    std::ranges::for_each(traits.credentials.headers, add_field);
    for (const std::string& name : traits.credentials.cookies)
      key.add(cache::cookie_values(name, headers, request.arena));
    for (const config::HeaderTemplate& field : traits.field_sources) {
      if (field.value.uses_consumer()) add_field(field.name);
    }
  }
}

bool has_unkeyed_cookie(const http::Headers& request, const cache::Settings& settings) {
  const auto lists = [](const std::vector<std::string>& names, std::string_view name) {
    return std::ranges::any_of(
        names, [name](const std::string& each) { return equals_ignoring_case(each, name); });
  };
  if (!request.has(http::FieldId::kCookie) || lists(settings.key_fields, "Cookie")) return false;
  bool is_found = false;
  routing::for_each_cookie(request, [&](std::string_view cookie) {
    is_found = is_found || !lists(settings.key_cookies, trim(take_until(cookie, '=')));
  });
  return is_found;
}

}  // namespace

bool bypasses_cache(pipeline::Request& request) {
  const std::string_view reason = reason_to_bypass(request);
  if (reason.empty()) return false;
  request.cache.outcome = {.result = telemetry::CacheResult::kBypass,
                           .forwarded = reason == cache::reason::kMethod ? "method" : "bypass",
                           .reason = reason};
  return true;
}

cache::Key cache_key_of(pipeline::Request& request, const Destination& destination) {
  const cache::Use& use = request.cache;
  const http::RequestHead& head = request.head;
  const auto& proxy = pipeline::action_of<Proxy>(request);
  const routing::Request& asked = request.plan.request;
  const std::string_view url =
      cache::url_of(head.host, asked.path.forward(), asked.query, request.arena);
  cache::KeyBuilder key(url, request.arena);
  key.add(stable_hash(proxy.replace_prefix, use.scope + (proxy.rewrite_location ? 1 : 0)));
  key.add(destination.cluster->settings().name);
  key.add(request.origin.scheme);
  key.add(head.authority);
  key.add(destination.terms.host);
  // Mostly it is the client's own, which the URL has.
  key.add(head.target == url.substr(url.find('/')) ? "" : head.target);
  for (const std::string_view value : use.key_values) key.add(value);
  if (use.is_keyed_by_consumer) add_identity(request, key);
  key.add_overriding_fields(head.headers);
  return key.finish();
}

cache::Requester requester_of(const pipeline::Request& request) {
  const cache::Use& use = request.cache;
  const http::Headers& headers = request.head.headers;
  if (use.is_keyed_by_consumer) return {};
  return {.has_credentials = use.is_identified || headers.has(http::FieldId::kAuthorization),
          .has_cookies = has_unkeyed_cookie(headers, *use.settings)};
}

cache::Source source_of(const config::UpstreamSettings& upstream, const upstream::Member& member) {
  const bool is_unix = member.server->endpoint()->destination.address.is_unix();
  return {upstream.fingerprint, stable_hash(is_unix ? member.server->label() : member.authority)};
}

bool is_listed(const cache::Source& source, const config::UpstreamSettings& upstream) {
  return source.upstream == upstream.fingerprint ||
         std::ranges::any_of(upstream.servers, [&source](const config::UpstreamServer& server) {
           return stable_hash(server.text) == source.server;
         });
}

}  // namespace waypost::actions
