#include "waypost/cache/use.h"

#include "waypost/base/text.h"
#include "waypost/cache/cache.h"
#include "waypost/net/url.h"
#include "waypost/routing/request_path.h"

namespace waypost::cache {
namespace {

// The path and query that a Location leads to. Nothing if that is on another host.
std::optional<std::string_view> target_on_host(std::string_view reference, std::string_view host,
                                               std::string_view path, Arena& arena) {
  reference = take_until(reference, '#');
  if (const std::optional<net::Url> url = net::Url::parse(reference)) {
    if (!equals_ignoring_case(url->host(), host)) return std::nullopt;
    return arena.copy(url->target());
  }
  if (reference.starts_with('/')) return reference;
  const bool keeps_path = reference.empty() || reference.starts_with('?');
  return arena.join({keeps_path ? path : path.substr(0, path.rfind('/') + 1), reference});
}

}  // namespace

std::span<const std::string_view> key_values(const Settings& settings,
                                             const routing::Variables& variables,
                                             const http::Headers& request, Arena& arena) {
  const auto values = arena.make_array<std::string_view>(
      settings.key_fields.size() + settings.key_cookies.size() + settings.other_key_parts.size());
  auto next = values.begin();
  for (const std::string& name : settings.key_fields) *next++ = field_values(name, request, arena);
  for (const std::string& name : settings.key_cookies)
    *next++ = cookie_values(name, request, arena);
  for (const routing::Template& part : settings.other_key_parts)
    *next++ = part.expand(variables, routing::Escaping::kText, arena).value_or("");
  return values;
}

void add_cache_status(const Outcome& outcome, http::Headers& response, Arena& arena) {
  using enum telemetry::CacheResult;
  ArenaText text(arena);
  const auto add = [&text](std::string_view name, std::string_view value) {
    text.append(name);
    text.append(value);
  };
  add(outcome.forwarded.empty() ? "waypost; hit" : "waypost; fwd=", outcome.forwarded);
  if (outcome.forwarded_status != 0)
    add("; fwd-status=", Digits(static_cast<uint64_t>(outcome.forwarded_status)).view());
  if (outcome.time_to_live) {
    const int64_t ttl = std::chrono::floor<std::chrono::seconds>(*outcome.time_to_live).count();
    add(ttl < 0 ? "; ttl=-" : "; ttl=", Digits(static_cast<uint64_t>(std::abs(ttl))).view());
  }
  if (outcome.result == kCollapsed) text.append("; collapsed");
  if (!outcome.reason.empty()) {
    add("; detail=", outcome.reason);
  } else if (outcome.result == kMiss || outcome.result == kRevalidated) {
    text.append("; stored");
  }
  response.add({"Cache-Status", text.view()});
}

void invalidate(Cache& cache, std::string_view host, std::string_view path, std::string_view query,
                const http::Headers& response, Arena& arena) {
  cache.purge_url(url_of(host, path, query, arena));
  for (const std::string_view name : {"Location", "Content-Location"}) {
    const std::optional<std::string_view> reference = response.find(name);
    std::optional<std::string_view> target;
    if (reference) target = target_on_host(*reference, host, path, arena);
    if (!target) continue;
    const auto other = routing::RequestPath::parse(take_until(*target, '?'), arena);
    if (other.error() == routing::PathError::kNone)
      cache.purge_url(url_of(host, other.forward(), *target, arena));
  }
}

}  // namespace waypost::cache
