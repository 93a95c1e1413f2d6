#include "tests/integration/deploy/sources.h"
#include "tests/integration/oidc/provider_fixture.h"
#include "tests/support/browser.h"

namespace waypost::test {
namespace {

using SignIn = ProviderTest;
using testing::AllOf;

constexpr const char* kOpenRoute = "[[route]]\nprefix = '/'\nupstream = 'echo'\n";

TEST_F(SignIn, ARealBrowserSignsInFetchesAndSignsOut) {
  start_provider();
  gateway.start(login(std::string(kSecret) + "after_logout = '/bye'\n") + R"(
    [[route]]
    prefix = "/tool"
    plugins = "login"
    respond = { body = "Hello, ${consumer}, at ${uri}" }
    [[route]]
    path = "/bye"
    respond = { body = "Goodbye" }
  )");
  Browser browser;
  const auto fetch_status = [&browser] {
    browser.evaluate("window.got = null; fetch('/tool').then((answer) => got = answer.status)");
    EXPECT_TRUE(eventually([&] { return browser.evaluate("window.got").is_number(); }));
    return browser.evaluate("window.got");
  };
  browser.open(gateway.url("/tool/report?year=2026"));
  browser.type("input", "big");
  browser.click("button");
  ASSERT_TRUE(
      eventually([&] { return browser.text("body") == "Hello, big, at /tool/report?year=2026"; }));
  EXPECT_EQ(fetch_status(), 200);
  EXPECT_EQ(browser.evaluate("document.cookie"), "");

  browser.open(gateway.url("/oauth2/logout"));
  browser.click("button");
  ASSERT_TRUE(eventually([&] { return browser.text("body") == "Goodbye"; }));
  EXPECT_EQ(fetch_status(), 401);
  browser.open(gateway.url("/tool"));
  EXPECT_EQ(browser.text("button"), "Sign in");
}

TEST_F(SignIn, UpstreamsGetTheClaimsAndNeverTheCookiesOnAnyRoute) {
  start_provider();
  gateway.start(login() + replaced(kSite, "'/'", "'/tool'") + kOpenRoute);
  const std::string url = gateway.url("/tool/a%20b?x=%26&y");
  ASSERT_EQ(user.sign_in(url, "ann").status, 200);
  EXPECT_EQ(user.url(), url);
  EXPECT_EQ(json_member(gateway.access_line("/oauth2/callback"), "status"), "302");

  const std::string session = user.cookies("/", "waypost.");
  EXPECT_THAT(session, AllOf(StartsWith("waypost.login.session.0="), Not(HasSubstr(";"))));
  const Lines fields = {"Cookie: a=1; " + session, "Cookie: b=2", "X-Email: forged",
                        "X_Groups: forged"};
  for (int i = 0; i < 3; ++i) {
    ASSERT_EQ(get("/tool", fields).status, 200);
    const Message seen = echo.last_request();
    EXPECT_EQ(seen.headers["X-Email"], "ann@shop.test");
    EXPECT_EQ(seen.headers["Cookie"], "a=1; b=2");
    EXPECT_THAT(seen.head, Not(HasSubstr("forged")));
  }
  ASSERT_EQ(get("/open", {"Cookie: " + session}).status, 200);
  EXPECT_FALSE(echo.last_request().headers.has("Cookie"));
  EXPECT_THAT(gateway.process().out() + gateway.process().err(),
              Not(AnyOf(HasSubstr("code="), HasSubstr(session.substr(30, 20)))));
}

TEST_F(SignIn, OnlyAPageIsRedirectedAndNeverToAnotherSite) {
  start_provider();
  gateway.start(login() + kSite);
  for (const Lines& fields : {Lines{},
                              {"Accept: application/json"},
                              {"Accept: text/html", "Sec-Fetch-Mode: cors"},
                              {"Accept: text/html", "X-Requested-With: XMLHttpRequest"}}) {
    const Message answer = get("/", fields);
    EXPECT_THAT(answer, is_problem(401));
    EXPECT_FALSE(answer.headers.has("Set-Cookie"));
  }
  const Message form = ask("POST", "/", {"Sec-Fetch-Mode: navigate"}, "a=1");
  EXPECT_EQ(form.status, 401);
  EXPECT_THAT(form.body, HasSubstr("The form was not sent."));
  EXPECT_EQ(get("/", {"Sec-Fetch-Mode: navigate"}).status, 302);

  user.sign_in(gateway.url("//other.test/x"), "ann");
  EXPECT_EQ(user.url(), gateway.url("//other.test/x"));
}

TEST_F(SignIn, TabsSignInSideBySideAndAbandonedOnesDoNotPileUp) {
  start_provider();
  gateway.start(login() + kSite);
  for (int i = 0; i < 100; ++i) user.fetch(gateway.url("/"), {"Accept: text/html"});
  EXPECT_LT(user.cookies().size(), 9000);
  const Lines targets = {"/a", "/b?" + std::string(5000, 'x'), "/c"};
  Lines forms;
  for (const std::string& target : targets) {
    user.open(gateway.url(target));
    forms.push_back(user.url());
  }
  for (const size_t tab : {1U, 0U, 2U}) {
    EXPECT_EQ(user.open(forms[tab] + "?login=ann").status, 200);
    EXPECT_EQ(user.url(), gateway.url(targets[tab]));
  }
}

TEST_F(SignIn, AuthorizeAdmitsADomainsVerifiedAddressesOrAGroup) {
  start_provider();
  gateway.start(login() + replaced(kSite, "'login'", "['login', 'staff']") + R"(
    [plugin.staff]
    type = "authorize"
    allow = [{ claims = { email = { regex = '.+@shop\.test' }, email_verified = true } }, { claims = { groups = "admins" } }]
  )");
  for (const auto& [name, status] :
       {std::pair("ann", 200), {"bob", 403}, {"cy", 200}, {"dee", 403}})
    EXPECT_EQ(UserAgent().sign_in(gateway.url("/"), name).status, status) << name;
}

TEST_F(SignIn, ACallbackCountsOnlyInTheBrowserThatBeganItAndFromItsProvider) {
  start_provider();
  gateway.start(login() + kSite);
  const auto callback_url = [this] {
    std::string url = gateway.url("/");
    while (url.find("/oauth2/callback") == std::string::npos) {
      url = user.fetch(url, {"Accept: text/html"}).headers["Location"];
      if (url.starts_with("/interaction/")) url.insert(0, issuer).append("?login=ann");
    }
    return url;
  };
  const std::string url = callback_url();
  const Message elsewhere = UserAgent().open(url);
  EXPECT_EQ(elsewhere.status, 400);
  EXPECT_THAT(elsewhere.body, HasSubstr("begun elsewhere"));
  EXPECT_THAT(UserAgent(user).open(replaced(url, "iss=http", "iss=ftp")).body,
              HasSubstr("not from this site&#39;s provider"));
  EXPECT_THAT(UserAgent(user).open(replaced(url, "code=", "code=x")).body,
              HasSubstr("invalid_grant"));
  EXPECT_EQ(user.open(url).status, 200);
  EXPECT_EQ(user.open(url).status, 400);
  EXPECT_EQ(ask("DELETE", "/oauth2/callback").status, 405);
}

TEST_F(SignIn, WhatGoesWrongAtTheProviderEndsInAPageThatSaysSo) {
  start_provider();
  gateway.start(login() + kSite);
  user.open(gateway.url("/a"));
  const Message denied = user.open(user.url() + "?deny=%3Cb%3ENo");
  EXPECT_EQ(denied.status, 403);
  EXPECT_THAT(denied.body, AllOf(HasSubstr("access_denied: &lt;b&gt;No"),
                                 HasSubstr("href=\"" + gateway.url("/a") + '"')));

  for (const auto& [name, words] : {std::pair("nonce", "another sign-in"),
                                    {"audience", "another audience"},
                                    {"party", "another client"},
                                    {"crowd", "another client"},
                                    {"issuer", "issuer is not accepted"},
                                    {"expired", "has expired"},
                                    {"subject", "speaks of another user"},
                                    {"signature", "signature is not valid"},
                                    {"huge", "too large for cookies"}}) {
    UserAgent agent;
    const Message page = agent.sign_in(gateway.url("/"), name);
    EXPECT_EQ(page.status, 502) << name;
    EXPECT_THAT(page.body, HasSubstr(words));
    EXPECT_EQ(agent.cookies("/", "waypost."), "");
  }

  ASSERT_EQ(gateway.reload(replaced(login(), "p+ss", "wrong") + kSite).status, 200);
  const Message page = UserAgent().sign_in(gateway.url("/"), "ann");
  EXPECT_THAT(page.body, HasSubstr("invalid_client"));
  EXPECT_THAT(gateway.process().wait_for_line("waypost: warning: plugin"),
              HasSubstr("a sign-in failed"));
}

TEST_F(SignIn, TheSecretGoesWhereTheProviderTakesItAndAPublicClientNeedsNone) {
  start_provider({{"authentication", "client_secret_post"}});
  gateway.start(login() + kSite);
  EXPECT_EQ(UserAgent().sign_in(gateway.url("/"), "ann").status, 200);

  start_provider({{"authentication", "none"}});
  const std::string keys =
      std::string(kSecret) + "userinfo = false\nparameters = { ui_locales = 'de fr' }\n";
  ASSERT_EQ(gateway.reload(replaced(login(keys), "client_secret", "#") + kSite).status, 200);
  EXPECT_THAT(get("/", {"Accept: text/html"}).headers["Location"], HasSubstr("ui_locales=de%20fr"));
  EXPECT_EQ(UserAgent().sign_in(gateway.url("/"), "ann").status, 200);
  EXPECT_FALSE(echo.last_request().headers.has("X-Email"));
}

TEST_F(SignIn, ItsScopesPathsAndTimeoutCanBeChosen) {
  start_provider();
  gateway.start(login() + "scopes = 'profile'\ncallback = '/in/callback'\nlogout = '/out'\n" +
                kSite);
  EXPECT_THAT(get("/", {"Accept: text/html"}).headers["Location"],
              AllOf(HasSubstr("%2Fin%2Fcallback&"), HasSubstr("scope=openid%20profile&")));
  ASSERT_EQ(user.sign_in(gateway.url("/"), "cy").status, 200);
  EXPECT_TRUE(echo.last_request().headers.has("X-Groups"));
  EXPECT_FALSE(echo.last_request().headers.has("X-Email"));
  EXPECT_EQ(user.fetch(gateway.url("/oauth2/logout")).status, 200);
  EXPECT_EQ(user.fetch(gateway.url("/out")).status, 302);
  EXPECT_EQ(user.fetch(gateway.url("/")).status, 401);

  // The client's own patience ends before the usual timeout would.
  provider->freeze();
  ASSERT_EQ(gateway.reload(login() + "timeout = '50ms'\n" + kSite).status, 200);
  EXPECT_THAT(curl({"--max-time", "8", "-H", "Accept: text/html", gateway.url("/")}).out,
              HasSubstr("provider cannot be reached"));
}

TEST_F(SignIn, CurlSignsInOverHttpsOnceTheProvidersCertificateIsTrusted) {
  make_certificate(gateway.files());
  start_provider({{"tls", gateway.files().path("tls")}});
  issuer = "https://" + port.address();
  const std::string site = std::string(kSite) + "[[listener]]\naddress = '127.0.0.1:0'\n" +
                           "tls = { cert = 'tls.crt', key = 'tls.key' }\n";
  const std::string jar = gateway.files().path("cookies");
  const auto open = [&](const std::string& url) {
    return curl({"--cacert", gateway.files().path("tls.crt"), "-L", "-b", jar, "-c", jar, "-H",
                 "Accept: text/html", "-o", "/dev/null", "-w", "%{http_code} %{url_effective}",
                 url})
        .out;
  };
  gateway.start(login() + site);
  const std::string url = "https://" + gateway.address() + "/a";
  EXPECT_EQ(open(url), "503 " + url);
  EXPECT_THAT(gateway.process().wait_for_line("waypost: warning: plugin"),
              HasSubstr("cannot get keys"));

  ASSERT_EQ(gateway.reload(login() + "tls = { ca = 'tls.crt' }\n" + site).status, 200);
  EXPECT_EQ(open(open(url).substr(4) + "?login=ann"), "200 " + url);
  EXPECT_EQ(echo.last_request().headers["X-Email"], "ann@shop.test");
  EXPECT_THAT(read_file(jar), HasSubstr("__Host-waypost.login.session.0"));
  EXPECT_THAT(echo.last_request().head, Not(HasSubstr("waypost.login")));
}

TEST_F(SignIn, BehindAProxyThatEndsTlsTheCookiesAreSecureAndBoundToTheHost) {
  start_provider();
  gateway.start("[server]\ntrusted_proxies = '127.0.0.1'\n" + login() + kSite);
  const Message answer =
      get("/", {"Accept: text/html", "X-Forwarded-Proto: https", "Host: a.test"});
  EXPECT_THAT(answer.headers["Location"],
              HasSubstr("redirect_uri=https%3A%2F%2Fa.test%2Foauth2%2Fcallback"));
  EXPECT_THAT(answer.headers["Set-Cookie"], AllOf(StartsWith("__Host-waypost.login."),
                                                  HasSubstr("HttpOnly; SameSite=Lax; Secure")));
}

TEST_F(SignIn, ItsPathsAreAnsweredOnlyOnItsHostsAndByOnePlugin) {
  const std::string second = replaced(login(), "plugin.login", "plugin.other") +
                             replaced(kSite, "login", "other") + "hosts = 'b.test'\n";
  gateway.start(login() + kSite + "hosts = 'a.test'\n" + second + kOpenRoute);
  EXPECT_EQ(get("/oauth2/callback", {"Host: A.test:80"}).status, 400);
  EXPECT_EQ(get("/oauth2/callback", {"Host: c.test"}).status, 200);
  EXPECT_THAT(gateway.reload(login() + kSite + "hosts = '*.test'\n" + second).body,
              HasSubstr("would both answer"));
  gateway.write_table(login() + kSite + "[[route]]\npath = '/oauth2/logout'\nrespond = {}\n");
  EXPECT_THAT(run({waypost_binary(), "check", gateway.table_path()}).err,
              HasSubstr("ahead of this route"));

  for (const auto& [table, words] : std::map<std::string, std::string>{
           {login(""), "cookie_secret"},
           {login("cookie_secret = 'short'\n"), "at least 16 characters"},
           {login() + "callback = 'https://a.test/back'\n", "expected a plain path"},
           {login() + "logout = '/oauth2/callback'\n", "must differ"},
           {login() + "after_logout = 'bye'\n", "expected a path"},
           {login() + "parameters = { state = 'x' }\n", "for the plugin itself"},
           {replaced(login(), "X-Email", "Cookie"), "choose another header"},
           {replaced(login(), issuer, issuer + "/.well-known/openid-configuration"),
            "is the URL without"}}) {
    const Message answer = gateway.reload(table + kSite);
    EXPECT_EQ(answer.status, 400) << table;
    EXPECT_THAT(answer.body, HasSubstr(words));
  }
}

}  // namespace
}  // namespace waypost::test
