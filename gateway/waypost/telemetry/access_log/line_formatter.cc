#include "waypost/telemetry/access_log/line_formatter.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <limits>

#include "waypost/base/json_writer.h"
#include "waypost/base/text.h"

namespace waypost::telemetry {
namespace {

constexpr size_t kLongestPath = AccessRecord::kLongestPath;
constexpr size_t kLongestValue = AccessRecord::kLongestValue;

// Counting every member of the record as a string leaves room for keys and numbers, and makes this
// fail before a new field can overrun the line.
static_assert(LineFormatter::kLongestLine >=
              6 * (kLongestPath + sizeof(AccessRecord) / sizeof(std::string_view) * kLongestValue +
                   AccessRecord::kMostMatchedBytes +
                   AccessRecord::kMostFields * (AccessRecord::kLongestFieldName + kLongestValue)));

constexpr std::string_view kCutMark = "...";
constexpr ByteSet kBareText([](char c) { return c > ' ' && c <= '~' && !is_one_of(c, "\"\\"); });

// Fills `width` characters, with leading zeros.
void put_digits(char* out, size_t width, int64_t number) {
  for (; width > 0; --width, number /= 10) out[width - 1] = static_cast<char>('0' + number % 10);
}

// Writes into a buffer that is known to be large enough.
class LineCursor {
 public:
  explicit LineCursor(char* start) : start_(start), next_(start) {}

  void append(std::string_view text) {
    if (text.empty()) return;
    std::memcpy(next_, text.data(), text.size());
    next_ += text.size();
  }
  void push_back(char byte) { *next_++ = byte; }

  void number(std::string_view before, uint64_t value) {
    append(before);
    next_ = std::to_chars(next_, next_ + std::numeric_limits<uint64_t>::digits10 + 1, value).ptr;
  }

  void milliseconds(std::string_view before, Duration duration) {
    const int64_t microseconds = std::max<int64_t>(duration.count(), 0) / 1000;
    number(before, microseconds / 1000);
    push_back('.');
    put_digits(next_, 3, microseconds % 1000);
    next_ += 3;
  }

  // Bare where it is one plain word, else in quotes. A dash stands for nothing.
  void text_value(std::string_view before, std::string_view value, size_t longest = kLongestValue) {
    append(before);
    if (value.empty()) return push_back('-');
    if (value.size() <= longest && kBareText.contains_all(value)) return append(value);
    push_back('"');
    for (const char byte : value.substr(0, longest)) quoted_byte(byte);
    if (value.size() > longest) append(kCutMark);
    push_back('"');
  }

  void text_value_if_set(std::string_view before, std::string_view value) {
    if (!value.empty()) text_value(before, value);
  }

  std::string_view view() const { return {start_, next_}; }

 private:
  // Only ASCII gets through, so that a request cannot send commands to a terminal.
  void quoted_byte(char byte) {
    if (byte == ' ' || kBareText.contains(byte)) return push_back(byte);
    const auto code = static_cast<unsigned char>(byte);
    append(code < 0x10 ? "\\x0" : "\\x");
    append(Digits(code, 16).view());
  }

  char* start_;
  char* next_;
};

// The members of a JSON line.
class JsonLine {
 public:
  explicit JsonLine(LineCursor& line) : json_(line) { json_.begin_object(); }

  void string(JsonKey key, std::string_view value, size_t longest = kLongestValue) {
    json_.key(key);
    cut_string(value, longest);
  }
  void string_if_set(JsonKey key, std::string_view value) {
    if (!value.empty()) string(key, value);
  }
  void number(JsonKey key, uint64_t value) { json_.key(key).next_value().number("", value); }
  void milliseconds(JsonKey key, Duration value) {
    json_.key(key).next_value().milliseconds("", value);
  }
  void matched_on(std::span<const NamedValue> values) {
    if (values.empty()) return;
    const auto query = std::ranges::find(values, NamedValue::Group::kQuery, &NamedValue::group);
    json_.key("matched_on").begin_object();
    tested_fields("headers", {values.begin(), query});
    tested_fields("query", {query, values.end()});
    json_.end_object();
  }
  void own_field(const NamedValue& field) {
    json_.escaped_key(field.name);
    cut_string(field.text, kLongestValue);
  }
  void end() { json_.end_object(); }

 private:
  void cut_string(std::string_view value, size_t longest) {
    if (value.size() <= longest) {
      json_.value(value);
    } else {
      json_.joined({value.substr(0, longest), kCutMark});
    }
  }

  // As a table writes its tests: a text, a list of texts, true or false.
  void tested_fields(JsonKey key, std::span<const NamedValue> values) {
    if (values.empty()) return;
    json_.key(key).begin_object();
    while (!values.empty()) {
      const NamedValue& first = values.front();
      size_t count = 1;
      while (count < values.size() && values[count].name == first.name) ++count;
      json_.escaped_key(first.name);
      if (first.kind != NamedValue::Kind::kText) {
        json_.value(first.kind == NamedValue::Kind::kWithheld);
      } else if (count == 1) {
        json_.value(first.text);
      } else {
        json_.begin_array();
        for (const NamedValue& each : values.first(count)) json_.value(each.text);
        json_.end_array();
      }
      values = values.subspan(count);
    }
    json_.end_object();
  }

  BasicJsonWriter<LineCursor> json_;
};

// People read this form, so it leaves out what the request lacks.
void write_text(const NamedValue& value, LineCursor& line) {
  if (value.kind == NamedValue::Kind::kAbsent) return;
  constexpr std::array<std::string_view, 3> kLeads = {" matched_on.headers.", " matched_on.query.",
                                                      " "};
  line.text_value(kLeads[static_cast<size_t>(value.group)], value.name);
  line.text_value("=", value.kind == NamedValue::Kind::kText ? value.text : "true");
}

std::string_view without_query(std::string_view target) { return take_until(target, '?'); }

}  // namespace

std::string_view LineFormatter::json(const AccessRecord& record, LogTime time) {
  LineCursor line(line_.get());
  JsonLine json(line);
  json.string("time", timestamp(time));
  json.string("request_id", record.request_id);
  json.string("client", record.client);
  json.string("listener", record.listener);
  json.string("method", record.method);
  json.string("scheme", record.scheme);
  json.string("host", record.host);
  json.string("path", without_query(record.path), kLongestPath);
  json.string("protocol", record.protocol);
  json.string("route", record.route);
  json.string_if_set("version", record.version);
  json.string_if_set("requested_version", record.requested_version);
  json.string_if_set("consumer", record.consumer);
  json.number("status", record.status);
  if (record.grpc_status) json.number("grpc_status", *record.grpc_status);
  json.number("bytes_in", record.bytes_in);
  json.number("bytes_out", record.bytes_out);
  json.milliseconds("duration_ms", record.duration);
  json.string_if_set("cache", record.cache);
  json.string_if_set("cache_reason", record.cache_reason);
  json.string_if_set("upstream", record.upstream);
  json.string_if_set("server", record.server);
  if (record.attempts > 0) {
    json.milliseconds("upstream_duration_ms", record.upstream_duration);
    json.number("attempts", record.attempts);
  }
  json.string_if_set("user_agent", record.user_agent);
  json.string_if_set("trace_id", record.trace_id);
  json.string_if_set("plugin", record.plugin);
  json.string_if_set("reason", record.reason);
  json.string_if_set("error", record.error);
  json.string_if_set("error_detail", record.error_detail);
  json.string_if_set("ended_by", record.ended_by);
  json.string_if_set("phase", record.phase);
  json.string_if_set("dropped_trailers", record.dropped_trailers);
  json.matched_on(record.matched_on);
  for (const NamedValue& field : record.fields) json.own_field(field);
  json.end();
  line.push_back('\n');
  return line.view();
}

std::string_view LineFormatter::text(const AccessRecord& record, LogTime time) {
  LineCursor line(line_.get());
  line.append(timestamp(time));
  line.text_value(" ", record.client);
  line.text_value(" ", record.method);
  line.text_value(" ", without_query(record.path), kLongestPath);
  line.number(" ", record.status);
  line.milliseconds(" ", record.duration);
  line.append("ms");
  line.text_value_if_set(" route=", record.route);
  line.text_value_if_set(" version=", record.version);
  line.text_value_if_set(" requested_version=", record.requested_version);
  line.text_value_if_set(" consumer=", record.consumer);
  line.text_value_if_set(" plugin=", record.plugin);
  line.text_value_if_set(" reason=", record.reason);
  if (record.grpc_status) line.number(" grpc_status=", *record.grpc_status);
  line.text_value_if_set(" error=", record.error);
  line.text_value_if_set(" error_detail=", record.error_detail);
  line.text_value_if_set(" ended_by=", record.ended_by);
  line.text_value_if_set(" phase=", record.phase);
  line.text_value_if_set(" dropped_trailers=", record.dropped_trailers);
  line.text_value_if_set(" cache=", record.cache);
  line.text_value_if_set(" cache_reason=", record.cache_reason);
  line.text_value_if_set(" upstream=", record.upstream);
  line.text_value_if_set(" server=", record.server);
  if (record.attempts > 0) {
    line.milliseconds(" upstream_duration_ms=", record.upstream_duration);
    line.number(" attempts=", record.attempts);
  }
  line.number(" bytes_in=", record.bytes_in);
  line.number(" bytes_out=", record.bytes_out);
  line.text_value_if_set(" scheme=", record.scheme);
  line.text_value_if_set(" host=", record.host);
  line.text_value_if_set(" listener=", record.listener);
  line.text_value_if_set(" protocol=", record.protocol);
  line.text_value_if_set(" request_id=", record.request_id);
  line.text_value_if_set(" trace_id=", record.trace_id);
  line.text_value_if_set(" user_agent=", record.user_agent);
  for (const NamedValue& value : record.matched_on) write_text(value, line);
  for (const NamedValue& field : record.fields) write_text(field, line);
  line.push_back('\n');
  return line.view();
}

// Not gmtime_r, which takes a lock and may read the time zone's file.
std::string_view LineFormatter::timestamp(LogTime time) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  if (second != stamped_second_) {
    stamped_second_ = second;
    const auto day = std::chrono::floor<std::chrono::days>(second);
    const std::chrono::year_month_day date(day);
    const std::chrono::hh_mm_ss clock(second - day);
    stamp_ = {"YYYY-MM-DDThh:mm:ss.fffZ"};
    put_digits(stamp_.data(), 4, static_cast<int>(date.year()));
    put_digits(&stamp_[5], 2, static_cast<unsigned>(date.month()));
    put_digits(&stamp_[8], 2, static_cast<unsigned>(date.day()));
    put_digits(&stamp_[11], 2, clock.hours().count());
    put_digits(&stamp_[14], 2, clock.minutes().count());
    put_digits(&stamp_[17], 2, clock.seconds().count());
  }
  put_digits(&stamp_[20], 3, (time - second).count());
  return {stamp_.data(), stamp_.size() - 1};
}

}  // namespace waypost::telemetry
