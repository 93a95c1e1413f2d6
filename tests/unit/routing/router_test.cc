#include "waypost/routing/router.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <vector>

#include "tests/unit/routing/table.h"

namespace waypost::routing {
namespace {

TEST(Router, AParameterTakesAWholeSegmentThatBeginsLikeAStaticOne) {
  EXPECT_EQ((Table{"/team", "/:page"}.ask("/temp")), "#1 page=temp");
  EXPECT_EQ((Table{"/doc/intro", "/doc/:id/edit", "/:x"}.ask("/doc/intros/edit")), "#1 id=intros");
  EXPECT_EQ((Table{"/:x", "/doc/:id/edit", "/doc/intro"}.ask("/doc/intro/edit")), "#1 id=intro");
}

TEST(Router, NamesBelongToTheRule) {
  EXPECT_EQ((Table{"/u/:id/a", "/u/:name/b"}.ask("/u/7/b")), "#1 name=7");
}

TEST(Router, AParameterIsNeverEmpty) { EXPECT_EQ((Table{"/:id", "/:any(.*)"}.ask("/")), "404"); }

TEST(Router, AWildcardNeedsItsSlash) {
  const Table table{"/p/one", "/p/*"};
  EXPECT_EQ(table.ask("/p/one/"), "#1 rest=one/");
  EXPECT_EQ(table.ask("/p/"), "#1 rest=");
  EXPECT_EQ(table.ask("/p"), "404");
}

TEST(Router, APrefixEndsAtASegmentBoundary) {
  const Table table{"prefix:/shop", "prefix:/t/:tenant/"};
  for (const char* path : {"/shop", "/shop/", "/shop/a/b"}) EXPECT_EQ(table.ask(path), "#0");
  EXPECT_EQ(table.ask("/shopping"), "404");
  EXPECT_EQ(table.ask("/t/x"), "#1 tenant=x");
}

TEST(Router, InAMixedSegmentEarlierParametersTakeAsMuchAsTheyCan) {
  EXPECT_EQ(Table{"/:name.:ext"}.ask("/a.tar.gz"), "#0 name=a.tar ext=gz");
  EXPECT_EQ(Table{"/:name.:ext"}.ask("/a.b."), "#0 name=a ext=b.");
  EXPECT_EQ(Table{"/:name.:ext"}.ask("/.b"), "404");
  EXPECT_EQ(Table{"/:base...:head"}.ask("/1.0....x"), "#0 base=1.0. head=x");
  EXPECT_EQ(Table{"/:n([0-9]+)-:slug"}.ask("/12-a-b"), "#0 n=12 slug=a-b");
  EXPECT_EQ(Table{"/:n([0-9]+):unit(px|em)"}.ask("/12em"), "#0 n=12 unit=em");
  EXPECT_EQ(Table{"/jobs/:id::cancel"}.ask("/jobs/7:cancel"), "#0 id=7");
  EXPECT_EQ(Table{"/Items(:id)"}.ask("/Items(7)"), "#0 id=7");
  EXPECT_EQ(Table{"/xy:mid(.+)yz"}.ask("/xyz"), "404");
}

TEST(Router, ALongSegmentFullOfSeparatorsIsStillSplitRightly) {
  const Table table{"/:a(^([a-z-])+$)-:b([a-z-]+)-:c([0-9][a-z-]*)"};
  const std::string dashes(8000, '-');
  EXPECT_EQ(table.ask("/" + dashes + dashes), "404");
  EXPECT_EQ(table.ask("/x-y-z-1" + dashes), "#0 a=x-y b=z c=1" + dashes);
}

TEST(Router, ARegexCoversTheWholeDecodedValueAsBytes) {
  const Table table{"/n/:id([0-9]+)",    "/s/:o(asc|desc)", R"(/t/:gmt(^\+[0-9]{1,2}$))",
                    "/g/:a((x)(y)+)/:b", "/b/:two(..)",     "/c/:p([^/)]+)"};
  EXPECT_EQ(table.ask("/n/a1b"), "404");
  EXPECT_EQ(table.ask("/n/1%0A"), "404");
  EXPECT_EQ(table.ask("/s/ascend"), "404");
  EXPECT_EQ(table.ask("/s/%61sc"), "#1 o=asc");
  EXPECT_EQ(table.ask("/t/%2B10"), "#2 gmt=+10");
  EXPECT_EQ(table.ask("/g/xyy/z"), "#3 a=xyy b=z");
  EXPECT_EQ(table.ask("/b/%0A%FF"), "#4 two=\n\xff");
  EXPECT_EQ(table.ask("/c/a"), "#5 p=a");
}

TEST(Router, AnOptionalParameterMayBeLeftOutWithItsSlash) {
  const Table table{"/posts/:id?", "/:n([0-9]+)?"};
  EXPECT_EQ(table.ask("/posts"), "#0");
  EXPECT_EQ(table.ask("/posts/7"), "#0 id=7");
  EXPECT_EQ(table.ask("/posts/"), "404");
  EXPECT_EQ(table.ask("/"), "#1");
}

TEST(Router, AnEscapeInAPatternMeansItsByte) {
  const Table table{"/a%20b", "/c%2Fd"};
  EXPECT_EQ(table.ask("/%61%20b"), "#0");
  EXPECT_EQ(table.ask("/c%2fd"), "#1");
  EXPECT_EQ(table.ask("/c/d"), "404");
}

TEST(Router, ValuesAndTheRestOfAPrefixAreAlsoGivenStillEncoded) {
  const Table table{"prefix:/p/:a.:b", "/w/*"};
  TestRequest request("/%70//x%20%2Ey%2F//z%20/");
  const Match match = table.router().match(request.get(), request.arena());
  ASSERT_EQ(match.parameters.size(), 2);
  EXPECT_EQ(match.parameters[0].raw, "x%20");
  EXPECT_EQ(match.parameters[1].raw, "y%2F");
  EXPECT_EQ(match.prefix, "/%70//x%20%2Ey%2F");
  EXPECT_EQ(match.rest, "//z%20/");

  TestRequest below("/w/a%2Fb/c");
  const Parameter rest = table.router().match(below.get(), below.arena()).parameters.front();
  EXPECT_EQ(rest.value, "a/b/c");
  EXPECT_EQ(rest.raw, "a%2Fb/c");
}

TEST(Router, CaseAndTrailingSlashCountUnlessIgnored) {
  const std::vector<std::string> rules = {"/Users/:id.JSON", "/dir/", "/files/*"};
  const Table strict(rules, {});
  const Table lax(rules, {.ignore_case = true, .ignore_trailing_slash = true});
  for (const char* path : {"/users/Al.JSON", "/Users/Al.json", "/Users/Al.JSON/"}) {
    EXPECT_EQ(strict.ask(path), "404");
    EXPECT_EQ(lax.ask(path), "#0 id=Al");
  }
  EXPECT_EQ(strict.ask("/dir"), "404");
  EXPECT_EQ(lax.ask("/dir"), "#1");
  EXPECT_EQ(lax.ask("/files"), "#2 rest=");
  EXPECT_EQ(lax.ask("/files/A/"), "#2 rest=A/");
}

// Each rule in turn wins once those before it are removed, whichever way round they are listed.
void expect_precedence(std::vector<std::string> rules, const std::string& request) {
  for (; !rules.empty(); rules.erase(rules.begin())) {
    EXPECT_EQ(split_at(Table(rules, {}).ask(request), ' ')[0], "#0") << rules[0];
    const Table reversed({rules.rbegin(), rules.rend()}, {});
    EXPECT_EQ(split_at(reversed.ask(request), ' ')[0], "#" + std::to_string(rules.size() - 1))
        << rules[0];
  }
}

TEST(Precedence, AWildcardWithMoreTextGoesFirst) {
  expect_precedence(
      {"/a/:x", "/a/b*x.png", "/a/*x.png", "/a/*x.:e(png)", "/a/*", "prefix:/a", "/a*"},
      "/a/b.png");
}

TEST(Precedence, PriorityThenPathRegexesThenTheMethod) {
  expect_precedence({"prefix:/a", "prefix:/ priority:1", "prefix:/ regex:/a.* regex:.*b",
                     "prefix:/ regex:/a.*", "prefix:/ GET", "prefix:/"},
                    "/a/b");
}

TEST(Precedence, ListenerThenHostThenPath) {
  expect_precedence({"prefix:/ listener:in", "prefix:/api host:eu.shop.test",
                     "/api/* host:*.shop.test", "/api/:x host:*.test", "/api/x"},
                    "/api/x host:EU.shop.test. listener:in");
  EXPECT_EQ(Table{"/ host:*.shop.test"}.ask("/ host:shop.test"), "404");
  EXPECT_EQ(Table{"/ host:*.shop.test"}.ask("/ host:a.long.way.down.shop.test"), "#0");
  EXPECT_EQ(Table{"/ listener:in"}.ask("/ listener:out"), "404");
}

TEST(Precedence, SegmentsFromTheLeftByKind) {
  expect_precedence({"/a/v1.x", "prefix:/a/v1.x", "/a/v:n.x", "/a/v:n", R"(/a/:e(v1\.x|z))",
                     "/a/:r(v.+)", "/a/:p", "/a/*", "prefix:/a", "/:p/v1.x", "/*", "prefix:/"},
                    "/a/v1.x");
}

TEST(Precedence, OnOneShapePriorityThenMethodsThenFields) {
  expect_precedence(
      {"/:z priority:1", "HEAD /:y", "GET /:x", "/:w header:a header:b", "/:v header:a query:q",
       "/:u header:a", "/:t query:q", "/:s", "HEAD /:r priority:-1"},
      "HEAD /x?q header:a=1 header:b=1");
}

TEST(Precedence, TwoRegexesInOnePlaceGoByLaterSegmentsThenConditionsThenText) {
  expect_precedence(
      {"/:z([0-9]+)/x", "GET /:y([0-9a-f]+)/:p", "/:a(.+)/:p", "/:b([0-9]+)/:p", "/:a(.+)/*"},
      "/1/x");
}

TEST(Router, FieldsMayBeEqualPresentAbsentOrMatchARegex) {
  const Table table{"/ header:tier=gold,silver header:debug header:!old query:agent~curl/.*"};
  EXPECT_EQ(table.ask("/?agent=x&%61gent=curl%2F8 header:Tier=tin header:tier=gold header:debug"),
            "#0");
  EXPECT_EQ(table.ask("/?agent=curl/8 header:tier=tin header:debug"), "404");
  EXPECT_EQ(table.ask("/?agent=curl/8 header:tier=gold"), "404");
  EXPECT_EQ(table.ask("/?agent=curl/8 header:tier=gold header:debug header:old"), "404");
  EXPECT_EQ(table.ask("/?agent=xcurl/8 header:tier=gold header:debug"), "404");
}

TEST(Router, AllowListsEveryRuleThatFailedOnTheMethodAlone) {
  const Table table{"PURGE,GET /a/b", "PURGE,PUT /a/:x", "DELETE /a/b header:admin", "POST /c"};
  EXPECT_EQ(table.ask("POST /a/b"), "405 GET, HEAD, PUT, PURGE");
  EXPECT_EQ(table.ask("LOCK /a/b"), "405 GET, HEAD, PUT, PURGE");
  EXPECT_EQ(table.ask("PURGE /a/b"), "#0");
  EXPECT_EQ(table.ask("PUT /a/b"), "#1 x=b");
  EXPECT_EQ(table.ask("/d"), "404");
}

TEST(Router, APreflightIgnoresHeadersAndVersions) {
  const Table table{"PUT /a header:token v:2.0.0-rc.1"};
  EXPECT_EQ(table.ask("PUT /a preflight", "nonsense"), "#0");
  EXPECT_EQ(table.ask("POST /a preflight"), "405 PUT");
}

TEST(Router, RulesThatTieWhollyConflict) {
  const std::vector<std::vector<std::string>> conflicting = {
      {"/:a", "/:b"},
      {"GET,PUT /a", "PUT,POST /a"},
      {"PURGE /a", "PURGE /a"},
      {"prefix:/a", "prefix:/a/"},
      {"/:a(x|y)", "/:b(y|x)"},
      {"/ host:a,b", "/ host:b,a"},
      {"/a/:b?", "/a"},
      {"/ v:1.0.0", "/ v:1.0.0+b"},
      {"/ header:a header:b=1,2", "/ header:b=2,1 header:a"}};
  for (const auto& rules : conflicting) {
    EXPECT_THAT(Table(rules, {}).router().conflicts(), testing::ElementsAre(Conflict{0, 1}))
        << rules[0];
  }
  const std::vector<std::vector<std::string>> distinct = {
      {"GET /", "HEAD /"},    {"GET /", "/"},      {"PURGE /", "LOCK /"},
      {"/", "/ priority:1"},  {"/", "/ v:1.0.0"},  {"/ header:a", "/ header:b"},
      {"/:a(x+)", "/:a(y+)"}, {"/a", "prefix:/a"}, {"GET,GET / host:a,a"}};
  for (const auto& rules : distinct) {
    EXPECT_THAT(Table(rules, {}).router().conflicts(), testing::IsEmpty()) << rules[0];
  }
}

TEST(OneRule, ARepeatedFieldHoldsForAnyValueOrOnlyForAll) {
  const auto holds = [](const char* text, Repeated repeated) {
    TestRequest request(text);
    return matches(rule_from("query:a=1"), request.get(), {}, request.arena(), repeated);
  };
  EXPECT_TRUE(holds("/x?a=2&a=1", Repeated::kAnyValue));
  EXPECT_FALSE(holds("/x?a=2&a=1", Repeated::kAllValues));
  EXPECT_TRUE(holds("/x?a=1&a=1", Repeated::kAllValues));
  EXPECT_FALSE(holds("/x", Repeated::kAllValues));
}

TEST(Router, FindsEachOfManySiblings) {
  constexpr int kCount = 2000;
  std::vector<std::string> rules;
  for (int i = 0; i < kCount; ++i) {
    const std::string n = std::to_string(i);
    rules.insert(rules.end(),
                 {"/a-long-common-beginning-" + n, "/:x.t" + n, "/:x(e" + n + "|other)"});
  }
  const Table table(rules, {});
  for (int i = 0; i < kCount; ++i) {
    const std::string n = std::to_string(i);
    ASSERT_EQ(table.ask("/a-long-common-beginning-" + n), "#" + std::to_string(3 * i));
    ASSERT_EQ(table.ask("/f.t" + n), "#" + std::to_string(3 * i + 1) + " x=f");
    ASSERT_EQ(table.ask("/e" + n), "#" + std::to_string(3 * i + 2) + " x=e" + n);
  }
}

// The request for a route has `~name` in place of each `:name`.
TEST(Router, ReachesEveryRouteOfRealApis) {
  for (const std::string name : {"gitea", "github", "kubernetes", "twilio"}) {
    const std::vector<std::string> lines = outside_data("routes/" + name + ".routes");
    if (lines.empty()) GTEST_SKIP() << "the outside route tables are absent";
    const Table table(lines, {});
    EXPECT_THAT(table.router().conflicts(), testing::IsEmpty()) << name;
    for (size_t i = 0; i < lines.size(); ++i) {
      std::string request = lines[i];
      std::ranges::replace(request, ':', '~');
      std::string expected = "#" + std::to_string(i);
      for (const Capture& capture : table.rules()[i].pattern.parameters()) {
        expected.append(" ").append(capture.name).append("=~").append(capture.name);
      }
      EXPECT_EQ(table.ask(request), expected) << lines[i];
    }
  }
}

TEST(Router, EveryMethodFindsItsRuleAmongManyOnOnePath) {
  const std::vector<std::string> methods = {"GET",   "HEAD",    "POST",  "PUT",  "DELETE",
                                            "PATCH", "OPTIONS", "TRACE", "PURGE"};
  std::vector<std::string> rules;
  rules.reserve(methods.size() + 1);
  for (const std::string& method : methods) rules.push_back(method + " /a");
  rules.emplace_back("POST /a header:x");
  const Table table(rules, {});
  for (size_t i = 0; i < methods.size(); ++i) {
    EXPECT_EQ(table.ask(rules[i]), "#" + std::to_string(i));
  }
  EXPECT_EQ(table.ask("POST /a header:x=1"), "#9");
}

}  // namespace
}  // namespace waypost::routing
