#include <gmock/gmock.h>

#include <set>
#include <string>
#include <variant>

#include "tests/unit/config/tables.h"

namespace waypost::config {
namespace {

using testing::ElementsAre;
using testing::Pair;

std::shared_ptr<const Settings> table_with(const std::string& text) {
  return settings_of(text + "\n" + kListener + kRoute);
}

TEST(FieldConditions, TakeValuesPresenceAndExpressions) {
  EXPECT_EQ(route_with("path = '/'\nrespond = {}\nquery = { Q = '1' }\n"
                       "headers = { A = ['x', 'y'], b = true, c = false, d = { regex = 'z.*' } }")
                ->name,
            "/ headers=!c,a=x|y,b,d~(z.*) query=Q=1");
}

TEST(Lifecycles, ReadEverySpellingOfADateAlike) {
  const WallTime expected(std::chrono::seconds(1'814'313'600));
  for (const std::string date :
       {"2027-06-30", "2027-06-30T00:00:00Z", "2027-06-30 00:00:00", "2027-06-29T19:30:00-04:30"}) {
    for (const std::string& written : {date, "'" + date + "'"}) {
      const auto route = route_with("path = '/'\nrespond = {}\nsunset = " + written);
      EXPECT_EQ(route->rule.sunset, expected) << written;
      EXPECT_EQ(route->lifecycle->sunset, expected) << written;
    }
  }
  EXPECT_EQ(route_with("path = '/'\nrespond = {}")->lifecycle, nullptr);
}

TEST(FileActions, HaveAnIndexUnlessItIsTurnedOff) {
  const auto files = [](const std::string& keys) {
    return action_of<actions::Files>(
        route_with("prefix = '/'\nfiles = { root = '.'" + keys + " }"));
  };
  EXPECT_EQ(files("").index, std::vector<std::string>{"index.html"});
  EXPECT_TRUE(files(", index = false").index.empty());
  EXPECT_EQ(files(", fallback = './app/main.html'").fallback, "app/main.html");
}

TEST(RouteFingerprints, CoverEveryKey) {
  const std::vector<std::string> variants = {
      "upstream = 'users'",
      "upstream = 'users'\nrewrite_location = false",
      "upstream = 'users'\npriority = -1",
      "upstream = 'users'\nheaders = { a = true }",
      "upstream = 'users'\nquery = { a = true }",
      "upstream = 'users'\ndeprecated = 2027-01-01",
      "upstream = 'users'\nsunset = 2027-01-01",
      "upstream = 'users'\nmigration = '/docs'",
      "files = { root = '.' }",
      "files = { root = '..' }",
      "files = { root = '.', index = 'a' }",
      "files = { root = '.', fallback = 'a' }",
  };
  std::set<uint64_t> fingerprints;
  for (const std::string& keys : variants) {
    fingerprints.insert(route_with("name = 'r'\nprefix = '/'\n" + keys)->fingerprint);
  }
  EXPECT_EQ(fingerprints.size(), variants.size());
}

TEST(RouterSections, FillTheRoutersOptions) {
  const auto settings = table_with(
      "routing = { ignore_case = true, ignore_trailing_slash = true }\n"
      "versioning = { header = false, query = 'v', default = '^2' }");
  const routing::RouterOptions& options = settings->router.options();
  EXPECT_TRUE(options.ignore_case && options.ignore_trailing_slash);
  EXPECT_EQ(options.version_header, "");
  EXPECT_EQ(options.version_query, "v");
  EXPECT_EQ(options.default_range, "^2");
  EXPECT_EQ(table_with("versioning.default = 'oldest'")->router.options().default_range, "");
}

TEST(ErrorPages, KeepTheirStatusUnlessTheyStateOne) {
  const auto settings = table_with("[errors.404]\nbody = 'gone'\n[errors.502]\nstatus = 503");
  EXPECT_EQ(settings->errors.at(404).status, 404);
  EXPECT_EQ(settings->errors.at(404).body.constant_text(), "gone");
  EXPECT_EQ(settings->errors.at(502).status, 503);
}

TEST(TestsInATable, HoldTheirExpectations) {
  const auto settings = table_with(R"([[test]]
    request = "get  /a?b"
    headers = { A = ["1", "2"] }
    listener = ":8080"
    at = 1970-01-02
    expect = { route = false, status = 404, params = { id = '"' }, plugins = "p", rejected = ["a", { route = "b" }] })");
  const RouteTest& test = settings->tests.at(0);
  EXPECT_EQ(test.method + " " + test.url + " " + test.listener, "GET /a?b :8080");
  EXPECT_THAT(test.headers, ElementsAre(Pair("A", "1"), Pair("A", "2")));
  EXPECT_EQ(test.at, WallTime(std::chrono::days(1)));
  std::vector<std::pair<std::string, Expectation::Content>> fields;
  fields.reserve(test.expect.size());
  for (const Expectation& one : test.expect) fields.emplace_back(one.field, one.content);
  const decltype(fields) wanted = {
      {"route", {}},
      {"status", 404},
      {"params", Expectation::Params{{"id", "\""}}},
      {"plugins", std::vector<std::string>{"p"}},
      {"rejected", std::vector<ExpectedRejection>{{"a", ""}, {"b", ""}}}};
  EXPECT_EQ(fields, wanted);
}

TEST(TheLanguage, RefusesMistakesOneByOne) {
  const std::string route = "[[route]]\npath = '/'\nrespond = {}\n";
  const std::string files = "[[route]]\nprefix = '/'\nfiles = ";
  const std::string test = "[[test]]\nrequest = 'GET /'\n";
  expect_one_error_each(
      {
          {route + "headers = { 'a b' = true }", "4:13", "not a header name"},
          {route + "headers = { a = '1', A = '2' }", "4:22", "twice"},
          {route + "headers = { Host = 'a' }", "4:13", "\"hosts\""},
          {route + "query = { a = [] }", "4:15", "empty list"},
          {route + "query = { a = 1 }", "4:15", "in quotes"},
          {route + "query = { a = { regexp = 'x' } }", "4:17", "did you mean \"regex\""},
          {route + "sunset = '01/02/2027'", "4:10", "year-month-day"},
          {route + "sunset = '2027-02-30'", "4:10", "year-month-day"},
          {route + "sunset = 12:00:00", "4:10", "year-month-day"},
          {route + "sunset = 2027-01-01\ndeprecated = 2027-01-02", "4:10", "earlier"},
          {route + "migration = 'https://a/>'", "4:24", "percent-encode"},
          {route + "rewrite_location = false", "4:1", "applies only"},
          {files + "'public'", "3:9", "takes a table"},
          {files + "{ root = 'absent' }", "3:18", "No such file"},
          {files + "{ root = '/dev/null' }", "3:18", "not a directory"},
          {files + "{ root = '.', fallback = '../a' }", "3:34", "\"..\""},
          {files + "{ root = '.', index = 'a/.b' }", "3:31", "a dot"},
          {"[[route]]\npath = '/'\nfiles = { root = '.' }", "2:1", "needs \"prefix\""},
          {"versioning.default = 'latest'", "1:22", "\"oldest\""},
          {"routing\u00A0= {}", "1:8", "no-break space"},
          {"[routing]\r[log]", "1:11", "CR alone"},
          {"[errors.200]", "1:9", "400 to 599"},
          {"[errors.404]\nbody = '${param.id}'", "2:8", "no route"},
          {test + "expect = {}", "3:10", "must expect"},
          {test + "expect = { rout = 'a' }", "3:12", "did you mean \"route\""},
          {test + "expect = { status = '200' }", "3:21", "whole number"},
          {test + "listener = 'x'\nexpect.status = 200", "3:12", "unknown listener"},
          {"[[test]]\nrequest = '/a'\nexpect.status = 200", "2:11", "a method"},
      },
      std::string(kListener) + kRoute);
}

}  // namespace
}  // namespace waypost::config
