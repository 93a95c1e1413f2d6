#include "waypost/pipeline/plan/forwarding.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace waypost::pipeline {
namespace {

class Forwarding : public testing::Test {
 protected:
  Origin origin_of(std::string_view peer, std::initializer_list<http::Field> fields) {
    http::clear(request_);
    for (const http::Field& field : fields) request_.headers.add(field.name, field.value);
    const std::vector trusted = {*net::IpNetwork::parse("10.0.0.0/9"),
                                 *net::IpNetwork::parse("fd00::/8")};
    return identify_origin(request_, net::IpAddress::parse(peer).value(),
                           {.trusted_proxies = trusted}, random_, arena_);
  }
  size_t fields_left() const { return request_.headers.size(); }

 private:
  Arena arena_;
  Random random_;
  http::RequestHead request_;
};

TEST_F(Forwarding, AnUntrustedPeerLosesEveryClaimHoweverItIsSpelt) {
  const Origin origin = origin_of("10.128.0.1", {{"X-Forwarded-For", "192.0.2.1"},
                                                 {"x_forwarded_user", "root"},
                                                 {"X_Real_IP", "192.0.2.1"},
                                                 {"Forwarded", "for=192.0.2.1"},
                                                 {"X-Forwarded-Proto", "https"},
                                                 {"X-Real-IP-Note", "kept"}});
  EXPECT_EQ(origin.client_ip, "10.128.0.1");
  EXPECT_EQ(origin.scheme, "http");
  EXPECT_EQ(fields_left(), 1U);
}

TEST_F(Forwarding, TheClientIsTheRightmostHopThatIsNotTrusted) {
  EXPECT_EQ(origin_of("10.0.0.1", {{"X-Forwarded-For", "192.0.2.1, 192.0.2.2:80"},
                                   {"X-Forwarded-For", "[fd00::1]:80"}})
                .client_ip,
            "192.0.2.2");
  EXPECT_EQ(origin_of("::ffff:10.0.0.1", {{"X-Forwarded-For", "10.0.0.3,10.0.0.2"}}).client_ip,
            "10.0.0.3");
}

TEST_F(Forwarding, NothingLeftOfAnUnreadableHopIsBelieved) {
  EXPECT_EQ(origin_of("10.0.0.1", {{"X-Forwarded-For", "192.0.2.1, unknown, 10.0.0.2"}}).client_ip,
            "10.0.0.2");
}

TEST_F(Forwarding, OtherFieldsCountOnlyWithoutForwardedFor) {
  EXPECT_EQ(origin_of("10.0.0.1", {{"X-Real-IP", "192.0.2.1"}}).client_ip, "192.0.2.1");
  EXPECT_EQ(origin_of("10.0.0.1", {{"Forwarded", "proto=https;For=\"[2001:db8::1]:4\""}}).client_ip,
            "2001:db8::1");
  EXPECT_EQ(origin_of("10.0.0.1", {{"X-Real-IP", "192.0.2.1"}, {"X-Forwarded-For", "192.0.2.2"}})
                .client_ip,
            "192.0.2.2");
}

TEST_F(Forwarding, ForwardedGivesNoSchemeOrHostWhereAnotherFieldNamesTheClient) {
  const Origin origin = origin_of(
      "10.0.0.1", {{"X-Forwarded-For", "192.0.2.1"}, {"Forwarded", "host=a.test;proto=https"}});
  EXPECT_EQ(origin.scheme, "http");
  EXPECT_EQ(origin.authority, "");
}

TEST_F(Forwarding, TheMemberThatNamesTheClientGivesItsSchemeAndHost) {
  for (const char* const field : {
           "for=192.0.2.1;proto=https;host=a.test, for=10.0.0.2;proto=http;host=inner",
           "for=192.0.2.1;proto=https;host=a.test, ,",
           R"(host=b.test;x=", for=192.0.2.1;proto=https;host=a.test)",
           R"(x="y;for=192.0.2.9;host=b.test;y";for=192.0.2.1;proto=https;host=a.test)",
           R"(for=192.0.2.1;proto=https;host=a.test;x="y\", for=192.0.2.9;y\\")",
       }) {
    const Origin origin = origin_of("10.0.0.1", {{"Forwarded", field}});
    EXPECT_EQ(origin.client_ip, "192.0.2.1") << field;
    EXPECT_EQ(origin.scheme, "https") << field;
    EXPECT_EQ(origin.authority, "a.test") << field;
  }
}

TEST_F(Forwarding, ARequestIdIsKeptOnlyIfItIsPlain) {
  EXPECT_EQ(origin_of("192.0.2.1", {{"X-Request-Id", "abc-123"}}).request_id, "abc-123");
  EXPECT_EQ(origin_of("192.0.2.1", {{"X-Request-Id", "<b>"}}).request_id.size(), 32U);
  EXPECT_NE(origin_of("192.0.2.1", {}).request_id, origin_of("192.0.2.1", {}).request_id);
}

}  // namespace
}  // namespace waypost::pipeline
