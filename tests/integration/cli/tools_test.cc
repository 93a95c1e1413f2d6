#include <fcntl.h>

#include <string>

#include "tests/support/fixture.h"
#include "tests/support/temp_dir.h"

namespace waypost::test {
namespace {

constexpr const char* kUserRoutes = R"toml(
[[route]]
name = "user"
path = "/users/:id([0-9]+)"
upstream = "echo"
rewrite = "/in/${param.id}"
[[route]]
name = "named"
path = "/users/:name"
respond = { status = 201 }
)toml";
constexpr const char* kGoodTest = "[[test]]\nrequest = 'GET /users/7'\nexpect.forward = '/in/7'\n";
constexpr const char* kBadTest = "[[test]]\nrequest = 'GET /users/7'\nexpect.route = 'named'\n";
constexpr const char* kBadTestMessage = R"(expected route "named", actual "user")";
constexpr const char* kSecretRoute =
    "[[route]]\npath = '/'\nheaders.x-key = '${env.TOOLS_TEST_KEY}'\nrespond = {}\n";

struct Tools : GatewayTest {
  Finished tool(const std::string& table, Arguments arguments, const ProcessOptions& options = {}) {
    gateway.write_table(table);
    arguments.insert(arguments.begin(), waypost_binary());
    arguments.insert(arguments.end(), {"-c", gateway.table_path()});
    return run(arguments, options);
  }
};

TEST_F(Tools, EachCommandsHelpHasExamples) {
  for (const std::string command : {"run", "check", "routes", "explain", "diff", "import"}) {
    const Finished help = run({waypost_binary(), command, "--help"});
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out, HasSubstr("  waypost " + command + " "));
  }
}

TEST_F(Tools, ExplainNamesTheWinnerAndTheNearMisses) {
  const Finished result = tool(kUserRoutes, {"explain", "get", "/users/abc"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(lines_of(result.out),
              ElementsAre(StartsWith("route     named ("), "param     name = abc", "status    201",
                          "", "near misses", StartsWith("  user ("),
                          "    `id` is `abc`, which does not match `[0-9]+`"));
}

TEST_F(Tools, ExplainTakesHeadersBeforeOrAfterTheRequest) {
  const Finished result =
      tool("[[route]]\npath = '/'\nupstream = 'echo'\nrewrite = '/${header.a}/${header.b}/${host}'",
           {"explain", "-H", "A: 1", "GET", "http://x.test", "-H", "B:2", "--json"});
  EXPECT_EQ(json_member(result.out, "forward"), "/1/2/x.test");
}

TEST_F(Tools, CheckTakesABareFileAndExplainABarePathAndACaller) {
  const std::string table = R"(
    route = [
      { path = ["/a", "/b"], upstream = "echo", plugins = ["key", "admins"] },
      { prefix = "/old", redirect = { to = "/new${rest}", keep_query = true } },
    ]
    test = [
      { request = "GET /old/x?y", expect.location = "/new/x?y" },
      { request = "GET /a", expect = { status = 403, location = false } },
      { request = "GET /a", consumer = "ops", expect.upstream = "echo" },
      { request = "GET /b", claims.realm.roles = ["x", "admin"], expect.upstream = "echo" },
    ]
    [plugin]
    key = { type = "api_key", keys.ops = "open-sesame" }
    admins = { type = "authorize", allow = [{ claims."realm.roles" = "admin" }, { consumers = "ops" }] }
  )";
  for (const auto& [caller, words] :
       {std::pair{Arguments{"--consumer", "ann"}, "status    403"},
        {{"--consumer", "ops"}, "upstream  echo"},
        {{"--claim", "realm.roles=x", "--claim", "realm.roles=admin"}, "upstream  echo"}}) {
    Arguments arguments = {"explain", "/b"};
    arguments.insert(arguments.end(), caller.begin(), caller.end());
    EXPECT_THAT(tool(table, arguments).out, HasSubstr(words));
  }
  EXPECT_THAT(run({waypost_binary(), "check", gateway.table_path()}).out,
              HasSubstr("ok, 2 routes, 4 tests passed"));
}

TEST_F(Tools, NoneShowsAPartOfASecretThatSpansSegments) {
  const std::string table = R"(
    route = [
      { path = ["/a", "/h/${env.DEEP}*", "/h/${env.DEEP}-:id"], respond = {} },
      { prefix = "/${env.DEEP}", path_regex = "/idle", respond = {} },
    ]
  )";
  for (const Arguments& arguments : {Arguments{"check"},
                                     {"routes"},
                                     {"routes", "--tree"},
                                     {"routes", "--json"},
                                     {"explain", "/h/T01/x"}}) {
    const Finished result = tool(table, arguments, {.environment = {"DEEP=T01/B02"}});
    EXPECT_THAT(result.out + result.err, HasSubstr("${env.DEEP}"));
    EXPECT_THAT(result.out + result.err, Not(AnyOf(HasSubstr("T01"), HasSubstr("B02"))));
  }
}

TEST_F(Tools, ExplainRefusesBadUsageByItsCause) {
  for (const auto& [arguments, cause] :
       {std::pair{Arguments{"explain", "GET", "users"}, "neither a path nor a URL"},
        {{"explain", "/users", "GET"}, "is not a method"},
        {{"explain", "GET"}, "url is required"},
        {{"explain", "/", "--claim", "bare"}, "is not a claim"},
        {{"explain", "GET", "/", "-H", "bare"}, "is not a header"},
        {{"explain", "GET", "/", "--listener", "mian"}, R"(did you mean "main")"}}) {
    const Finished result = tool(kUserRoutes, arguments);
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
}

TEST_F(Tools, ABadTableExitsWith1) {
  EXPECT_EQ(tool("[[route]]", {"routes"}).status, 1);
  EXPECT_EQ(tool("[[route]]", {"explain", "GET", "/"}).status, 1);
}

TEST_F(Tools, CheckRunsTheTests) {
  EXPECT_THAT(tool(std::string(kUserRoutes) + kGoodTest, {"check"}).out,
              HasSubstr("ok, 2 routes, 1 test passed"));
  const Finished failed = tool(std::string(kUserRoutes) + kBadTest, {"check"});
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.err,
              testing::AllOf(HasSubstr(kBadTestMessage), HasSubstr("| expect.route = 'named'")));
}

TEST_F(Tools, AWarningDoesNotFailCheck) {
  const Finished result = tool("[[route]]\npath = '/:id([0-9])'\nrespond = {}", {"check"});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, testing::ContainsRegex("warning: .*character"));
}

TEST_F(Tools, AFailedTestStopsTheStart) {
  const Finished result = tool(std::string(kUserRoutes) + kBadTest, {"run"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr(kBadTestMessage));
}

TEST_F(Tools, AFailedTestRefusesAReload) {
  gateway.start(std::string(kUserRoutes) + kGoodTest);
  const Message answer = gateway.reload(replaced(kUserRoutes, "/in/", "/out/") + kGoodTest);
  EXPECT_EQ(answer.status, 400);
  EXPECT_THAT(answer.body, HasSubstr("expected forward"));
  EXPECT_EQ(get("/users/7").headers["Echo-Target"], "/in/7");
}

TEST_F(Tools, OnlyPlainCheckNeedsTheSecrets) {
  EXPECT_EQ(tool(kSecretRoute, {"check"}).status, 1);
  EXPECT_EQ(tool(kSecretRoute, {"check", "--no-secrets"}).status, 0);
  EXPECT_EQ(tool(kSecretRoute, {"routes"}).status, 0);
  EXPECT_EQ(tool(kSecretRoute, {"explain", "GET", "/"}).status, 0);
}

TEST_F(Tools, NoToolPrintsASecret) {
  const std::string table =
      std::string(kSecretRoute) + "[[test]]\nrequest = 'GET /'\nexpect.rejected = []\n";
  for (const Arguments& arguments : {Arguments{"check"},
                                     {"routes"},
                                     {"routes", "--tree"},
                                     {"routes", "--json"},
                                     {"explain", "GET", "/"},
                                     {"explain", "GET", "/", "--json"}}) {
    const Finished result = tool(table, arguments, {.environment = {"TOOLS_TEST_KEY=hunter2=\"!"}});
    EXPECT_THAT(result.out + result.err,
                testing::AllOf(HasSubstr("${env.TOOLS_TEST_KEY}"), Not(HasSubstr("hunter2"))));
  }
}

TEST_F(Tools, ASecretStaysHiddenWhenItIsEncodedOrInUpperCase) {
  gateway.write_table("[[route]]\npath = '/other'\nrespond = {}");
  const TempDir dir;
  for (const std::string keys : {"path = '/q'\nquery.k = '${env.A}'", "path = '/h/${env.B}'",
                                 "path = '/q'\nmethods = '${env.C}'"}) {
    dir.write("t.toml", "[[listener]]\naddress = ':1'\n[[route]]\nrespond = {}\n" + keys);
    const ProcessOptions options{
        .environment = {"A=c2VjcmV0+/Zm9v==", "B=p\xC3\xA4ssword1", "C=hunter"}};
    const Arguments diff{waypost_binary(), "diff", gateway.table_path(), dir.path("t.toml")};
    Arguments as_json = diff;
    as_json.emplace_back("--json");
    const std::string text =
        run(diff, options).out + run(as_json, options).out +
        run({waypost_binary(), "explain", "-c", dir.path("t.toml"), "GET", "/q"}, options).out;
    EXPECT_THAT(text, testing::AllOf(HasSubstr("${env."),
                                     Not(testing::ContainsRegex("c2Vj|Zm9v|ssword|HUNTER"))));
  }
}

TEST_F(Tools, AVersionAndAHostStayHiddenOnceTheyAreTidied) {
  const std::string table =
      "[[route]]\npath = '/'\nversion = '${env.V}'\nhosts = '${env.H}'\nrespond = {}\n";
  for (const Arguments& arguments : {Arguments{"routes"},
                                     {"routes", "--tree"},
                                     {"routes", "--json"},
                                     {"explain", "GET", "/"},
                                     {"explain", "GET", "/", "--json"}}) {
    const Finished result =
        tool(table, arguments, {.environment = {"V=v7.8.9", "H=Hunter.example."}});
    EXPECT_THAT(result.out,
                testing::AllOf(HasSubstr("${env.H}"), Not(testing::ContainsRegex("7\\.8|unter"))));
  }
}

TEST_F(Tools, ATestCanNameARouteWhoseDefaultNameHasAVariable) {
  for (const std::string name : {"/${env.P}/a", "/$${env.P}/a"}) {
    const Finished result =
        tool(replaced("[[route]]\npath = '/${env.P}/a'\nrespond = {}\n"
                      "[[test]]\nrequest = 'GET /shop/a'\nexpect.route = 'NAME'\n"
                      "[[test]]\nrequest = 'GET /shop/a/'\nexpect.rejected = 'NAME'\n",
                      "NAME", name),
             {"check"}, {.environment = {"P=shop"}});
    EXPECT_EQ(result.status, 0) << result.err;
  }
}

TEST_F(Tools, ExplainGivesTheStatusOfAnErrorPage) {
  const std::string table = std::string(kUserRoutes) + "[errors.404]\nstatus = 200\n" +
                            "[[test]]\nrequest = 'GET /none'\nexpect.status = 200\n";
  EXPECT_THAT(tool(table, {"explain", "GET", "/none"}).out, HasSubstr("status    200"));
  gateway.start(table);
  EXPECT_EQ(get("/none").status, 200);
}

TEST_F(Tools, CheckWarnsOfAFallbackThatDoesNotExist) {
  const TempDir dir;
  const std::string table =
      "[[route]]\nprefix = '/'\nfiles = { root = '" + dir.path("") + "', fallback = 'app.html' }";
  EXPECT_THAT(tool(table, {"check"}).err, HasSubstr(R"(warning: there is no file "app.html")"));
  dir.write("app.html", "");
  EXPECT_THAT(tool(table, {"check"}).err, Not(HasSubstr("app.html")));
}

TEST_F(Tools, AnUnknownCommandIsNamed) {
  const Finished result = run({waypost_binary(), "chek", "-c", "t.toml"});
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr(R"(unknown command "chek"; did you mean "check"?)"));
  EXPECT_THAT(run({waypost_binary(), "import", "swagger"}).err,
              HasSubstr(R"(unknown command "swagger")"));
}

TEST_F(Tools, OutputThatCannotBeWrittenIsAFailure) {
  const UniqueFd full(::open("/dev/full", O_WRONLY | O_CLOEXEC));
  for (const Arguments& arguments :
       {Arguments{"check"}, {"routes"}, {"explain", "GET", "/"}, {"check", "--help"}}) {
    const Finished result = tool(kUserRoutes, arguments, {.stdout_fd = full.get()});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("cannot write to standard output"));
  }
}

TEST_F(Tools, ARouteThatLacksAVariableIsLeftOutAloud) {
  for (const std::string keys : {"path = '/a'\nversion = '${env.NO}'",
                                 "path = '/a'\npriority = '${env.NO}'", "prefix = '${env.NO}'"}) {
    const std::string table =
        std::string(kUserRoutes) + kGoodTest + "[[route]]\nrespond = {}\n" + keys;
    const auto warns = testing::ContainsRegex("route at .*:[0-9]+ left out: ..env.NO. is not set");
    EXPECT_THAT(tool(table, {"check", "--no-secrets"}).err, warns);
    EXPECT_THAT(tool(table, {"routes"}).err, testing::AllOf(warns, Not(HasSubstr("skipped"))));
    const Finished diff =
        run({waypost_binary(), "diff", gateway.table_path(), gateway.table_path()});
    EXPECT_EQ(diff.status, 2);
    EXPECT_THAT(diff.err, warns);
    EXPECT_EQ(diff.out, "");
  }
}

TEST_F(Tools, AnIncludeThatLacksAVariableIsLeftOutAloud) {
  const TempDir dir;
  dir.write("t.toml",
            "include = '${env.NO}/*.toml'\n[[listener]]\naddress = ':1'\n[[route]]\npath = "
            "'/'\nrespond = {}");
  const Finished diff = run({waypost_binary(), "diff", dir.path("t.toml"), dir.path("t.toml")});
  EXPECT_EQ(diff.status, 2);
  EXPECT_THAT(diff.err, HasSubstr("t.toml:1 left out: ${env.NO} is not set"));
}

TEST_F(Tools, AValueInAPatternIsLiteralUnlessItIsTheWholePattern) {
  struct Case {
    std::string pattern, value, taken, refused;
  };
  for (const Case& one :
       {Case{"/bot${env.S}/hook", "123:AAHsecret", "/bot123:AAHsecret/hook", "/bot123x/hook"},
        {"/${env.S}", "a*(?%41/{b}", "/a*(%3F%2541/%7Bb%7D", "/a"},
        {"/:id${env.S}", "tail", "/7tail", "/7"},
        {"/:id(x|${env.S})", "a.b)", "/a.b)", "/axb)"},
        {"${env.S}", "/u/:id", "/u/7", "/u"}}) {
    const std::string table = "[[route]]\npath = '" + one.pattern + "'\nrespond = {}\n" +
                              "[[test]]\nrequest = 'GET " + one.taken + "'\nexpect.status = 200\n" +
                              "[[test]]\nrequest = 'GET " + one.refused +
                              "'\nexpect.status = 404\n";
    const ProcessOptions options{.environment = {"S=" + one.value}};
    const Finished checked = tool(table, {"check"}, options);
    EXPECT_EQ(checked.status, 0) << checked.err;
    EXPECT_THAT(tool(table, {"routes"}, options).out, HasSubstr(one.pattern));
  }
}

TEST_F(Tools, AShortValueIsHiddenOnlyWhereItWasUsed) {
  const std::string table =
      std::string(kUserRoutes) +
      "[[route]]\npath = '/b/:id'\nupstream = 'echo'\nheaders.k = '${env.B}'\n"
      "[[route]]\npath = '/c'\nupstream = 'echo'\nrewrite = '/${env.B}'\n";
  for (const std::string value : {"1", "us"}) {
    const auto explained = [&](const std::string& url, const std::string& key) {
      return tool(table, {"explain", "GET", url, "-H", "k: " + key, "--json"},
                  {.environment = {"B=" + value}})
          .out;
    };
    EXPECT_THAT(explained("/users/1", value), Not(HasSubstr("${env.B}")));
    EXPECT_EQ(json_member(explained("/b/" + value, value), "forward"), "/b/" + value);
    EXPECT_THAT(explained("/b/" + value, value), HasSubstr(R"("id": ")" + value));
    EXPECT_THAT(explained("/b/x", value + "0"),
                HasSubstr("is `" + value + "0`, and must be `${env.B}`"));
    EXPECT_EQ(json_member(explained("/c", value), "forward"), "/${env.B}");
  }
}

TEST_F(Tools, ExplainGivesTheErrorPagesStatusForARequestPastALimit) {
  const std::string table =
      std::string(kUserRoutes) +
      "[limits]\ntarget = 32\n[errors.414]\nstatus = 400\nbody = '${method}${path}'\n";
  const std::string target = "/" + std::string(40, 'a');
  EXPECT_THAT(tool(table, {"explain", "GET", target, "--json"}).out, HasSubstr(R"("status": 400)"));
  gateway.start(table);
  EXPECT_EQ(get(target).status, 400);
}

TEST_F(Tools, NoRouteMayTakeTheNameThatMetricsGiveToMisses) {
  const Finished checked =
      tool("[[route]]\nname = 'unmatched'\npath = '/'\nrespond = {}\n", {"check"});
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.err, HasSubstr(":2:8: error: metrics call the requests that no route takes"));
}

}  // namespace
}  // namespace waypost::test
