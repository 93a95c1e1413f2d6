#include "waypost/telemetry/access_log/line_formatter.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <random>
#include <string>
#include <vector>

#include "tests/support/text.h"
#include "waypost/telemetry/recent/packed_record.h"

namespace waypost::telemetry {
namespace {

using namespace std::chrono_literals;

constexpr LogTime kLeapDay = std::chrono::sys_days(2028y / 2 / 29) + 23h + 59min + 59s + 7ms;

using enum NamedValue::Group;
using enum NamedValue::Kind;

constexpr auto kMatchedOn = std::to_array<NamedValue>({{"x-a", "1", kHeader},
                                                       {"x-a", "2", kHeader},
                                                       {"x-b", "", kHeader, kAbsent},
                                                       {"key", "", kQuery, kWithheld},
                                                       {"x-a", "3", kQuery}});
constexpr auto kOwnFields = std::to_array<NamedValue>({{"plan", "gold star"}});

constexpr AccessRecord kFullRecord{.request_id = "r1",
                                   .client = "192.0.2.7",
                                   .listener = "public",
                                   .method = "GET",
                                   .host = "api.example",
                                   .path = "/users/7?token=secret",
                                   .protocol = "HTTP/1.1",
                                   .user_agent = "curl/8 (x)",
                                   .route = "user",
                                   .version = "2.1.0",
                                   .consumer = "mobile",
                                   .scheme = "https",
                                   .requested_version = "^2",
                                   .matched_on = kMatchedOn,
                                   .fields = kOwnFields,
                                   .status = 504,
                                   .grpc_status = 0,
                                   .bytes_in = 3,
                                   .bytes_out = 120,
                                   .duration = 12'045us,
                                   .upstream = "users",
                                   .server = "192.0.2.1:80",
                                   .upstream_duration = 900us,
                                   .attempts = 2,
                                   .error = "timeout",
                                   .ended_by = "gateway",
                                   .phase = "head",
                                   .reason = "No."};

AccessRecord record_full_of(std::string_view text) {
  static std::vector<NamedValue> fields;
  fields.assign(AccessRecord::kMostFields, {text.substr(0, AccessRecord::kLongestFieldName), text});
  return {text, text, text, text, text,   text, text, text,         text, text, text, text, text,
          text, text, text, {},   fields, 200,  0,    Fault::kNone, 0,    0,    {},   {},   text,
          text, text, text, {},   1,      text, text, text,         text, text, text};
}

TEST(LineFormatterTest, JsonHasEveryFieldButNoQuery) {
  EXPECT_EQ(LineFormatter().json(kFullRecord, kLeapDay),
            R"({"time":"2028-02-29T23:59:59.007Z","request_id":"r1","client":"192.0.2.7",)"
            R"("listener":"public","method":"GET","scheme":"https","host":"api.example",)"
            R"("path":"/users/7","protocol":"HTTP/1.1","route":"user","version":"2.1.0",)"
            R"("requested_version":"^2","consumer":"mobile","status":504,"grpc_status":0,)"
            R"("bytes_in":3,"bytes_out":120,"duration_ms":12.045,"upstream":"users",)"
            R"("server":"192.0.2.1:80","upstream_duration_ms":0.900,"attempts":2,)"
            R"json("user_agent":"curl/8 (x)","reason":"No.","error":"timeout",)json"
            R"("ended_by":"gateway","phase":"head","matched_on":{"headers":{"x-a":["1","2"],)"
            R"("x-b":false},"query":{"key":true,"x-a":"3"}},"plan":"gold star"})"
            "\n");
}

TEST(LineFormatterTest, TextHasEveryFieldButNoQuery) {
  EXPECT_EQ(LineFormatter().text(kFullRecord, kLeapDay),
            "2028-02-29T23:59:59.007Z 192.0.2.7 GET /users/7 504 12.045ms route=user "
            "version=2.1.0 requested_version=^2 consumer=mobile reason=No. grpc_status=0 "
            "error=timeout ended_by=gateway phase=head "
            "upstream=users server=192.0.2.1:80 upstream_duration_ms=0.900 attempts=2 bytes_in=3 "
            "bytes_out=120 scheme=https host=api.example listener=public protocol=HTTP/1.1 "
            "request_id=r1 user_agent=\"curl/8 (x)\" matched_on.headers.x-a=1 "
            "matched_on.headers.x-a=2 matched_on.query.key=true matched_on.query.x-a=3 "
            "plan=\"gold star\"\n");
}

TEST(LineFormatterTest, APackedRecordGivesTheSameLine) {
  const std::string huge(100'000, 'x');
  for (const AccessRecord& record : {AccessRecord(), kFullRecord, record_full_of(huge)}) {
    std::string packed(kLongestPackedRecord, '\0');
    packed.resize(static_cast<size_t>(pack(record, kLeapDay, packed.data()) - packed.data()));
    std::string_view rest = packed;
    UnpackedRecord unpacked;
    unpacked.take_from(rest);
    EXPECT_EQ(rest, "");
    EXPECT_EQ(LineFormatter().json(unpacked.record(), unpacked.time()),
              LineFormatter().json(record, kLeapDay));
  }
}

TEST(LineFormatterTest, ARequestThatWasNeverParsedStillMakesALine) {
  LineFormatter formatter;
  EXPECT_EQ(formatter.text({.status = 400}, kLeapDay),
            "2028-02-29T23:59:59.007Z - - - 400 0.000ms bytes_in=0 bytes_out=0\n");
  EXPECT_EQ(test::json_member(formatter.json({.status = 400}, kLeapDay), "status"), "400");
}

TEST(LineFormatterTest, TheTimeMovesOn) {
  LineFormatter formatter;
  EXPECT_TRUE(formatter.text({}, kLeapDay + 992ms).starts_with("2028-02-29T23:59:59.999Z"));
  EXPECT_TRUE(formatter.text({}, kLeapDay + 993ms).starts_with("2028-03-01T00:00:00.000Z"));
}

TEST(LineFormatterTest, RequestTextCannotForgeAField) {
  const AccessRecord record{.user_agent = "\" status=200\n\x1b\\é"};
  LineFormatter formatter;
  EXPECT_EQ(test::json_member(formatter.json(record, kLeapDay), "user_agent"), record.user_agent);
  EXPECT_THAT(std::string(formatter.text(record, kLeapDay)),
              testing::HasSubstr(R"(user_agent="\x22 status=200\x0a\x1b\x5c\xc3\xa9")"));
}

TEST(LineFormatterTest, LongValuesAreCutAndMarked) {
  const std::string huge(100'000, '\x01');
  LineFormatter formatter;
  const std::string_view line = formatter.json(record_full_of(huge), kLeapDay);
  EXPECT_LE(line.size(), LineFormatter::kLongestLine);
  EXPECT_EQ(test::json_member(line, "path"), huge.substr(0, AccessRecord::kLongestPath) + "...");
  EXPECT_EQ(test::json_member(line, "host"), huge.substr(0, AccessRecord::kLongestValue) + "...");
  EXPECT_LE(formatter.text(record_full_of(huge), kLeapDay).size(), LineFormatter::kLongestLine);
}

TEST(LineFormatterTest, AnyBytesGiveOneWellFormedLine) {
  std::mt19937 random(1);
  LineFormatter formatter;
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < ' '; };
  for (int round = 0; round < 100; ++round) {
    std::string bytes(random() % 600, 0);
    for (char& byte : bytes) byte = static_cast<char>(random());
    const std::string_view json = formatter.json(record_full_of(bytes), kLeapDay);
    ASSERT_EQ(test::json_member(json, "status"), "200");
    ASSERT_EQ(std::ranges::count_if(json, is_control), 1);
    const std::string_view text = formatter.text(record_full_of(bytes), kLeapDay);
    ASSERT_EQ(std::ranges::count_if(text, is_control), 1);
  }
}

}  // namespace
}  // namespace waypost::telemetry
