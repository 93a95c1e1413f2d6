#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "waypost/analysis/explain/explain.h"
#include "waypost/base/result.h"
#include "waypost/cache/cache.h"
#include "waypost/config/settings.h"
#include "waypost/telemetry/access_log/record.h"
#include "waypost/telemetry/history/history.h"

// Reads the query strings of the admin routes. Except for /upstreams, an unknown parameter is an
// error.
namespace waypost::server {

enum class RouteOrder : uint8_t { kPrecedence, kRequests, kErrors, kRefusals, kLatency };

struct StatusQuery {
  // These four choose the routes that are listed.
  std::string search;
  RouteOrder order = RouteOrder::kPrecedence;
  size_t offset = 0;
  size_t limit = 50;
  // Null for running totals alone.
  const telemetry::Window* window = nullptr;
  // The most that are listed for a version.
  size_t callers = 100;
};

Result<StatusQuery> read_status_query(std::string_view query);

// The window that /upstreams is asked for.
Result<const telemetry::Window*> read_upstreams_query(std::string_view query);

// Which records /requests lists. An empty text allows any.
struct RequestsQuery {
  bool allows(const telemetry::AccessRecord& record) const;

  std::string route;
  std::string version;
  std::string consumer;
  std::string path;
  std::string upstream;
  // As in "404", "4xx" or "errors".
  std::string status;
  size_t limit = 100;
};

Result<RequestsQuery> read_requests_query(std::string_view query);

Result<cache::Purge> read_purge_query(std::string_view query);

Result<analysis::SampleRequest> read_explain_query(std::string_view query,
                                                   const config::Settings& settings);

}  // namespace waypost::server
