#include "waypost/config/sections/log.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <string_view>

#include "waypost/base/text.h"
#include "waypost/config/wording.h"

namespace waypost::config {
namespace {

constexpr auto kOwnFields = std::to_array<std::string_view>(
    {"attempts",     "bytes_in", "bytes_out",  "cache",
     "cache_reason", "client",   "consumer",   "dropped_trailers",
     "duration_ms",  "ended_by", "error",      "error_detail",
     "grpc_status",  "host",     "listener",   "matched_on",
     "method",       "path",     "phase",      "plugin",
     "protocol",     "reason",   "request_id", "requested_version",
     "route",        "scheme",   "server",     "status",
     "time",         "trace_id", "upstream",   "upstream_duration_ms",
     "user_agent",   "version"});

void read_access_log(const Value& value, LogSettings& log) {
  const std::string word = value.is_false() ? "off" : value.nonempty_string().value_or("stdout");
  if (word == "stdout") return;
  if (word == "off") {
    log.access = AccessLog::kOff;
    return;
  }
  // These would quietly become the names of files.
  static constexpr std::array<std::string_view, 1> kStdout = {"stdout"};
  if (closest(word, kStdout) || word == "stderr" || word == "on" || word == "none") {
    value.error(R"(expected "stdout", "off" or a path; for a file of this name, write )" +
                quote("./" + word));
  }
  log.access = AccessLog::kFile;
  log.access_path = value.path().value_or("");
}

void check_field_name(const Value& entry) {
  static constexpr ByteSet kNameBytes([](char c) { return is_alnum(c) || is_one_of(c, "-_.@"); });
  const std::string_view name = entry.key();
  if (name.empty() || name.size() > LogField::kLongestName || !kNameBytes.contains_all(name)) {
    entry.key_error("a log field's name is up to " + std::to_string(LogField::kLongestName) +
                    R"( letters, digits, "-", "_", "." and "@")");
  } else if (std::ranges::count(kOwnFields, name) > 0) {
    entry.key_error("the log has a field " + quote(name) + " already; choose another name");
  }
}

std::vector<LogField> read_fields(const Value& value) {
  std::vector<LogField> fields;
  const std::vector<Value> entries = value.table().entries();
  if (entries.size() > LogField::kMost) {
    entries[LogField::kMost].key_error("the log takes at most " + std::to_string(LogField::kMost) +
                                       " fields of your own");
  }
  for (const Value& entry : entries) {
    check_field_name(entry);
    if (std::optional<routing::Template> text = entry.text_template())
      fields.push_back({std::string(entry.key()), std::move(*text)});
  }
  return fields;
}

uint64_t fields_digest(const std::vector<LogField>& fields) {
  return digest_of_set(fields,
                       [](const LogField& field) { return digest_of(field.name, field.value); });
}

}  // namespace

const Keys<LogSettings>& log_keys() {
  static const Keys<LogSettings> keys({
      {"access",
       kWhole,
       takes::or_false(takes::string())
           .read_by(read_access_log)
           .compared_by(
               [](const LogSettings& log) { return digest_of(log.access, log.access_path); }),
       R"(Where the access log goes: `"stdout"`, `"off"`, or the path of a file.)",
       {.default_in_words = R"(`"stdout"`)"}},
      {"format",
       &LogSettings::format,
       takes::choice("format", {"json", "text"}),
       "The form of the log's lines.",
       {.default_in_words = R"(`"text"` on a terminal, `"json"` elsewhere)"}},
      {"fields", &LogSettings::fields,
       takes::map(takes::text_template()).read_by(read_fields).compared_by(fields_digest),
       R"(Up to 16 more fields for each line, as in `{ referer = "${header.referer}" }`.)"},
  });
  return keys;
}

}  // namespace waypost::config
