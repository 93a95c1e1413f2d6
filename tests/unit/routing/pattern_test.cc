#include "waypost/routing/pattern.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <tuple>
#include <vector>

#include "tests/unit/routing/table.h"
#include "waypost/routing/text/regex.h"

namespace waypost::routing {
namespace {

TEST(Pattern, ClassifiesEachSegment) {
  const Pattern pattern =
      must(Pattern::parse("/a/v:n/:o(x|y)/:r([0-9]+)/:p/*", PatternKind::kPath));
  std::vector<SegmentKind> kinds;
  for (const Segment& segment : pattern.segments()) kinds.push_back(segment.kind);
  using enum SegmentKind;
  EXPECT_THAT(kinds,
              testing::ElementsAre(kStatic, kMixed, kEnumeration, kRegex, kParameter, kWildcard));
  std::vector<std::string_view> names;
  for (const Capture& capture : pattern.parameters()) names.push_back(capture.name);
  EXPECT_THAT(names, testing::ElementsAre("n", "o", "r", "p", "rest"));
}

TEST(Pattern, AnErrorHasAPlaceAndAFix) {
  const std::vector<std::tuple<std::string, size_t, std::string>> cases = {
      {"", 0, "starts with"},
      {"users", 0, "\"/users\""},
      {"/users/{id}", 7, "\":id\""},
      {"/a/:id([0-9]+", 6, "unbalanced"},
      {"/a/:id([)", 6, "unbalanced"},
      {"/a/:id(x\\", 6, "unbalanced"},
      {"/a/:id([0-9]+))", 14, "unbalanced"},
      {"/a(b", 2, "unbalanced"},
      {"/([0-9]+)", 1, "parameter's name"},
      {"/:a/:a", 4, "repeated"},
      {"/:rest/*", 7, "repeated"},
      {"/:a:b", 3, "between"},
      {"/:1", 1, "letter"},
      {"/a:", 2, "\"::\""},
      {"/:a()", 3, "empty"},
      {"/:a(x**)", 4, "regular expression"},
      {"/*a/b", 1, "last segment"},
      {"/a*/b", 2, "last segment"},
      {"/*a.:b?", 1, "last segment"},
      {"/*a.*b", 4, "one wildcard"},
      {"/:a.*", 4, "one wildcard"},
      {"/*a:b", 3, "between"},
      {"/*a(x)", 3, "path_regex"},
      {"/*a.:a", 4, "repeated"},
      {"/:a?/b", 3, "last segment"},
      {"/v:a?", 4, "last segment"},
      {"/a?b=1", 2, "query"},
      {"/a//b", 3, "one slash"},
      {"/a/../b", 3, "dot segments"},
      {"/100%", 4, "%25"},
      {"/%00", 1, "%00"},
      {"/a#b", 2, "%23"},
  };
  for (const auto& [text, offset, advice] : cases) {
    const Result<Pattern> pattern = Pattern::parse(text, PatternKind::kPath);
    ASSERT_FALSE(pattern) << text;
    EXPECT_EQ(pattern.error().offset, offset) << text;
    EXPECT_THAT(pattern.error().message, testing::HasSubstr(advice)) << text;
  }
}

TEST(Pattern, APrefixHasNoWildcardOrOptionalParameter) {
  EXPECT_FALSE(Pattern::parse("/a/*", PatternKind::kPrefix));
  EXPECT_FALSE(Pattern::parse("/a/:b?", PatternKind::kPrefix));
}

TEST(Pattern, TheLongestAllowedMatchesAndALongerOneIsRefused) {
  std::string text;
  for (size_t i = 1; i < Pattern::kMaxSegments; ++i) text += "/a";
  const Table table{text + "/:last"};
  EXPECT_EQ(table.ask(text + "/z"), "#0 last=z");
  EXPECT_EQ(table.ask(text + "/z/z"), "404");
  EXPECT_FALSE(Pattern::parse(text + "/a/a", PatternKind::kPath));
}

TEST(Constraint, EqualTextsAreCompiledOnce) {
  const auto first = must(Constraint::compile("a+b"));
  EXPECT_EQ(first, must(Constraint::compile("a+b")));
}

TEST(Constraint, KnowsWhenItCanMatchOnlyOneByte) {
  EXPECT_TRUE(must(Constraint::compile("^[0-9]$"))->matches_one_byte_only());
  EXPECT_FALSE(must(Constraint::compile("[0-9]+"))->matches_one_byte_only());
}

TEST(Constraint, ShortcutsAgreeWithRe2) {
  for (const char* text :
       {"[0-9]+", "\\d{2}", "\\w{1,2}", "[^a]{2,}", ".*", "[]a]?", "[[:alpha:]]+", "[0-9]{01}",
        "[0-9]+?", "^a|ab$", "(?:a|b)", "(a)|(b)", "a\\.b|1", "a.b|1", "a|", "a\\$", "(?i)a"}) {
    const auto constraint = must(Constraint::compile(text));
    const Regex regex(text);
    for (const char* value : {"", "a", "A", "b", "ab", "a.b", "axb", "1", "12", "123", "]", "a$",
                              "\n", "\xff\xfe", "1{01}"}) {
      EXPECT_EQ(constraint->matches(value), regex.matches(value)) << text << " on " << value;
    }
  }
}

TEST(Rule, MethodsAndHostsAreNormalised) {
  EXPECT_EQ(must(normalise_method("get")), "GET");
  for (const char* bad : {"connect", "", "GET,PUT", "GET|PUT", "*"})
    EXPECT_FALSE(normalise_method(bad)) << bad;
  EXPECT_EQ(must(normalise_host("*.Shop.Test.")), "*.shop.test");
  EXPECT_EQ(must(normalise_host("[::1]")), "[::1]");
  for (const char* bad :
       {"", "*", "*.", "a.*.test", "a.test:80", "http://a.test", "a..test", "[::1]:80"}) {
    EXPECT_FALSE(normalise_host(bad)) << bad;
  }
}

TEST(Rule, TheDefaultNameIsThePatternAndSortedConditions) {
  EXPECT_EQ(default_name(rule_from("/a/:id")), "/a/:id");
  EXPECT_EQ(default_name(rule_from("prefix:/")), "/**");
  EXPECT_EQ(default_name(rule_from("PUT,GET prefix:/a host:b,a header:y=2,1 header:!x query:q")),
            "GET,PUT /a/** hosts=a,b headers=!x,y=1|2 query=q");
}

}  // namespace
}  // namespace waypost::routing
