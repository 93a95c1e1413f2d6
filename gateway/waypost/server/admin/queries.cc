#include "waypost/server/admin/queries.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "waypost/analysis/explain/typed_request.h"
#include "waypost/base/text.h"
#include "waypost/config/wording.h"
#include "waypost/routing/query.h"

namespace waypost::server {
namespace {

constexpr size_t kMostRoutesListed = 1000;
// In the order of RouteOrder.
constexpr std::array<std::string_view, 3> kOrderNames = {"precedence", "requests", "errors"};
constexpr std::array<std::string_view, 4> kStatusParameters = {"search", "order", "offset",
                                                               "limit"};
constexpr std::array<std::string_view, 6> kExplainParameters = {"method",   "url",      "header",
                                                                "listener", "consumer", "claim"};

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

}  // namespace

Result<RouteQuery> read_status_query(std::string_view query) {
  if (auto error = unknown_parameter(query, kStatusParameters)) return *error;
  RouteQuery result{.search = parameter(query, "search")};

  const std::string order = parameter(query, "order", kOrderNames.front());
  const auto* named = std::ranges::find(kOrderNames, order);
  if (named == kOrderNames.end())
    return Error{"unknown order " + config::quote(order) + config::suggestion(order, kOrderNames)};
  result.order = static_cast<RouteOrder>(named - kOrderNames.begin());

  const auto offset = parse_decimal(parameter(query, "offset", "0"));
  if (!offset) return Error{"offset must be a whole number, from 0"};
  result.offset = *offset;

  const auto limit = parse_decimal(parameter(query, "limit", Digits(result.limit).view()));
  if (!limit || *limit > kMostRoutesListed)
    return Error{fmt::format("limit must be a whole number, from 0 to {}", kMostRoutesListed)};
  result.limit = *limit;
  return result;
}

Result<analysis::SampleRequest> read_explain_query(std::string_view query,
                                                   const config::Settings& settings) {
  if (auto error = unknown_parameter(query, kExplainParameters)) return *error;
  analysis::TypedRequest typed{.method = parameter(query, "method", "GET"),
                               .url = parameter(query, "url"),
                               .listener = parameter(query, "listener"),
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
