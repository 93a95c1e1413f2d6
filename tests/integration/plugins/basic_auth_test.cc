#include <algorithm>

#include "tests/integration/plugins/auth_fixture.h"
#include "tests/support/http2/connection.h"

namespace waypost::test {
namespace {

struct BasicAuth : TokenTest {
  static constexpr const char* kKeys = "type = 'basic_auth'\nusers_file = 'users'\n";

  // With the empty line that `htpasswd -n` adds.
  static std::string entry(const std::string& user, const std::string& password,
                           Arguments options = {"-B"}) {
    options.insert(options.begin(), {"htpasswd", "-nb"});
    options.insert(options.end(), {user, password});
    return output_of(options);
  }

  static std::string login(const std::string& credentials) {
    return "Authorization: Basic " + run({"base64", "-w0"}, {.input = credentials}).out;
  }
};

TEST_F(BasicAuth, TakesEveryHashThatHtpasswdWrites) {
  const std::string password = "p:ä ss";
  const std::map<std::string, Arguments> users = {
      {"bcrypt", {"-B"}}, {"md5", {"-m"}},    {"sha1", {"-s"}},
      {"sha256", {"-2"}}, {"sha512", {"-5"}}, {"zoë r", {"-5", "-r", "1000"}}};
  std::string file = "\xEF\xBB\xBF# Staff\r\n";
  for (const auto& [user, options] : users)
    file += replaced(entry(user, password, options), "\n", "\r\n");
  gateway.files().write("users", file + "broken:$2y$99$" + std::string(53, 'a'));
  gateway.start(table(kKeys + std::string(R"(realm = 'The "staff"')")));

  Http2Connection http2(gateway.connect(), Http2Connection::Role::kClient);
  for (const auto& [user, options] : users) {
    const std::string name = user + ':';
    EXPECT_EQ(get("/who", {login(name + password)}).body, user + '|');
    const Lines wrong = request_fields("GET", "/", {replaced(login(name + "p"), "Auth", "auth")});
    EXPECT_THAT(http2.read_message(http2.open(wrong)), is_problem(401)) << user;
  }

  const std::string good = login("md5:" + password);
  for (const std::string& field :
       Lines{"X-None: 1", "Authorization: Basic", "Authorization: Basic !", good + "!",
             replaced(good, "Basic", "Bearer"), login("md5"), login("md5:"), login("broken:a"),
             login("MD5:" + password), login("nobody:" + password),
             login("md5:" + password + '\0')}) {
    const Message answer = get("/", {field});
    EXPECT_THAT(answer, is_problem(401)) << field;
    EXPECT_EQ(answer.headers["WWW-Authenticate"], R"(Basic realm="The \"staff\"")");
  }
  EXPECT_THAT(get("/", {good, good}), is_problem(400));
  EXPECT_EQ(echo.requests(), 0U);
  EXPECT_EQ(ask("POST", "/", {replaced(good, "Basic", "bASIC ")}, "body").body, "body");
  EXPECT_FALSE(echo.last_request().headers.has("Authorization"));
}

TEST_F(BasicAuth, RefusesAFileWithAWeakOrBrokenLine) {
  const std::string good = entry("ann", "a");
  for (const auto& [line, words] :
       {std::pair<std::string, std::string>{entry("bob", "hunter2", {"-d"}), "crypt"},
        {entry("bob", "hunter2", {"-p"}), "plain text"},
        {"bob:$apr1$salt$short", "cut short"},
        {"hunter2", "not a user's name"},
        {good, "repeats"}}) {
    gateway.files().write("users", good + line);
    const Finished result = check(kKeys);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err,
                testing::AllOf(HasSubstr("line 3"), HasSubstr(words), Not(HasSubstr("hunter2"))));
  }
}

TEST_F(BasicAuth, FollowsItsFileAndForgetsOldPasswords) {
  gateway.files().write("users", entry("ann", "old"));
  gateway.start(table(kKeys + std::string("forward = true")));
  const Lines old_login = {login("ann:old")};
  const Lines new_login = {login("ann:new")};
  EXPECT_EQ(get("/", new_login).status, 401);
  EXPECT_EQ(get("/", old_login).status, 200);
  EXPECT_TRUE(echo.last_request().headers.has("Authorization"));

  output_of({"htpasswd", "-bB", path("users"), "ann", "new"});
  EXPECT_TRUE(eventually([&] { return get("/", new_login).status == 200; }));
  EXPECT_EQ(get("/", old_login).status, 401);
}

TEST_F(BasicAuth, AFloodOfGuessesHoldsUpNobodyElse) {
  gateway.files().write(
      "users", entry("ann", "a") + entry("bob", "b") + entry("target", "t", {"-B", "-C", "12"}));
  gateway.start(table(kKeys, "[server]\nworkers = 1\ntrusted_proxies = ['127.0.0.1']"));
  const Lines ann = {login("ann:a")};
  ASSERT_EQ(get("/", ann).status, 200);

  // "target:00" fills its groups of base64, so each "YWFh" adds "aaa" and each "YmJi" adds "bbb".
  const std::string start = login("target:00");
  std::vector<Connection> flood;
  // More than one client may have waiting.
  while (flood.size() < 500) {
    std::string guess = start;
    for (size_t bits = flood.size(); bits > 0; bits /= 2) guess += bits % 2 ? "YWFh" : "YmJi";
    flood.emplace_back(gateway.connect()).send(request("GET", "/", {guess}));
  }
  ASSERT_TRUE(eventually([this] {
    return gateway.metric("waypost_requests_total", {{"code", "503"}}) > 0;
  }));
  EXPECT_EQ(get("/open").status, 200);
  EXPECT_EQ(get("/", ann).status, 200);
  EXPECT_EQ(get("/", {login("bob:b"), "X-Forwarded-For: 192.0.2.1"}).status, 200);
  EXPECT_GT(std::ranges::count_if(flood, [](Connection& client) { return client.silent_for({}); }),
            50);
  for (Connection& client : flood) client.reset();
}

}  // namespace
}  // namespace waypost::test
