#include "waypost/telemetry/recent/packed_record.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <span>

namespace waypost::telemetry {
namespace {

using Record = AccessRecord;

constexpr std::array kTexts = {&Record::path,
                               &Record::request_id,
                               &Record::client,
                               &Record::listener,
                               &Record::method,
                               &Record::host,
                               &Record::protocol,
                               &Record::user_agent,
                               &Record::route,
                               &Record::version,
                               &Record::consumer,
                               &Record::plugin,
                               &Record::trace_id,
                               &Record::scheme,
                               &Record::upstream,
                               &Record::requested_version,
                               &Record::server,
                               &Record::error,
                               &Record::ended_by,
                               &Record::error_detail,
                               &Record::phase,
                               &Record::reason,
                               &Record::dropped_trailers,
                               &Record::cache,
                               &Record::cache_reason};

// The texts follow it, and then each named value's head, name and text.
struct Head {
  LogTime time;
  Instant ended_at;
  Duration duration;
  Duration upstream_duration;
  uint64_t bytes_in;
  uint64_t bytes_out;
  uint32_t attempts;
  uint16_t status;
  // One more than the status, or 0 for none.
  uint8_t grpc_status;
  Fault fault;
  uint8_t matched_count;
  uint8_t field_count;
  std::array<uint16_t, kTexts.size()> sizes;
};

struct NamedHead {
  uint16_t name_size;
  uint16_t text_size;
  NamedValue::Group group;
  NamedValue::Kind kind;
};

static_assert(kLongestPackedRecord >=
              sizeof(Head) + Record::kLongestPath + kTexts.size() * (Record::kLongestValue + 1) +
                  Record::kMostMatchedBytes +
                  Record::kMostFields * (Record::kLongestFieldName + Record::kLongestValue + 1) +
                  (Record::kMostMatched + Record::kMostFields) * sizeof(NamedHead));

// One byte over the limit tells the formatter that the value was cut.
uint16_t kept_size(std::string_view text, bool is_path = false) {
  return static_cast<uint16_t>(
      std::min(text.size(), 1 + (is_path ? Record::kLongestPath : Record::kLongestValue)));
}

// Not memcpy, which GCC makes a string instruction of that is slow for so few bytes.
char* put(const void* bytes, size_t size, char* out) {
  if (size > 0) std::memmove(out, bytes, size);
  return out + size;
}

std::string_view take(std::string_view& bytes, size_t size) {
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return taken;
}

template <typename Plain>
Plain take(std::string_view& bytes) {
  Plain value{};
  std::memcpy(&value, take(bytes, sizeof value).data(), sizeof value);
  return value;
}

}  // namespace

char* pack(const AccessRecord& record, LogTime time, char* out) {
  Head head{.time = time,
            .ended_at = record.ended_at,
            .duration = record.duration,
            .upstream_duration = record.upstream_duration,
            .bytes_in = record.bytes_in,
            .bytes_out = record.bytes_out,
            .attempts = record.attempts,
            .status = static_cast<uint16_t>(record.status),
            .grpc_status = static_cast<uint8_t>(record.grpc_status ? *record.grpc_status + 1 : 0),
            .fault = record.fault,
            .matched_count = static_cast<uint8_t>(record.matched_on.size()),
            .field_count = static_cast<uint8_t>(record.fields.size())};
  char* next = out + sizeof head;
#pragma GCC unroll 32
  for (size_t i = 0; i < kTexts.size(); ++i) {
    const std::string_view text = record.*kTexts[i];
    if (text.empty()) continue;
    head.sizes[i] = kept_size(text, i == 0);
    next = put(text.data(), head.sizes[i], next);
  }
  std::memcpy(out, &head, sizeof head);
  for (const auto values : {record.matched_on, record.fields}) {
    for (const NamedValue& each : values) {
      const NamedHead named{static_cast<uint16_t>(each.name.size()), kept_size(each.text),
                            each.group, each.kind};
      next = put(&named, sizeof named, next);
      next = put(each.name.data(), named.name_size, next);
      next = put(each.text.data(), named.text_size, next);
    }
  }
  return next;
}

std::string_view UnpackedRecord::take_from(std::string_view& bytes) {
  const std::string_view all = bytes;
  const auto head = take<Head>(bytes);
  time_ = head.time;
  record_ = {.status = head.status,
             .fault = head.fault,
             .bytes_in = head.bytes_in,
             .bytes_out = head.bytes_out,
             .duration = head.duration,
             .ended_at = head.ended_at,
             .upstream_duration = head.upstream_duration,
             .attempts = head.attempts};
  if (head.grpc_status > 0) record_.grpc_status = head.grpc_status - 1;
  for (size_t i = 0; i < kTexts.size(); ++i) record_.*kTexts[i] = take(bytes, head.sizes[i]);

  named_.resize(size_t{head.matched_count} + head.field_count);
  for (NamedValue& value : named_) {
    const auto named = take<NamedHead>(bytes);
    value = {take(bytes, named.name_size), take(bytes, named.text_size), named.group, named.kind};
  }
  record_.matched_on = std::span(named_).first(head.matched_count);
  record_.fields = std::span(named_).last(head.field_count);
  return all.substr(0, all.size() - bytes.size());
}

}  // namespace waypost::telemetry
