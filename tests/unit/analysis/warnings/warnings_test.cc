#include "waypost/analysis/warnings/warnings.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <utility>
#include <vector>

#include "tests/unit/analysis/diff/tables.h"
#include "tests/unit/routing/table.h"

namespace waypost::analysis {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> warnings_for(const tables::Routes& routes, const std::string& rest = "") {
  std::vector<std::string> lines;
  for (const auto& warning : find_warnings(*tables::load(routes, rest))) {
    lines.push_back(warning.headline());
  }
  return lines;
}

TEST(Warnings, NameTheRoutesThatTakeAllOfAnothersRequests) {
  EXPECT_THAT(warnings_for({"path='/:o(a|b)'", "path='/a'", "path='/b'"}),
              ElementsAre(AllOf(HasSubstr("t.toml:1:1: warning: route \"/:o(a|b)\" can never win"),
                                HasSubstr("\"/a\" (t.toml:4:1) or \"/b\" (t.toml:7:1)"))));
  EXPECT_THAT(warnings_for({"path='/:id'", "path='/:any(.+)'"}), ElementsAre(HasSubstr("never")));
  EXPECT_THAT(warnings_for({"prefix='/a'", "path='/a'", "path='/a/*'"}),
              ElementsAre(HasSubstr("never")));
}

TEST(Warnings, SpareARouteThatWinsAnything) {
  EXPECT_THAT(warnings_for({"path='/:o(a|b)'", "path='/a'"}), IsEmpty());
  EXPECT_THAT(warnings_for({"prefix='/a'", "path='/a/*'"}), IsEmpty());
  EXPECT_THAT(warnings_for({"path='/:id'", "path='/:id([^!]+)'"}), IsEmpty());
  EXPECT_THAT(warnings_for({"path='/a'; methods='GET'", "path='/a'; methods='HEAD'", "path='/a'"}),
              IsEmpty());
  EXPECT_THAT(warnings_for({"path='/a'; version='1.0.0'", "path='/a'; version='1.1.0'"}),
              IsEmpty());
}

TEST(Warnings, NameBothLinesOfATie) {
  EXPECT_THAT(warnings_for({"path='/:a([0-9]+)'", "path='/:b([0-9a-f]+)'"}),
              ElementsAre(AllOf(HasSubstr("t.toml:1:1"), HasSubstr("t.toml:4:1"),
                                HasSubstr("on GET /1,"), HasSubstr("priority"))));
  EXPECT_THAT(warnings_for({"path='/'; hosts=['a','b']", "path='/'; hosts=['b','c']"}),
              ElementsAre(HasSubstr("on GET http://b/,")));
}

TEST(Warnings, SeeNoTieWhereSomethingElseDecides) {
  EXPECT_THAT(warnings_for({"path='/:a([0-9]+)'", "path='/:b([a-z]+)'"}), IsEmpty());
  EXPECT_THAT(warnings_for({"path='/:a([0-9]+)/x'", "path='/:b([0-9a-f]+)/:y'"}), IsEmpty());
  EXPECT_THAT(warnings_for({"path='/'; hosts='a.test'", "path='/'; hosts='*.test'"}), IsEmpty());
}

TEST(Warnings, FollowPriorityAndFieldConditions) {
  const std::string by_x = "path='/'; headers={x=true}";
  EXPECT_THAT(warnings_for({by_x, "path='/'; headers={y=true}"}),
              ElementsAre(HasSubstr("on GET / -H 'x: 1' -H 'y: 1'")));
  EXPECT_THAT(warnings_for({by_x, "path='/'; headers={y=true}; priority=1"}), IsEmpty());
  EXPECT_THAT(warnings_for({"path='/'; headers={x='a'}", "path='/'; headers={x='b'}"}), IsEmpty());
  EXPECT_THAT(warnings_for({by_x, "path='/'; priority=1"}), ElementsAre(HasSubstr("never win")));
}

TEST(Warnings, FollowListsWildcardsAndPathRegexes) {
  const std::string js = R"(path_regex='.*\.js')";
  const std::vector<std::pair<tables::Routes, std::string>> cases = {
      {{"path=['/a','/b']", "path='/b'; priority=1"},
       R"(the pattern "/b" of route "/a /b" can never)"},
      {{"path='/*f.js'", "path='/*g.js'; priority=1"}, "can never win"},
      {{js, "prefix='/'; priority=1"}, "can never win"},
      {{js, "path_regex='/a/.*'"}, "is ambiguous"},
      {{"path='/abc*'", "path='/*f.js'"}, "is ambiguous"},
      {{"prefix=['/a','/b']; headers={x=true}", "prefix=['/a','/b']; headers={y=true}"},
       "is ambiguous"},
      {{"prefix=['/a','/b']; plugins='g'", "prefix=['/a/x','/b/x']"}, "gets around the guard"},
      {{"prefix='/a'; plugins='g'", "prefix='/a';" + js}, "by its path_regex"},
      {{js + "; respond={status=403}", "prefix='/a'"}, "is not blocked"},
      {{"prefix='/api'; path_regex='/v[0-9]/.*'"}, R"(matches no path that "/api" takes)"},
  };
  for (const auto& [routes, words] : cases) {
    EXPECT_THAT(warnings_for(routes, "[plugin.g]\ntype='guard'"), ElementsAre(HasSubstr(words)))
        << testing::PrintToString(routes);
  }
  EXPECT_THAT(warnings_for({js, "prefix='/'", "path='/a/*f.js'", "path='/a/*f.css'", "path='/a/*'",
                            "path=['/b/:x([0-9]+)','/b/:y([0-9a-f]+)']"}),
              IsEmpty());
  EXPECT_THAT(warnings_for({js, "path='/*f.js'"}), IsEmpty());
  EXPECT_THAT(warnings_for({"prefix='/:p'; path_regex='.*/b'", "path='/:p/*'"}), IsEmpty());
  EXPECT_THAT(warnings_for({"prefix='/api'; path_regex='/API/.*'"}, "[routing]\nignore_case=true"),
              IsEmpty());
}

TEST(Warnings, OfferARepeatForARegexOfOneCharacter) {
  EXPECT_THAT(warnings_for({"path='/:id(^[0-9]$)'"}), ElementsAre(HasSubstr("write \"[0-9]+\"")));
  EXPECT_THAT(warnings_for({"path='/:id([0-9]{1})'", "path='/a/:b(x|y)'"}), IsEmpty());
}

TEST(Warnings, RealTablesHaveNone) {
  for (const std::string name : {"gitea", "github", "kubernetes", "twilio"}) {
    tables::Routes routes;
    for (const std::string& line : routing::outside_data("routes/" + name + ".routes")) {
      const size_t space = line.find(' ');
      routes.push_back("methods='" + line.substr(0, space) + "'; path='" + line.substr(space + 1) +
                       "'");
    }
    if (routes.empty()) GTEST_SKIP() << "the real route tables are not here";
    EXPECT_THAT(warnings_for(routes), IsEmpty()) << name;
  }
}

TEST(Warnings, PointOutLikelySlipsInAPattern) {
  EXPECT_THAT(warnings_for({"path='/a '"}), ElementsAre(HasSubstr("ends in a space")));
  EXPECT_THAT(warnings_for({"path='/f/:user-id'"}),
              ElementsAre(HasSubstr(R"("user" and then the text "-id")")));
  EXPECT_THAT(warnings_for({"path='/e/<id>'", "path='/g/<int:id>'"}),
              ElementsAre(HasSubstr("angle brackets"), HasSubstr("angle brackets")));
  EXPECT_THAT(warnings_for({"path='/a%20'", "path='/b/:user%2Did'", "path='/c/:from-:to'",
                            "path='/d/%3Cid%3E'", "path='/e/:id((?P<n>x+))'"}),
              IsEmpty());
}

}  // namespace
}  // namespace waypost::analysis
