#include <gmock/gmock.h>

#include <array>
#include <map>
#include <set>
#include <string>

#include "tests/unit/config/tables.h"

namespace waypost::config {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

Respond respond_with(const std::string& keys) {
  return action_of<actions::Respond>(route_with("path = '/:id'\nrespond = { " + keys + " }"))
      .answer;
}

// For a request whose `id` is `<"x">`.
std::string body_of(const Respond& respond) {
  Arena arena;
  const routing::Request request;
  const std::array<routing::Parameter, 1> parameters = {{{"id", "<\"x\">", "%3C%22x%22%3E"}}};
  const routing::Variables variables{.request = &request, .parameters = parameters};
  return std::string(respond.body.expand(variables, respond.escaping, arena).value());
}

TEST(Routes, AreFoundByTheRouterAtTheirOwnIndex) {
  const auto settings = settings_of(std::string(kListener) + R"(
[[route]]
prefix = "/"
respond = {}
[[route]]
name = "one"
path = "/users/:id"
methods = ["get", "PUT", "GET"]
hosts = "API.example."
listeners = ":8080"
version = "2.1.0"
respond = {}
)");
  Arena arena;
  const routing::Request request{.method = "GET",
                                 .listener = ":8080",
                                 .host = "api.example",
                                 .path = routing::RequestPath::parse("/users/7", arena)};
  const RouteSettings& route = *settings->routes.at(settings->router.match(request, arena).rule);
  EXPECT_EQ(route.name, "one");
  EXPECT_EQ(route.position.to_string(), "t.toml:7:1");
  EXPECT_THAT(route.rule.conditions.methods, ElementsAre("GET", "PUT"));
  EXPECT_EQ(route.rule.version->text(), "2.1.0");
  EXPECT_EQ(settings->routes[0]->name, routing::default_name(settings->routes[0]->rule));
}

TEST(Routes, OutliveTheirTable) {
  const auto route = route_with("prefix = '/a/:id'\nupstream = 'users'\nreplace_prefix = '/b'");
  EXPECT_EQ(route->rule.pattern.text(), "/a/:id");
  EXPECT_EQ(*route->position.file, "t.toml");
  EXPECT_EQ(action_of<actions::Proxy>(route).main_upstream->name, "users");
  EXPECT_EQ(action_of<actions::Proxy>(route).replace_prefix, "/b");
}

TEST(Routes, OverrideTheirUpstreamsTimeoutsAndTheBodyLimit) {
  const auto settings = settings_of(std::string(R"(
limits.max_body = 100
upstream.u = { servers = "a:1", host = "b:2", timeouts = { connect = "1s", response = "2s", pool_idle = "3s" } }
route = [
  { path = "/a", upstream = "u" },
  { path = "/b", upstream = "u", max_body = false, timeouts = { response = false, total = "9s" } },
]
)") + kListener);
  EXPECT_EQ(settings->upstreams.at(0)->host, "b:2");
  EXPECT_EQ(action_of<actions::Proxy>(settings->routes[0]).terms.timeouts,
            (Timeouts{1s, 2s, 5min, 3s, kForever}));
  EXPECT_EQ(action_of<actions::Proxy>(settings->routes[1]).terms.timeouts,
            (Timeouts{1s, kForever, 5min, 3s, 9s}));
  EXPECT_EQ(settings->routes[0]->max_body, 100);
  EXPECT_EQ(settings->routes[1]->max_body, kUnlimited);
}

TEST(Routes, RefuseMistakesOneByOne) {
  std::vector<Mistake> mistakes = {
      {"respond = {}", "1:1", R"(needs "path" or "prefix")"},
      {"pth = '/'\nrespond = {}", "2:1", R"(did you mean "path"?)"},
      {"prefix = '/'\npath = '/'\nrespond = {}", "3:1", R"("path" cannot stand beside "prefix")"},
      {"path = '/'", "1:1", "needs an action"},
      {"path = '/'\nrespond = {}\nupstream = 'users'", "4:1", R"(beside "respond")"},
      {"path = '/a/{id}'\nrespond.body = '${param.id}'", "2:12", ":id"},
      {"path = '/'\nupstream = 'user'", "3:12",
       R"(unknown upstream "user"; did you mean "users"?)"},
      {"path = '/'\nrespond = {}\nlisteners = ':8081'", "4:13", R"(did you mean ":8080"?)"},
      {"path = '/'\nrespond = {}\nmethods = []", "4:11", "empty list"},
      {"path = '/'\nrespond = {}\nmethods = 'connect'", "4:11", "CONNECT"},
      {"path = '/'\nrespond = {}\nmethods = 'GET, PUT'", "4:15", "one method"},
      {"path = '/'\nrespond = {}\nmethods = '*'", "4:11", "any method"},
      {"path = '/'\nrespond = {}\nversion = 2", "4:11", "a string in quotes"},
      {"path = '/'\nrespond = {}\nname = ''", "4:8", "cannot be empty"},
      {"path = '/'\nrespond = {}\nrewrite = '/a'", "4:1", R"(only to a route with "upstream")"},
      {"path = '/'\nrespond = {}\ntimeouts = {}", "4:1", R"(only to a route with "upstream")"},
      {"path = '/'\nupstream = 'users'\nreplace_prefix = '/'", "4:1", R"(with "prefix")"},
      {"prefix = '/'\nupstream = 'users'\nreplace_prefix = 'a'", "4:18", R"(start with "/")"},
      {"prefix = '/'\nupstream = 'users'\nreplace_prefix = '/a?b'", "4:21", "percent-encode"},
      {"prefix = '/'\nupstream = 'users'\nreplace_prefix = '/${host}'", "4:20", "no variables"},
      {"prefix = '/'\nupstream = 'users'\nrewrite = '/'\nreplace_prefix = '/'", "5:1", "beside"},
      {"path = '/'\nupstream = 'users'\nrewrite = 'a'", "4:11", R"(start with "/")"},
      {"path = '/'\nupstream = 'users'\nrewrite = '/a b'", "4:11", "%20"},
      {"path = '/'\nupstream = 'users'\nrewrite = '/100%'", "4:11", "starts no escape"},
      {"path = '/:id'\nupstream = 'users'\nrewrite = '/${param.di}'", "4:11", R"(mean "id"?)"},
      {"path = '/'\nupstream = 'users'\ntimeouts.pool_idle = '1s'", "4:10", "on the upstream"},
      {"path = '/'\nrespond = 'hi'", "3:11", "respond = { body"},
      {"path = '/'\nrespond.status = 101", "3:18", "from 200 to 599"},
      {"path = '/'\nrespond = { status = 204, body = 'a' }", "3:27", "has no body"},
      {"path = '/'\nrespond = { status = 304, json = {} }", "3:27", "has no body"},
      {"path = '/'\nrespond = { body = 'a', json = 1 }", "3:25", "beside"},
      {"path = '/'\nrespond.json = [nan]", "3:17", "no inf or nan"},
      {"path = '/'\nrespond.json.a = ['${param.a}']", "3:19", R"(no parameter "a")"},
      {"path = '/'\nrespond.headers = { content-LENGTH = '1' }", "3:21", "writes"},
      {"path = '/'\nrespond.headers = { 'a b' = '1' }", "3:21", "not a header name"},
      {"path = '/'\nrespond.headers.a = \"1\\r\\nb: 2\"", "3:21", "line break"},
      {"path = '/'\nrespond.content_type = \"a\\nb\"", "3:24", "control character"},
      {"path = '/'\nrespond.content_type = '${query.t}'", "3:24", "variable"},
      {"path = '/'\nrespond = { content_type = 'a', headers = { content-type = 'b' } }", "3:43",
       "twice"},
      {"path = '/'\nredirect = {}", "3:12", R"(missing key "to")"},
      {"path = '/'\nredirect.to = ''", "3:15", "cannot be empty"},
      {"path = '/'\nredirect = { to = '/a', status = 304 }", "3:34", "307 or 308"},
  };
  for (Mistake& mistake : mistakes) mistake.text.insert(0, "[[route]]\n");
  expect_one_error_each(mistakes, std::string(kListener) + kUpstream);
}

TEST(Routes, AreCheckedAgainstEachOther) {
  const std::string first = "[[route]]\nname = 'a'\npath = '/u/:id'\nrespond = {}\n[[route]]\n";
  expect_one_error_each(
      {
          {"", "1:1", "no routes"},
          {std::string(kUpstream) + "[[routes]]\nupstream = 'users'", "3:3", R"("route"?)"},
          {first + "path = '/u/:name'\nrespond = {}", "5:1", R"(route "a" at t.toml:1:1)"},
          {first + "name = 'a'\npath = '/u/:id'\nrespond = {}", "5:1", "the same requests"},
          {first + "name = 'a'\npath = '/v'\nrespond = {}", "6:8", "already at t.toml:1:1"},
          {first + "method = 'GET'\npath = '/u/:id'\nrespond = {}", "6:1", R"("methods"?)"},
          {first + "version = 'x'\npath = '/u/:id'\nrespond = {}", "6:11", "version"},
      },
      kListener);
}

TEST(Routes, AConflictIsReportedBesideAFaultInTheAction) {
  const LoadResult result =
      load(std::string(kRoute) + "[[route]]\npath = '/only'\nupstream = 'x'\n" + kListener);
  EXPECT_THAT(headlines(result),
              ElementsAre(HasSubstr("same requests"), HasSubstr("unknown upstream")));
}

TEST(Routes, MayShareANameAcrossVersions) {
  const auto settings = settings_of(std::string(R"(route = [
  { name = "a", path = "/", version = "1.0.0", respond = {} },
  { name = "a", path = "/", version = "2.0.0", respond = {} },
  { name = "a", path = "/", respond = {} }]
)") + kListener);
  EXPECT_EQ(settings->routes.size(), 3);
}

TEST(Respond, EscapesItsBodyForItsContentType) {
  EXPECT_EQ(respond_with("").content_type, "text/plain; charset=utf-8");
  EXPECT_EQ(body_of(respond_with("body = '${param.id}'")), "<\"x\">");
  EXPECT_EQ(body_of(respond_with("body = '${param.id}', content_type = 'application/json'")),
            R"(<\"x\">)");
  const Respond html = respond_with("body = '${param.id}', headers.Content-Type = 'text/html'");
  EXPECT_EQ(body_of(html), "&lt;&quot;x&quot;&gt;");
  EXPECT_EQ(html.content_type, "text/html");
  EXPECT_TRUE(html.headers.empty());
}

TEST(Respond, WritesJsonInTheFilesOrder) {
  const Respond respond = respond_with(
      R"(json = { z = '"${param.id}', 'a"' = [1, 2.0, 0.1, true, [], {}], m.n = 2027-01-02 })");
  EXPECT_EQ(respond.content_type, "application/json");
  EXPECT_EQ(body_of(respond),
            R"({"z":"\"<\"x\">","a\"":[1,2.0,0.1,true,[],{}],"m":{"n":"2027-01-02"}})");
}

TEST(Respond, KeepsItsHeadersInOrderWithRepeats) {
  std::vector<std::string> fields;
  const Respond respond = respond_with("status = 204, headers = { Z = ['1', '2'], a = '3' }");
  fields.reserve(respond.headers.size());
  for (const HeaderTemplate& header : respond.headers)
    fields.push_back(header.name + header.value.constant_text());
  EXPECT_THAT(fields, ElementsAre("Z1", "Z2", "a3"));
  EXPECT_EQ(respond.content_type, "");
}

TEST(Redirect, IsPermanentUnlessToldOtherwise) {
  const auto status = [](const std::string& keys) {
    return action_of<actions::Redirect>(route_with("path = '/'\nredirect = { " + keys + " }"))
        .status;
  };
  EXPECT_EQ(status("to = 'https://${host}${uri}'"), 308);
  EXPECT_EQ(status("to = '/a', status = 302"), 302);
}

TEST(Fingerprints, IgnorePlaceOrderAndSpelling) {
  const auto clean = settings_of(std::string(kListener) + kUpstream + R"([[route]]
path = "/a"
methods = ["GET", "PUT"]
respond = { body = """a
${path}""", headers = { a = ["1"], b = "2" } }
)");
  const auto saved = settings_of(
      "\xEF\xBB\xBF[[route]]\r\npath = '/new'\r\nupstream = 'users'\r\n[[route]]\r\n"
      "\tmethods\t=\t['put', 'get']\r\n\tpath = '/a'\r\n\tmax_body = false\r\n"
      "[route.respond]\r\nstatus = 200\r\nheaders = { b = '2', a = '1' }\r\n"
      "body = '''a\r\n${path}'''\r\n[listener]\r\naddress = ':8080'\r\n"
      "[upstream.users]\r\ntimeouts.connect = '5000ms'\r\nservers = ['http://127.0.0.1:9001/']");
  EXPECT_EQ(saved->routes.at(1)->name, clean->routes.at(0)->name);
  EXPECT_EQ(saved->routes.at(1)->fingerprint, clean->routes.at(0)->fingerprint);
  EXPECT_EQ(saved->upstreams.at(0)->fingerprint, clean->upstreams.at(0)->fingerprint);
  EXPECT_NE(saved->hash, clean->hash);
}

TEST(Fingerprints, DifferForRoutesThatBehaveDifferently) {
  std::map<uint64_t, std::string> seen;
  for (const std::string keys : {
           "respond = {}",
           "respond = {}\nmethods = 'GET'",
           "respond = {}\nhosts = 'a'",
           "respond = {}\nlisteners = ':8080'",
           "respond = {}\nversion = '1.0.0'",
           "respond = {}\nmax_body = 1",
           "respond.status = 201",
           "respond.content_type = 'a/b'",
           "respond.body = '${path}'",
           "respond.body = '${host}'",
           "respond.headers.a = '1'",
           "respond.headers.b = '1'",
           "respond.headers.a = ['1', '2']",
           "respond.headers.a = ['2', '1']",
           "respond.json = { a = 1, b = 2 }",
           "respond.json = { b = 2, a = 1 }",
           "redirect.to = '/a'",
           "redirect.to = '/b'",
           "redirect = { to = '/a', status = 301 }",
           "upstream = 'users'",
           "upstream = 'users'\nrewrite = '/a'",
           "upstream = 'users'\nreplace_prefix = '/a'",
           "upstream = 'users'\ntimeouts.idle = '1s'",
           "upstream = 'users'\ntimeouts.total = '1s'",
       }) {
    const auto [other, is_new] =
        seen.emplace(route_with("name = 'n'\nprefix = '/'\n" + keys)->fingerprint, keys);
    EXPECT_TRUE(is_new) << keys << "\nis taken for\n" << other->second;
  }
}

TEST(Fingerprints, DifferForUpstreamsThatBehaveDifferently) {
  std::set<uint64_t> seen;
  for (const std::string keys :
       {"servers = 'a:1'", "servers = 'a:2'", "servers = ['a:1', 'a:2']",
        "servers = 'a:1', host = 'h'", "servers = 'a:1', timeouts.pool_idle = '1s'"}) {
    const auto settings = settings_of("upstream.u = { " + keys + " }\n" + kListener + kRoute);
    EXPECT_TRUE(seen.insert(settings->upstreams.at(0)->fingerprint).second) << keys;
  }
}

}  // namespace
}  // namespace waypost::config
