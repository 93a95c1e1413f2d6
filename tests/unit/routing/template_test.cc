#include "waypost/routing/template.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "tests/unit/routing/table.h"
#include "waypost/routing/claims.h"

namespace waypost::routing {
namespace {

std::string expanded(const Template& text, Escaping escaping, std::string_view request_text) {
  const Table table{"/p/:x", "/w/*x", "prefix:/old", "prefix:/"};
  TestRequest request(request_text);
  const Match match = table.router().match(request.get(), request.arena());
  const Variables variables{
      &request.get(), match.parameters, match.rest, "https", "1.0.0", "::1", "id", "app"};
  return std::string(text.expand(variables, escaping, request.arena()).value_or("400"));
}

std::string expanded(std::string_view text, Escaping escaping, std::string_view request_text) {
  return expanded(must(Template::parse(text)), escaping, request_text);
}

std::string url_from(std::string_view text, std::string_view request_text) {
  return expanded(text, Escaping::kUrl, request_text);
}

TEST(Template, FillsInEachVariable) {
  EXPECT_EQ(
      expanded("${param.x}|${query.q}|${header.X-A}|${cookie.c}|${method}|${host}|${path}|${uri}",
               Escaping::kText,
               "PUT /p/a%20b?q=c+d host:A.test header:x-a=1 header:cookie=cc=0;c=\"2\""),
      "a b|c d|1|2|PUT|a.test|/p/a%20b|/p/a%20b?q=c+d");
  EXPECT_EQ(
      expanded("${scheme} ${version} ${client_ip} ${request_id} ${consumer}", Escaping::kText, "/"),
      "https 1.0.0 ::1 id app");
  EXPECT_EQ(expanded("[${query.q}${header.h}${cookie.c}${claim.sub}${client_cert.san}]",
                     Escaping::kText, "/"),
            "[]");
}

TEST(Template, TheRestAndTheQueryKeepTheirEncodingAndTheirPlace) {
  EXPECT_EQ(url_from("/new${rest}", "/old"), "/new");
  EXPECT_EQ(url_from("/new${rest}", "/%6Fld/a%2Fb/?c"), "/new/a%2Fb/");
  EXPECT_EQ(url_from("/new?a=1&${query}", "/old?b=%20&c"), "/new?a=1&b=%20&c");
  EXPECT_EQ(url_from("/new?from=${query}", "/old?b=1&c"), "/new?from=b%3D1%26c");
  EXPECT_EQ(url_from("/new/${query}", "/old?a/b"), "/new/a%2Fb");
  EXPECT_EQ(url_from("${rest}", "/old//elsewhere.test"), "400");
}

TEST(Template, AsksTheIdentityForClaimsAndCertificates) {
  struct Echo final : Identity {
    const Claim* claim(std::string_view name) const override {
      return &(asked = {.text = std::string(name)});
    }
    mutable Claim asked;
    std::string_view client_cert(std::string_view field) const override { return field; }
  };
  const Echo echo;
  TestRequest request("/");
  const Template text = must(Template::parse("${claim.a.b} ${client_cert.subject}"));
  EXPECT_EQ(
      text.expand({.request = &request.get(), .identity = &echo}, Escaping::kText, request.arena()),
      "a.b subject");
}

TEST(Template, SubstitutedTextIsNeverExpandedAgain) {
  const auto resolver = [](std::string_view name) -> Result<std::string> {
    return "${" + std::string(name) + "}";
  };
  const Template text = must(Template::parse("$ $${path} ${env.A:-b}", resolver));
  EXPECT_TRUE(text.is_constant());
  EXPECT_EQ(text.constant_text(), "$ ${path} ${env.A:-b}");
  EXPECT_EQ(expanded("${query.q}", Escaping::kText, "/?q=${method}"), "${method}");
}

TEST(Template, AnErrorHasAPlaceAndAFix) {
  const Result<Template> slip = Template::parse("ab${params.id}");
  EXPECT_EQ(slip.error().offset, 2);
  EXPECT_THAT(slip.error().message, testing::HasSubstr("did you mean \"${param.id}\""));
  EXPECT_THAT(Template::parse("${url}").error().message, testing::HasSubstr("\"${uri}\""));
  for (const char* bad : {"${", "${}", "${param.}", "${env.A}", "${client_cert.x}", "${query.a:-b}",
                          "${header.a b}"}) {
    EXPECT_FALSE(Template::parse(bad)) << bad;
  }
}

TEST(Template, RequestTextStaysTextInBodiesAndHeaders) {
  EXPECT_EQ(expanded("\"${param.x}\"", Escaping::kJson, "/p/%22%5C%0A"), R"("\"\\\u000a")");
  EXPECT_EQ(expanded("<b>${param.x}", Escaping::kHtml, "/p/%3Ci%3E&"), "<b>&lt;i&gt;&amp;");
  EXPECT_EQ(expanded("${param.x}", Escaping::kHeader, "/p/a%20b"), "a b");
  EXPECT_EQ(expanded("${param.x}", Escaping::kHeader, "/p/a%0D%0Ab"), "400");
  EXPECT_EQ(escaping_for_content_type("application/problem+JSON; charset=utf-8"), Escaping::kJson);
  EXPECT_EQ(escaping_for_content_type("image/svg+xml"), Escaping::kHtml);
  EXPECT_EQ(escaping_for_content_type("text/plain"), Escaping::kText);
}

TEST(Template, PiecesJoinIntoAJsonBody) {
  Template body = Template::literal("[");
  body.append_json_string(must(Template::parse("\"${param.x}\"")));
  body.append_literal(",");
  body.append_json_string(must(Template::parse("${method}")));
  body.append_literal("]");
  EXPECT_THAT(body.parameter_names(), testing::ElementsAre("x"));
  EXPECT_EQ(expanded(body, Escaping::kJson, "/p/%5C"), R"(["\"\\\"","GET"])");
}

TEST(Template, InAUrlThePathKeepsItsEncodingAndOtherValuesAreOneComponent) {
  EXPECT_EQ(url_from("${scheme}://${host}${uri}", "/a%2Fb?c=d&e host:[::1]"),
            "https://[::1]/a%2Fb?c=d&e");
  EXPECT_EQ(url_from("/x/${param.x}", "/w/a%2Fb/c&d"), "/x/a%2Fb/c&d");
  EXPECT_EQ(url_from("/x/${query.q}", "/?q=a/b?%23"), "/x/a%2Fb%3F%23");
}

TEST(Template, AValueCannotChangeTheStructureOfAUrl) {
  EXPECT_EQ(url_from("/x?a=${param.x}", "/p/1&b=2+%20"), "/x?a=1%26b=2%2B%20");
  EXPECT_EQ(url_from("/in?next=${uri}", "/a?b=1&c=2"), "/in?next=/a?b=1%26c=2");
  EXPECT_EQ(url_from("https://${param.x}.a.test/", "/w/b.test/@"), "https://b.test%2F%40.a.test/");
  EXPECT_EQ(url_from("${param.x}", "/w/http://b.test"), "http%3A//b.test");
}

TEST(Template, AValueThatWouldMakeAUrlLeadElsewhereIsRefused) {
  EXPECT_EQ(url_from("/x/${query.q}/y", "/?q=.."), "400");
  EXPECT_EQ(url_from("/x/.${query.q}", "/?q=."), "400");
  EXPECT_EQ(url_from("/${query.q}/b.test", "/"), "400");
  EXPECT_EQ(url_from("https://${host}${uri}", "/b.test"), "400");
  EXPECT_EQ(url_from("../${query.q}?r=/${query.r}", "/?q=a&r=.."), "../a?r=/..");
  EXPECT_EQ(url_from("//${host}/", "/ host:a.test"), "//a.test/");
}

}  // namespace
}  // namespace waypost::routing
