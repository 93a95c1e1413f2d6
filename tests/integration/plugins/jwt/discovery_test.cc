#include "tests/integration/plugins/auth_fixture.h"

namespace waypost::test {
namespace {

// The test plays the issuer, on the scripted upstream's port.
struct OpenIdDiscovery : TokenTest {
  OpenIdDiscovery() { make_key("a"); }

  std::string discovering(const std::string& more) const {
    return table("type = 'jwt'\njwks_timeout = '1h'\njwks_headers = { apikey = 'k' }\nissuer = '" +
                     name + "'\n" + more,
                 "[server]\nworkers = 4");
  }

  static void serve(Listener& server, const std::string& target, const std::string& body) {
    const Message asked = server.accept().answer(response(200, body, {"Connection: close"}));
    EXPECT_EQ(asked.target, target);
    EXPECT_EQ(asked.headers["Host"], server.address());
    EXPECT_EQ(asked.headers["apikey"], "k");
  }

  void serve_configuration(const std::string& issuer_name, const std::string& keys_url) {
    serve(scripted, "/realm/.well-known/openid-configuration",
          R"({"issuer":")" + issuer_name + R"(","jwks_uri":")" + keys_url + R"("})");
  }

  std::string token_from(const std::string& issuer_name) const {
    return sign("a", "ES256", R"({"iss":")" + issuer_name + R"("})");
  }

  std::string name = "http://" + scripted.address() + "/realm/";
};

TEST_F(OpenIdDiscovery, FindsKeysOnAnotherOriginForAllWorkersAndKeepsThemThroughAnEdit) {
  const std::string token = token_from(name);
  Listener key_server;
  gateway.start(discovering(""));
  std::vector<Connection> clients;
  clients.reserve(8);
  for (int i = 0; i < 8; ++i) clients.push_back(send_ahead(request("GET", "/", {bearer(token)})));
  serve_configuration(name, "http://" + key_server.address() + "/keys?v=1");
  serve(key_server, "/keys?v=1", jwks({"a"}));
  for (Connection& client : clients) EXPECT_EQ(client.read_message().status, 200);
  EXPECT_FALSE(scripted.has_caller());
  EXPECT_EQ(status_for(token_from("http://other.example")), 401);

  ASSERT_EQ(gateway.reload(discovering("leeway = '5s'")).status, 200);
  EXPECT_EQ(status_for(token), 200);
}

TEST_F(OpenIdDiscovery, IgnoresABadConfigurationAndFollowsKeysThatMove) {
  const std::string token = token_from(name);
  Listener key_server;
  const std::string url = "http://" + key_server.address() + "/keys";
  gateway.start(discovering("jwks_refresh = '10ms'"));
  serve_configuration(name + "other", url);
  serve_configuration(name, "file:///keys");
  serve_configuration(name, "http://" + refused.address());
  serve_configuration(name, "http://" + scripted.address() + "/keys");
  EXPECT_FALSE(key_server.has_caller());
  EXPECT_TRUE(eventually([this] {
    return gateway.process().err().find("it is that of the issuer") != std::string::npos;
  }));
  serve(scripted, "/keys", jwks({"a"}));
  EXPECT_TRUE(eventually([&] { return status_for(token) == 200; }));

  make_key("b");
  serve_configuration(name, url);
  serve(key_server, "/keys", jwks({"b"}));
  const std::string next = sign("b", "ES256", R"({"iss":")" + name + R"("})");
  EXPECT_TRUE(eventually([&] { return status_for(next) == 200; }));
}

}  // namespace
}  // namespace waypost::test
