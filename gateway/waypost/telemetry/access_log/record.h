#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "waypost/base/time.h"

namespace waypost::telemetry {

using LogTime = std::chrono::sys_time<std::chrono::milliseconds>;

// Whose fault it is, if a request did not succeed.
enum class Fault : uint8_t { kNone, kClient, kServer };

// A part of a record whose name the table chooses.
struct NamedValue {
  enum class Group : uint8_t { kHeader, kQuery, kOwn };
  // kWithheld is for a field that the request has, but whose value is not to be logged.
  enum class Kind : uint8_t { kText, kWithheld, kAbsent };

  std::string_view name;
  std::string_view text;
  Group group = Group::kOwn;
  Kind kind = Kind::kText;
};

// One finished request. The views need only last for the call that takes the record, and may hold
// any bytes.
struct AccessRecord {
  // Longer values are cut, and end in "...".
  static constexpr size_t kLongestPath = 2048;
  static constexpr size_t kLongestValue = 512;
  // Whoever fills `matched_on` and `fields` keeps to these. The bytes are those of names and texts.
  static constexpr size_t kMostMatched = 64;
  static constexpr size_t kMostMatchedBytes = 4096;
  static constexpr size_t kMostFields = 16;
  static constexpr size_t kLongestFieldName = 64;

  std::string_view request_id;
  std::string_view client;
  std::string_view listener;
  std::string_view method;
  std::string_view host;
  // May be the whole target: a query is never logged, since it may hold secrets.
  std::string_view path;
  std::string_view protocol;
  std::string_view user_agent;

  std::string_view route;
  std::string_view version;
  std::string_view consumer;
  // The one that answered or failed, or was still being waited for.
  std::string_view plugin;
  std::string_view trace_id;
  std::string_view scheme;
  // For spans only.
  std::string_view pattern;
  std::string_view requested_version;
  // Headers and then query fields. The values of a repeated one are neighbours.
  std::span<const NamedValue> matched_on;
  std::span<const NamedValue> fields;

  unsigned status = 0;
  std::optional<unsigned> grpc_status;
  Fault fault = Fault::kNone;
  // Of the bodies.
  uint64_t bytes_in = 0;
  uint64_t bytes_out = 0;
  Duration duration{};
  Instant ended_at;

  // Where the route has a cache: what that did, and why it did not store the answer.
  std::string_view cache;
  std::string_view cache_reason;

  std::string_view upstream;
  std::string_view server;
  // Logged only where there was an attempt.
  Duration upstream_duration{};
  unsigned attempts = 0;

  // What went wrong, who ended the request, and at which point. Empty when all went well.
  std::string_view error;
  std::string_view ended_by;
  std::string_view phase;
  // Such as the rule that a malformed message broke.
  std::string_view error_detail;
  // "request" or "response", where the next hop's framing had no room for that one's trailers.
  std::string_view dropped_trailers;
  // Why a plugin, or the gateway itself, refused the request.
  std::string_view reason;
};

}  // namespace waypost::telemetry
