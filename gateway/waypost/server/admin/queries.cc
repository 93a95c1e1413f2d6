#include "waypost/server/admin/queries.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <vector>

#include "waypost/analysis/explain/typed_request.h"
#include "waypost/base/text.h"
#include "waypost/config/wording.h"
#include "waypost/net/url.h"
#include "waypost/routing/query.h"
#include "waypost/telemetry/metrics/roll.h"

namespace waypost::server {
namespace {

constexpr size_t kMostListed = 1000;
constexpr size_t kMostCallersListed = 10'000;
// In the order of RouteOrder.
constexpr auto kOrderNames =
    std::to_array<std::string_view>({"precedence", "requests", "errors", "refusals", "latency"});
constexpr auto kStatusParameters =
    std::to_array<std::string_view>({"search", "order", "offset", "limit", "window", "callers"});
constexpr auto kRequestsParameters = std::to_array<std::string_view>(
    {"route", "version", "consumer", "path", "upstream", "status", "limit"});
constexpr auto kExplainParameters = std::to_array<std::string_view>(
    {"method", "url", "header", "listener", "client", "consumer", "claim"});

// In the order of cache::Purge::By.
constexpr auto kPurgeParameters = std::to_array<std::string_view>({"url", "prefix", "tag"});

std::optional<Error> unknown_parameter(std::string_view query,
                                       std::span<const std::string_view> known) {
  while (!query.empty()) {
    std::string_view field = take_until(query, '&');
    const std::string_view name = take_until(field, '=');
    if (!name.empty() && std::ranges::count(known, name) == 0)
      return Error{"unknown parameter " + config::quote(name) + config::suggestion(name, known)};
  }
  return std::nullopt;
}

// An empty value counts as none, as a form's blank box does.
std::string parameter(std::string_view query, std::string_view name,
                      std::string_view fallback = "") {
  Arena arena;
  const std::string_view value = routing::find_query_value(query, name, arena).value_or("");
  return std::string(value.empty() ? fallback : value);
}

// Leaves `number` as it is if the parameter is not there.
std::optional<Error> read_count(std::string_view query, std::string_view name, size_t most,
                                size_t& number) {
  const auto given = parse_decimal(parameter(query, name, Digits(number).view()));
  if (!given || *given > most)
    return Error{fmt::format("{} must be a whole number, from 0 to {}", name, most)};
  number = *given;
  return std::nullopt;
}

// Null for none.
Result<const telemetry::Window*> find_window(const std::string& name) {
  std::vector<std::string_view> names;
  for (const telemetry::Window& window : telemetry::kWindows) {
    if (window.name == name) return &window;
    names.push_back(window.name);
  }
  if (name.empty()) return static_cast<const telemetry::Window*>(nullptr);
  return Error{"window must be " + config::quote_choices(names)};
}

// As cache::Purge takes it.
Result<std::string> purged_url(std::string_view name, std::string_view text) {
  const Error malformed{fmt::format(
      R"({} must be a URL or a path, such as "https://shop.example/items/" or "/items/")", name)};
  std::string target(text);
  std::string_view host;
  if (const std::optional<net::Url> url = net::Url::parse(text); url && !text.starts_with('/')) {
    host = url->host();
    target = url->target();
  }
  Arena arena;
  std::string_view query = target;
  const auto path = routing::RequestPath::parse(take_until(query, '?'), arena);
  if (path.error() != routing::PathError::kNone) return malformed;
  std::string purged(cache::url_of(host, path.forward(), query, arena));
  if (name == "prefix" && query.empty() && target.ends_with('?')) purged += '?';
  return purged;
}

bool is_status_filter(std::string_view text) {
  if (text.empty() || text == "errors") return true;
  return text.size() == 3 && text[0] >= '1' && text[0] <= '9' &&
         (text.substr(1) == "xx" || (is_digit(text[1]) && is_digit(text[2])));
}

}  // namespace

Result<StatusQuery> read_status_query(std::string_view query) {
  if (auto error = unknown_parameter(query, kStatusParameters)) return *error;
  StatusQuery result{.search = parameter(query, "search")};

  const std::string order = parameter(query, "order", kOrderNames.front());
  const auto* named = std::ranges::find(kOrderNames, order);
  if (named == kOrderNames.end())
    return Error{"unknown order " + config::quote(order) + config::suggestion(order, kOrderNames)};
  result.order = static_cast<RouteOrder>(named - kOrderNames.begin());

  const auto offset = parse_decimal(parameter(query, "offset", "0"));
  if (!offset) return Error{"offset must be a whole number, from 0"};
  result.offset = *offset;

  if (auto error = read_count(query, "limit", kMostListed, result.limit)) return *error;
  if (auto error = read_count(query, "callers", kMostCallersListed, result.callers)) return *error;

  const Result<const telemetry::Window*> window = find_window(parameter(query, "window"));
  if (!window) return window.error();
  result.window = *window;
  if (result.window == nullptr && result.order == RouteOrder::kLatency)
    return Error{"order=latency needs a window, as in window=5m"};
  return result;
}

Result<const telemetry::Window*> read_upstreams_query(std::string_view query) {
  return find_window(parameter(query, "window", "5m"));
}

bool RequestsQuery::allows(const telemetry::AccessRecord& record) const {
  const auto fits = [](std::string_view wanted, std::string_view value) {
    return wanted.empty() || wanted == value;
  };
  // The list of unmatched paths has only the start of a long one.
  const bool has_path = path.size() == telemetry::Roll::kLongestName ? record.path.starts_with(path)
                                                                     : fits(path, record.path);
  if (!fits(route, record.route.empty() ? "unmatched" : record.route) ||
      !fits(version, record.version) || !fits(consumer, record.consumer) || !has_path ||
      !fits(upstream, record.upstream))
    return false;
  if (status == "errors") return record.fault == telemetry::Fault::kServer;
  const Digits digits(record.status);
  return status.ends_with("xx") ? digits.view().starts_with(status.front())
                                : fits(status, digits.view());
}

Result<RequestsQuery> read_requests_query(std::string_view query) {
  if (auto error = unknown_parameter(query, kRequestsParameters)) return *error;
  RequestsQuery result{.route = parameter(query, "route"),
                       .version = parameter(query, "version"),
                       .consumer = parameter(query, "consumer"),
                       .path = parameter(query, "path"),
                       .upstream = parameter(query, "upstream"),
                       .status = lowercase(trim(parameter(query, "status")))};
  if (!is_status_filter(result.status))
    return Error{R"(status must be a code such as 404, a class such as 5xx, or "errors")"};
  if (auto error = read_count(query, "limit", kMostListed, result.limit)) return *error;
  return result;
}

Result<cache::Purge> read_purge_query(std::string_view query) {
  if (auto error = unknown_parameter(query, kPurgeParameters))
    return Error{error->message + R"(; a "&" inside a URL is written as %26)"};
  const auto* const given = std::ranges::find_if(
      kPurgeParameters, [query](std::string_view name) { return !parameter(query, name).empty(); });
  if (given == kPurgeParameters.end() || query.find('&') != std::string_view::npos)
    return Error{"give exactly one of url, prefix and tag, as in /cache/purge?prefix=/items/"};
  const auto by = static_cast<cache::Purge::By>(given - kPurgeParameters.begin());
  const std::string text = parameter(query, *given);
  if (by == cache::Purge::By::kTag) return cache::Purge{by, text};
  Result<std::string> url = purged_url(*given, text);
  if (!url) return url.error();
  return cache::Purge{by, std::move(*url)};
}

Result<analysis::SampleRequest> read_explain_query(std::string_view query,
                                                   const config::Settings& settings) {
  if (auto error = unknown_parameter(query, kExplainParameters)) return *error;
  analysis::TypedRequest typed{.method = parameter(query, "method", "GET"),
                               .url = parameter(query, "url"),
                               .listener = parameter(query, "listener"),
                               .client = parameter(query, "client"),
                               .consumer = parameter(query, "consumer")};
  if (typed.url.empty()) return Error{"url is missing; ask as in /explain?url=/users/7"};
  if (auto error = analysis::listener_fault(settings, typed.listener)) return *error;
  Arena arena;
  for (const auto& [name, values] :
       {std::pair("header", &typed.headers), {"claim", &typed.claims}}) {
    std::string_view rest = query;
    while (const auto value = routing::take_query_value(rest, name, arena)) {
      if (!value->empty()) values->emplace_back(*value);
    }
  }
  return analysis::sample_from(typed);
}

}  // namespace waypost::server
