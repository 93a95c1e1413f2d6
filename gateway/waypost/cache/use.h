#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "waypost/base/arena.h"
#include "waypost/cache/rules/terms.h"
#include "waypost/http/message.h"
#include "waypost/telemetry/metrics/cache_stats.h"

namespace waypost::cache {

class Cache;

// What a cache did with a request, for Cache-Status, the log and the metrics.
struct Outcome {
  std::optional<telemetry::CacheResult> result;
  // Why the request went on, in the words of RFC 9211, and what came back. Empty and 0 if not.
  std::string_view forwarded;
  int forwarded_status = 0;
  // Why the answer was not stored.
  std::string_view reason;
  // Of an answer from the store.
  std::optional<Duration> time_to_live;
};

// One request's use of a cache. The request's route keeps alive what it points to.
struct Use {
  // Null if it uses none.
  Cache* cache = nullptr;
  const Settings* settings = nullptr;
  // It came with Authorization or a client certificate, or a plugin has said who it is from.
  bool is_identified = false;
  // `key` holds the consumer, and there is one.
  bool is_keyed_by_consumer = false;
  // A digest of the route and of what shapes its requests, and the values of `key`.
  uint64_t scope = 0;
  std::span<const std::string_view> key_values;
  Outcome outcome;
};

// For Use::key_values.
std::span<const std::string_view> key_values(const Settings& settings,
                                             const routing::Variables& variables,
                                             const http::Headers& request, Arena& arena);

// RFC 9211.
void add_cache_status(const Outcome& outcome, http::Headers& response, Arena& arena);

// After the answer to a request that may have changed something (RFC 9111, section 4.4).
void invalidate(Cache& cache, std::string_view host, std::string_view path, std::string_view query,
                const http::Headers& response, Arena& arena);

}  // namespace waypost::cache
