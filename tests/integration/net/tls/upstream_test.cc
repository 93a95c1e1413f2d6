#include <openssl/ssl.h>

#include "tests/integration/net/tls/tls_fixture.h"

namespace waypost::test {
namespace {

struct UpstreamTls : TlsTest {
  static std::string upstream(const std::string& name, const std::string& tls,
                              const std::string& servers = "'https://@secure@'") {
    return "[upstream." + name + "]\nservers = [" + servers + "]\neject = false\n" +
           (tls.empty() ? "" : "tls = { " + tls + " }\n") + route_to(name, "/" + name);
  }

  Connection send(const std::string& method, const std::string& target,
                  const std::string& body = "") const {
    Connection client = gateway.connect();
    client.send(request(method, target, {}, body));
    return client;
  }

  // Answers one request on a new upstream connection.
  TlsConnection serve(const std::string& target, TlsOptions options = {},
                      const Lines& fields = {}) {
    if (options.identity.empty()) options.identity = path("site");
    Connection client = send("GET", target);
    TlsConnection server = secure.accept(options);
    server.answer(response(200, "secret", fields));
    EXPECT_EQ(client.read_message().body, "secret");
    return server;
  }

  bool next_handshake_fails(const TlsOptions& options) {
    try {
      secure.accept(options);
      return false;
    } catch (const ConnectionEnded&) {
      return true;
    }
  }

  void expect_distrust(const std::string& target, const std::string& identity) {
    Connection client = send("GET", target);
    EXPECT_TRUE(next_handshake_fails({.identity = path(identity)}));
    const Message answer = client.read_message();
    EXPECT_THAT(answer, is_problem(502));
    EXPECT_THAT(answer.headers["Proxy-Status"], HasSubstr("error=tls_certificate_error"));
  }

  static std::string once(const std::string& table) {
    return replaced(table, "eject = false", "eject = false\nretry = false");
  }
};

TEST_F(UpstreamTls, AnUntrustedChainIsRefusedUnlessVerifyingIsOff) {
  gateway.start(once(upstream("plain", "") + upstream("lax", "verify = false")));
  expect_distrust("/plain", "site");
  serve("/lax");
}

TEST_F(UpstreamTls, TheSystemsAuthoritiesAreTheDefault) {
  gateway.start(upstream("u", ""), {.environment = {"SSL_CERT_FILE=" + path("ca.pem")}});
  serve("/u");
}

TEST_F(UpstreamTls, AnAddressIsVerifiedAndIsNotSentAsSni) {
  issue("elsewhere", {.names = "DNS:site.test,IP:192.0.2.1"});
  gateway.start(once(upstream("u", "ca = 'ca.pem'")));
  expect_distrust("/u", "elsewhere");
  EXPECT_EQ(serve("/u").server_name(), "");
}

TEST_F(UpstreamTls, LocalhostIsANameLikeAnyOther) {
  issue("local", {.names = "DNS:localhost"});
  gateway.start(once(
      upstream("u", "ca = 'ca.pem'", "'https://localhost:" + port_of(secure.address()) + "'")));
  expect_distrust("/u", "site");
  EXPECT_EQ(serve("/u", {.identity = path("local")}).server_name(), "localhost");
}

TEST_F(UpstreamTls, ANameIsVerifiedAndSentAsSni) {
  issue("users", {.names = "DNS:*.users.test"});
  gateway.start(once(upstream("u", "ca = 'ca.pem', server_name = 'eu.users.test'")));
  expect_distrust("/u", "site");
  EXPECT_EQ(serve("/u", {.identity = path("users")}).server_name(), "eu.users.test");
}

TEST_F(UpstreamTls, TheClientCertificateIsShown) {
  issue("me");
  gateway.start(once(upstream("known", "ca = 'ca.pem', cert = 'me.pem', key = 'me.key'") +
                     upstream("nameless", "ca = 'ca.pem'")));
  const TlsOptions demanding = {.identity = path("site"), .client_ca = path("ca.pem")};
  EXPECT_EQ(serve("/known", demanding).peer_name(), "me");
  Connection client = send("GET", "/nameless");
  EXPECT_TRUE(next_handshake_fails(demanding));
  EXPECT_THAT(client.read_message(), is_problem(502));
}

TEST_F(UpstreamTls, TheClientCertificateIsRenewedWhileTheTableIsRefused) {
  issue("me");
  issue("next", {.days = 200});
  issue("last", {.days = 300});
  const std::string table = upstream("u", "ca = 'ca.pem', cert = 'me.pem', key = 'me.key'");
  gateway.start(table);
  const auto shown = [&] {
    return serve("/u", {.client_ca = path("ca.pem")}, {"Connection: close"}).peer_name();
  };
  const auto expiry = [&] {
    return gateway.metric("waypost_tls_certificate_expiry_timestamp_seconds",
                          {{"file", path("me.pem")}});
  };
  const double first_expiry = expiry();

  copy("next.key", "me.key");
  ASSERT_NE(gateway.reload("not a table").status, 200);
  EXPECT_EQ(shown(), "me");

  copy("next.pem", "me.pem");
  EXPECT_TRUE(eventually([&] { return shown() == "next"; }));
  EXPECT_TRUE(eventually([&] { return expiry() > first_expiry; }));

  copy("last.key", "me.key");
  copy("last.pem", "me.pem");
  ASSERT_EQ(gateway.reload(table).status, 200);
  EXPECT_EQ(shown(), "last");
}

TEST_F(UpstreamTls, AServerThatSpeaksNoTlsIsAProtocolError) {
  gateway.start(once(upstream("u", "ca = 'ca.pem'")));
  Connection client = send("GET", "/u");
  Connection server(secure.accept_tcp());
  server.send(response(400));
  EXPECT_THAT(client.read_message().headers["Proxy-Status"], HasSubstr("error=tls_protocol_error"));
}

TEST_F(UpstreamTls, SessionsAreResumed) {
  for (const int version : {TLS1_2_VERSION, TLS1_3_VERSION}) {
    gateway.start(upstream("u", "ca = 'ca.pem'"));
    for (const bool is_resumed : {false, true, true})
      EXPECT_EQ(serve("/u", {.version = version}, {"Connection: close"}).is_resumed(), is_resumed);
  }
}

TEST_F(UpstreamTls, UpstreamsWithDifferentSettingsShareNoConnectionOrSession) {
  issue("me");
  gateway.start(once(upstream("lax", "verify = false") + upstream("strict", "") +
                     upstream("own", "ca = 'ca.pem'") +
                     upstream("known", "ca = 'ca.pem', cert = 'me.pem', key = 'me.key'")));
  const TlsConnection lax = serve("/lax");
  const TlsConnection known = serve("/known");
  TlsConnection own = serve("/own");
  EXPECT_FALSE(own.is_resumed());
  expect_distrust("/strict", "site");
  Connection client = send("GET", "/own/again");
  EXPECT_EQ(own.answer(response(200)).target, "/own/again");
  EXPECT_EQ(client.read_message().status, 200);
}

TEST_F(UpstreamTls, APooledConnectionThatTheServerEndsIsDropped) {
  gateway.start(upstream("u", "ca = 'ca.pem'"));
  TlsConnection first = serve("/u");
  first.shutdown_write();
  EXPECT_TRUE(first.closes());
  serve("/u");
}

TEST_F(UpstreamTls, ARequestOnAStaleConnectionIsSentAgain) {
  gateway.start(upstream("u", "ca = 'ca.pem'"));
  TlsConnection stale = serve("/u");
  Connection client = send("GET", "/u");
  stale.read_head();
  stale.cut_off();
  TlsConnection fresh = secure.accept({.identity = path("site")});
  fresh.answer(response(200));
  EXPECT_EQ(client.read_message().status, 200);
}

TEST_F(UpstreamTls, APostMovesOnWholeAfterAFailedHandshake) {
  issue("wrong", {.names = "DNS:wrong.test"});
  gateway.start(upstream("u", "ca = 'ca.pem'", "'https://@secure@', 'http://@echo@'"));
  // The servers take turns, so one of these goes first to the one that fails.
  Connection first = send("POST", "/u", "one");
  Connection second = send("POST", "/u", "two");
  EXPECT_TRUE(next_handshake_fails({.identity = path("wrong")}));
  EXPECT_EQ(first.read_message().body, "one");
  EXPECT_EQ(second.read_message().body, "two");
}

TEST_F(UpstreamTls, OpensslsOwnServerIsUnderstood) {
  Process server({"openssl", "s_server", "-www", "-accept", "127.0.0.1:0", "-cert",
                  path("site.pem"), "-key", path("site.key")});
  ASSERT_TRUE(eventually([&] { return server.out().find("ACCEPT 127") != std::string::npos; }));
  gateway.define("secure", "127.0.0.1:" + port_of(lines_of(server.out()).back()));
  gateway.start(upstream("u", "ca = 'ca.pem'"));
  EXPECT_THAT(get("/u").body, HasSubstr("New, TLSv1.3"));
}

TEST_F(UpstreamTls, TheExpiryOfACollectorsClientCertificateIsPublishedToo) {
  gateway.start(
      std::string(kHello) +
      "[tracing]\notlp = 'https://@secure@'\ntls = { cert = 'site.pem', key = 'site.key' }\n");
  EXPECT_TRUE(gateway.has_series("waypost_tls_certificate_expiry_timestamp_seconds",
                                 {{"file", path("site.pem")}}));
}

}  // namespace
}  // namespace waypost::test
