#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/support/fixture.h"
#include "tests/support/process.h"
#include "tests/support/temp_dir.h"
#include "tests/support/text.h"

namespace waypost::test {
namespace {

struct NginxImport : testing::Test {
  Finished import(std::string_view text, const std::string& name = "site.conf") const {
    files.write(name, text);
    Finished result = run({waypost_binary(), "import", "nginx", files.path(name)});
    files.write("table.toml", result.out);
    return result;
  }

  // `words` are those of `explain`.
  std::string explained(const std::string& field, Arguments words) const {
    words.insert(words.begin(),
                 {waypost_binary(), "explain", "--json", "-c", files.path("table.toml")});
    const Finished result = run(words);
    EXPECT_EQ(result.status, 0) << result.err;
    return json_member(result.out, field);
  }

  TempDir files;
};

TEST_F(NginxImport, PrintsATableThatReadsLikeOneWrittenByHand) {
  const Finished result =
      import(R"(upstream app { server 10.0.0.1:3000 weight=2; server 10.0.0.2:3000 down; }
server {
  listen 80;
  listen [::]:80;
  server_name shop.test;
  client_max_body_size 10m;
  proxy_set_header Host $http_host;
  location = /ping { return 200 "pong\n"; }
  location /api/ { proxy_read_timeout 90s; proxy_pass http://app/v1/; }
  location / { proxy_pass http://app; }
})");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(result.out, R"(# Imported from nginx. Each remark names the directive that it is about.

[[listener]]
name = "http"
address = ":80"

[upstream.app]
servers = [{ address = "10.0.0.1:3000", weight = 2 }, { address = "10.0.0.2:3000", drain = true }]

# site.conf:2: server
[[group]]
buffer_request = true
max_body = "10MiB"

[[group.route]]
name = "= /ping"
path = "/ping"
respond = { status = 200, body = "pong\n" }

[[group.route]]
name = "/api/"
prefix = "/api"
upstream = "app"
replace_prefix = "/v1/"
timeouts = { response = "90s", idle = "90s" }

[[group.route]]
name = "/api"
path = "/api"
redirect = { to = "${path}/", status = 301, keep_query = true }

[[group.route]]
name = "/"
prefix = "/"
upstream = "app"
)");
}

TEST_F(NginxImport, CarriesACacheOverAndKeepsFromItWhatNginxDoes) {
  const Finished result = import(R"(
proxy_cache_path /var/cache/pages levels=1:2 keys_zone=pages:10m max_size=100m inactive=1h;
map $http_x_preview $skip { default 0; yes 1; } map $http_user_agent $phone { default 0; ~Mobile 1; }
server {
  proxy_cache pages;
  proxy_cache_lock on;
  proxy_cache_valid 200 302 10m;
  proxy_cache_valid 404 1m;
  proxy_cache_key "$scheme$proxy_host$request_uri|${cookie_lang}";
  proxy_cache_use_stale error timeout updating;
  proxy_no_cache $cookie_session $skip;
  location / { proxy_pass http://127.0.0.1:1; }
  location /live { proxy_cache off; proxy_pass http://127.0.0.1:1; }
  location /map { proxy_cache_key $uri$phone; proxy_pass http://127.0.0.1:1; }
  location /geo { proxy_cache_key $uri$geoip_city; proxy_pass http://127.0.0.1:1; }
})");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.out, HasSubstr(R"([plugin.pages]
type = "cache"
key = "${cookie.lang}"
size = "100MiB"
default_ttl = "10m"
stale_if_error = "1h"
stale_while_revalidate = "1h"
)"));
  EXPECT_THAT(result.err, HasSubstr("site.conf:8: warning: \"proxy_cache_valid\" is not carried"));
  EXPECT_THAT(result.err, HasSubstr("geoip_city"));
  const auto is_cached = [this](Arguments words) {
    words.insert(words.begin(), {waypost_binary(), "explain", "-c", files.path("table.toml")});
    return run(words).out.find("pages") != std::string::npos;
  };
  EXPECT_TRUE(is_cached({"/"}));
  EXPECT_TRUE(is_cached({"/", "-H", "Cookie: lang=de"}));
  EXPECT_FALSE(is_cached({"/", "-H", "Cookie: session=1"}));
  EXPECT_FALSE(is_cached({"/", "-H", "X-Preview: yes"}));
  EXPECT_FALSE(is_cached({"/live"}));
  EXPECT_NE(explained("route", {"/map"}), explained("route", {"/map", "-H", "User-Agent: Mobile"}));
  EXPECT_FALSE(is_cached({"/geo"})) << "cities would share answers";
}

TEST_F(NginxImport, NamesEachDirectiveThatItLeavesOutWithItsFileAndLine) {
  files.write("snippets/cache.conf", "\nproxy_cache zone;\n");
  const Finished result = import(R"(sendfile on;
stream { server { listen 5432; proxy_pass db:5432; } }
server {
  location / { include snippets/*.conf; proxy_pass http://127.0.0.1:1; }
  location ~ \.php$ { fastcgi_pass unix:/run/php.sock; }
  location /lua { content_by_lua_block { ngx.say("}") -- }
  } }
  location /own { proxy_set_header X-User $geoip_city; proxy_pass http://127.0.0.1:1/;
    add_header X-Was $http_x_user; }
})",
                                 "sites-available/site");
  EXPECT_EQ(result.status, 0) << result.err;
  for (const char* remark :
       {"site:1: note: \"sendfile\"",
        "site:2: warning: \"stream\" is not carried over: Waypost does not proxy raw TCP",
        "cache.conf:2: warning: \"proxy_cache\"", "site:5: warning: \"fastcgi_pass\"",
        "not FastCGI", "site:6: warning: \"content_by_lua_block\"",
        "site:8: warning: \"proxy_set_header\"",
        "site:8: warning: \"proxy_pass\" starts some paths with two slashes",
        "site:9: warning: \"add_header\" reads $http_x_user"})
    EXPECT_THAT(result.err, HasSubstr(remark));
  for (const char* comment :
       {"# site:1: \"sendfile\"", "# cache.conf:2: \"proxy_cache\"", "# site:5: \"fastcgi_pass\""})
    EXPECT_THAT(result.out, HasSubstr(comment));
  EXPECT_THAT(result.out, HasSubstr(R"(remove = ["X-User"])")) << "a client must not send its own";
  EXPECT_EQ(explained("status", {"/index.php"}), "501");
}

TEST_F(NginxImport, ClosesWhatALostRestrictionCovered) {
  for (const std::string restriction :
       {"auth_pam Staff;", "access_by_lua_block { check() }", "include missing.conf;",
        "secure_link $arg_md5;", "if ($geoip_country_code = XX) { return 403; }",
        "if ($http_x ~ (?<!a)b) { return 302 /login; }",
        "if ($remote_addr = 10.0.0.1) { set $ok 1; } if ($ok != 1) { return 403; }",
        "allow unix:; deny all;", "auth_basic Staff; auth_basic_user_file /users/$host;",
        "if ($remote_addr != 10.0.0.1) { proxy_pass http://127.0.0.1:2; }",
        "if (-f $request_filename) { rewrite ^ /no last; }",
        "allow 10.0.0.1; deny all; location /shut/in { set_real_ip_from 10.0.0.2; }",
        "auth_request /nowhere;", "return 444;", "location ~ (a)\\1|x { deny all; }"}) {
    SCOPED_TRACE(restriction);
    const Finished result = import(
        "server {\nlocation /shut/ {\n" + restriction +
        "\nproxy_pass http://127.0.0.1:1; }\nlocation /open/ { proxy_pass http://127.0.0.1:1; } }");
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, testing::ContainsRegex("site.conf:3: warning: [^\n]*answer 403"));
    EXPECT_EQ(explained("status", {"/shut/x"}), "403");
    EXPECT_EQ(explained("upstream", {"/open/x"}), "local-1");
  }
}

TEST_F(NginxImport, ClosesAServerWhoseGuardItsListenerCannotKeep) {
  const Finished result = import(R"(
    ssl_certificate cert.pem; ssl_certificate_key key.pem;
    server { listen 443 ssl; server_name open.test; return 200; }
    server { listen 443 ssl; server_name mutual.test; ssl_verify_client on; ssl_client_certificate ca.pem; return 200; }
    server { listen 443 ssl; server_name admin.*; location / { deny all; } })");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("the table does not load here yet"));
  EXPECT_EQ(explained("status", {"https://open.test/"}), "200");
  EXPECT_EQ(explained("status", {"https://mutual.test/"}), "403");
  EXPECT_EQ(explained("status", {"https://admin.example/"}), "403");
}

TEST_F(NginxImport, NeverServesAScriptAsAFoldersIndex) {
  files.write("www/index.php", "<?php");
  const Finished result = import(R"(server { root www; index index.php index.html;
    location ~ \.php$ { fastcgi_pass 127.0.0.1:1; } })");
  EXPECT_THAT(result.err, HasSubstr(R"("index" loses "index.php")"));
  EXPECT_THAT(result.out, Not(HasSubstr("index =")));
}

TEST_F(NginxImport, WarnsWhereAnIndexOrAGuardIsNotQuiteTheSame) {
  const Finished result = import(R"(server { root .;
    location / { if ($arg_debug) { return 403; } }
    location = /index.html { add_header X-Frame-Options DENY; }
    location /docs/ { location ~ \.html$ { allow 10.0.0.1; deny all; } } })");
  for (const char* remark : {R"(:2: warning: "if" is carried over, but)",
                             R"(:3: warning: "location" does not give its headers)",
                             R"(:4: warning: "location" loses "index.html")"})
    EXPECT_THAT(result.err, HasSubstr(remark));
}

TEST_F(NginxImport, CarriesOverLimitsCompressionAndTls) {
  const Finished result = import(R"(
    limit_req_zone $http_x_key zone=api:1m rate=30r/m;
    server {
      listen 80;
      listen 8443 ssl http2;
      ssl_certificate /tls/site.crt; ssl_certificate_key /tls/site.key;
      gzip on; gzip_types application/json; gzip_min_length 1k;
      if ($scheme = http) { return 308 https://$host:8443$request_uri; }
      location / {
        limit_req zone=api burst=4 nodelay;
        proxy_next_upstream error http_503;
        proxy_cookie_path / "/; HttpOnly; Secure";
        proxy_request_buffering off;
        proxy_pass https://inner.test;
      }
      location /pkg.Service/ { grpc_pass 127.0.0.1:1; }
    })");
  for (const char* line :
       {R"(tls = { cert = "/tls/site.crt", key = "/tls/site.key" })",
        "limit = 30\nper = \"1m\"\nburst = 5\nkey = \"${header.x-key}\"",
        R"(types = ["text/html", "application/json"])", R"(min_size = "1KiB")",
        "retry = { statuses = [503] }", "cookies = { http_only = true, secure = true }",
        "servers = [\"inner.test:443\"]\ntls = { verify = false }", R"(protocol = "http2")"})
    EXPECT_THAT(result.out, HasSubstr(line));
  EXPECT_THAT(result.out, Not(HasSubstr("buffer_request")));
  EXPECT_EQ(explained("location", {"http://a.test/x?y"}), "https://a.test:8443/x?y");
  EXPECT_EQ(explained("upstream", {"https://a.test:8443/x"}), "inner-test");
}

TEST_F(NginxImport, ReadsAFileSavedOnWindowsLikeAnyOther) {
  const std::string text =
      "# caf\xE9\nserver {\n  sub_filter a b;\n  location / { return 200 'two\nlines \\'here\\''; "
      "}\n}\n";
  const Finished plain = import(text);
  const Finished windows = import("\xEF\xBB\xBF" + replaced(text, "\n", "\r\n"));
  EXPECT_THAT(plain.out, HasSubstr(R"(body = "two\nlines 'here'")"));
  EXPECT_EQ(windows.out, plain.out);
  EXPECT_EQ(windows.err, plain.err);
}

TEST_F(NginxImport, KeepsTextAsText) {
  import(R"x(server { location "/a:b*(c)" { return 200 '" ${host}]'; }
    location /x { return 200 "# $uri"; } })x");
  EXPECT_EQ(explained("status", {"/a:b*(c)d"}), "200");
  EXPECT_EQ(explained("status", {"/a1c"}), "404");
}

TEST_F(NginxImport, GivesTheFileAndLineOfAnError) {
  files.write("broken.conf", "\n\nlisten 80");
  using Case = std::pair<std::string, std::string>;
  for (const auto& [text, message] : std::vector<Case>{
           {"server {\n  listen 80;\n",
            R"(site.conf:1: error: the block of "server" has no closing "}")"},
           {"server {\n}\n}", R"(site.conf:3: error: this "}" closes no block)"},
           {"server {\n root /a\n location / { }\n}",
            R"(site.conf:2: error: "root" has too many arguments; is a ";" missing?)"},
           {"server {\n return 200 'x;\n}", "site.conf:2: error: this quote is never closed"},
           {"server { include broken.conf; }",
            R"(broken.conf:3: error: "listen" does not end in ";")"},
           {"\ninclude site.conf;", "site.conf:2: error: "},
           {"location / { }", R"(site.conf:1: error: "location" is not allowed here)"},
           {"server {\n location /a { }\n location /a { } }",
            "site.conf:3: error: this location is already at"},
           {std::string("\xFF\xFEs\0e\0", 6), "UTF-16"},
           {"events { }", "there is no HTTP server to import"},
           {"server { " + replaced(std::string(100, 'x'), "x", "location / { "), "deep at most"}}) {
    const Finished result = import(text);
    EXPECT_EQ(result.status, 1) << text;
    EXPECT_THAT(result.err, HasSubstr(message));
    EXPECT_EQ(result.out, "");
  }
}

}  // namespace
}  // namespace waypost::test
