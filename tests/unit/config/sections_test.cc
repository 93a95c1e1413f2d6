#include <gmock/gmock.h>

#include <string>

#include "tests/unit/config/tables.h"
#include "waypost/config/reader/units.h"

namespace waypost::config {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(Sections, HaveDefaults) {
  const auto settings = settings_of(std::string(kListener) + kRoute);
  EXPECT_EQ(settings->server.workers, std::nullopt);
  EXPECT_EQ(settings->server.drain_delay, 0s);
  EXPECT_EQ(settings->server.drain_timeout, 20s);
  EXPECT_TRUE(settings->server.watch);
  EXPECT_EQ(settings->listeners.at(0).name, ":8080");
  EXPECT_FALSE(settings->admin);
  EXPECT_EQ(settings->log.access, AccessLog::kStdout);
  EXPECT_EQ(settings->log.format, std::nullopt);
  EXPECT_EQ(settings->limits.max_body, kUnlimited);
  EXPECT_EQ(settings->limits.connections, std::nullopt);
  EXPECT_EQ(settings->router.options().version_header, "Accept-Version");
}

TEST(Sections, TakeEveryKey) {
  const auto settings = settings_of(std::string(R"(
server = { workers = 3, trusted_proxies = "10.0.0.0/8", drain_delay = "5s", drain_timeout = false, watch = false }
admin = { address = "127.0.0.1:9901", token = "s3cret" }
log = { access = "logs/access.log", format = "text" }
versioning = { header = "X-Version" }
[limits]
target = "1KiB"
head = 2048
header_count = 7
max_body = "10MB"
inspected_body = "2KiB"
head_timeout = "250ms"
idle_timeout = false
connections = 50
)") + kListener + kRoute);
  EXPECT_EQ(settings->server.workers, 3);
  EXPECT_TRUE(settings->server.trusted_proxies.at(0).contains(*net::IpAddress::parse("10.1.2.3")));
  EXPECT_EQ(settings->server.drain_delay, 5s);
  EXPECT_EQ(settings->server.drain_timeout, kForever);
  EXPECT_FALSE(settings->server.watch);
  EXPECT_EQ(settings->admin->address.port(), 9901);
  EXPECT_EQ(settings->admin->token, "s3cret");
  EXPECT_EQ(settings->log.access, AccessLog::kFile);
  EXPECT_EQ(settings->log.access_path, "logs/access.log");
  EXPECT_EQ(settings->log.format, LogFormat::kText);
  EXPECT_EQ(settings->limits,
            (LimitSettings{{1024, 2048, 7, 250ms, kForever}, 10'000'000, 2048, 50}));
  EXPECT_EQ(settings->router.options().version_header, "X-Version");
}

TEST(Sections, RefuseMistakesOneByOne) {
  expect_one_error_each(
      {
          {"[sever]", "1:2", R"(did you mean "server"?)"},
          {"[[server]]", "1:1", "single brackets"},
          {"server = 1", "1:10", R"("server" takes a table of keys, not a whole number)"},
          {"server.workers = 0", "1:18", "from 1 to 1024"},
          {"server.workers = \"2\"", "1:18", "without quotes"},
          {"server.watch = \"no\"", "1:16", "true or false"},
          {"server.drain_delay = 5", "1:22", "a duration with its unit"},
          {"server.drain_delay = \"5\"", "1:22", "expected a duration"},
          {"server.trusted_proxies = [\"10.0.0.0/33\"]", "1:37", "from 0 to 32"},
          {"server.plugins = \"auth\"", "1:18", "define it with [plugin.NAME]"},
          {"log.format = \"jsno\"", "1:14", R"(unknown format "jsno"; did you mean "json"?)"},
          {"log.format = \"apache\"", "1:14", R"(expected "json" or "text")"},
          {"log.access = \"stderr\"", "1:14", R"("./stderr")"},
          {"log.access = \"\"", "1:14", "cannot be empty"},
          {"limits.head = 1", "1:15", "at least 64 bytes"},
          {"limits.max_body = -1", "1:19", "cannot be negative"},
          {"limits.max_body = true", "1:19", "not true"},
          {"limits.head_timeout = \"0s\"", "1:23", "false turns it off"},
          {"versioning.header = \"A B\"", "1:23", "not a header name"},
          {"[admin]", "1:1", R"(missing key "address")"},
          {"[admin]\nadress = \":1\"", "2:1", R"(did you mean "address"?)"},
          {"[admin]\naddress = \":1\"\ntoken = \"\"", "3:9", "cannot be empty"},
          {"[admin]\naddress = \":1\"\ntoken = \"${TOKEN}\"", "3:9",
           "takes no variables but ${env.NAME}"},
          {"[admin]\naddress = \"127.0.0.1:8080\"", "2:11", R"(taken by ":8080" at t.toml:4:11)"},
      },
      std::string(kListener) + kRoute);
}

TEST(Listeners, RefuseMistakesOneByOne) {
  expect_one_error_each(
      {
          {"", "1:1", "no listener"},
          {"listener = []", "1:12", "empty list"},
          {"[[listeners]]\naddress = \":1\"", "1:3", R"(did you mean "listener"?)"},
          {"[[listener]]\naddress = \"8080\"", "2:11", "with a port"},
          {"[[listener]]\naddress = 8080", "2:11", "a string in quotes"},
          {"[[listener]]\naddress = \"http://127.0.0.1:1\"", "2:11", "no scheme"},
          {"[[listener]]\naddress = \":1\"\n[[listener]]\naddress = \":1\"", "4:11", "taken"},
          {"listener = [{ name = \"a\", address = \":1\" },\n{ name = \"a\", address = \":2\" }]",
           "2:10", "already at t.toml:1:22"},
          {"[[listener]]\nnmae = \"a\"\naddress = \":1\"\n"
           "[[route]]\npath = \"/\"\nlisteners = \"a\"\nrespond = {}",
           "2:1", R"(did you mean "name"?)"},
      },
      kRoute);
}

TEST(Listeners, MayShareAPortOnDifferentAddressesOrPortZero) {
  const auto settings = settings_of(std::string(R"(listener = [
  { address = "0.0.0.0:80" }, { address = "[::1]:80" },
  { name = "a", address = "127.0.0.1:0" }, { name = "b", address = "127.0.0.1:0" }]
)") + kRoute);
  EXPECT_EQ(settings->listeners.size(), 4);
}

UpstreamServer server_written_as(const std::string& value) {
  return settings_of("[upstream.u]\nservers = [" + value + "]\n" + kListener + kRoute)
      ->upstreams.at(0)
      ->servers.at(0);
}

TEST(Upstreams, TakeEverySpellingOfAServer) {
  for (const auto& [written, text] : std::vector<std::pair<std::string, std::string>>{
           {"'10.0.0.1:81'", "10.0.0.1:81"},
           {"'HTTP://10.0.0.1:81/'", "10.0.0.1:81"},
           {"'http://[::1]'", "[::1]:80"},
           {"':3000'", "127.0.0.1:3000"},
           {"'unix:/run/a.sock'", "unix:/run/a.sock"},
           {"'unix:///run/a.sock'", "unix:/run/a.sock"},
           {"{ address = '10.0.0.1:81' }", "10.0.0.1:81"}}) {
    const UpstreamServer server = server_written_as(written);
    EXPECT_EQ(server.text, text);
    EXPECT_EQ(std::get<net::SocketAddress>(server.address).to_string(), text);
  }
  const UpstreamServer local = server_written_as("'localhost:3000'");
  EXPECT_EQ(local.text, "localhost:3000");
  EXPECT_EQ(std::get<net::SocketAddress>(local.address).to_string(), "127.0.0.1:3000");
  const UpstreamServer named = server_written_as("'http://Users_1.Internal'");
  EXPECT_EQ(named.text, "users_1.internal:80");
  EXPECT_EQ(std::get<HostAndPort>(named.address), (HostAndPort{"users_1.internal", 80}));
}

TEST(Upstreams, RefuseMistakesWithoutBlamingTheirRoutes) {
  expect_one_error_each(
      {
          {"[upstream.u]", "1:1", R"(needs "servers", or a Kubernetes "service")"},
          {"[upstream.u]\nserver = 'a:1'", "2:1", R"(did you mean "servers"?)"},
          {"[upstream.u]\nservers = []", "2:11", "empty list"},
          {"[upstream.u]\nservers = 'ftp://a'", "2:11", "http://host:port"},
          {"[upstream.u]\nservers = 'http://a/api'", "2:20", "cannot have a path"},
          {"[upstream.u]\nservers = 'http://me:pw@a'", "2:19", "password"},
          {"[upstream.u]\nservers = 'a'", "2:11", "host and port"},
          {"[upstream.u]\nservers = 'a:0'", "2:11", "from 1 to 65535"},
          {"[upstream.u]\nservers = '::1:80'", "2:11", "brackets"},
          {"[upstream.u]\nservers = '10.0.0.256:80'", "2:11", "host name or an IP address"},
          {"[upstream.u]\nservers = 'a b:80'", "2:11", "host name or an IP address"},
          {"[upstream.u]\nservers = { address = 'a:1', wait = 1 }", "2:30", "unknown key"},
          {"[upstream.u]\nservers = 'a:1'\nhost = 'a/b'", "3:8", "a value for Host"},
          {"[upstream.u]\nservers = 'a:1'\ntimeouts.conect = '1s'", "3:10", R"("connect"?)"},
          {"[upstream]\nname = 'u'\nservers = 'a:1'", "2:1", "write [upstream.NAME]"},
          {"[[upstream]]\nname = 'u'\nservers = 'a:1'", "1:3", "write [upstream.NAME]"},
          {"[upstreams.u]\nservers = 'a:1'", "1:2", R"(did you mean "upstream"?)"},
      },
      std::string(kListener) + "[[route]]\nprefix = '/'\nupstream = 'u'\n");
}

TEST(Units, DurationsAndSizesAreExact) {
  EXPECT_EQ(*parse_duration("250ms"), 250ms);
  EXPECT_EQ(*parse_duration("1.5s"), 1500ms);
  EXPECT_EQ(*parse_duration("1h30m"), 90min);
  EXPECT_EQ(*parse_duration("7d"), 168h);
  EXPECT_EQ(*parse_size("512"), 512);
  EXPECT_EQ(*parse_size("64KiB"), 65536);
  EXPECT_EQ(*parse_size("10 mb"), 10'000'000);
  EXPECT_EQ(*parse_size("1.5GiB"), 1'610'612'736);
}

TEST(Units, AmbiguousAndHugeValuesAreRefused) {
  for (const char* text :
       {"", "5", "s", "-1s", "1M", "1e3s", "1h30", "infs", "99999999999999999h"}) {
    EXPECT_FALSE(parse_duration(text)) << text;
  }
  for (const char* text : {"", "KiB", "-1", "10M", "1KiB 2", "99999999999999999999TB"}) {
    EXPECT_FALSE(parse_size(text)) << text;
  }
}

TEST(Flags, MakeOneRouteForEverything) {
  const auto settings =
      load_flags({":8080", "http://users:3000", "127.0.0.1:9901"}, test_options()).settings;
  ASSERT_NE(settings, nullptr);
  EXPECT_EQ(settings->listeners.at(0).address.port(), 8080);
  EXPECT_EQ(settings->admin->address.port(), 9901);
  EXPECT_EQ(action_of<actions::Proxy>(settings->routes.at(0)).main_upstream->servers.at(0).text,
            "users:3000");
  Arena arena;
  const routing::Request request{.method = "PUT",
                                 .path = routing::RequestPath::parse("/a/b", arena)};
  EXPECT_EQ(settings->router.match(request, arena).outcome, routing::Outcome::kMatched);
}

TEST(Flags, ErrorsNameTheFlag) {
  EXPECT_THAT(headlines(load_flags({"8080", "ftp://a", "x"}, test_options())),
              ElementsAre(HasSubstr("--listen: error:"), HasSubstr("--to: error:"),
                          HasSubstr("--admin: error:")));
  EXPECT_THAT(headlines(load_flags({":80", ":81", "127.0.0.1:80"}, test_options())),
              ElementsAre(HasSubstr("--admin: error: this address is taken by --listen")));
}

}  // namespace
}  // namespace waypost::config
