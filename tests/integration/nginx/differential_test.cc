#include "tests/integration/nginx/twins.h"
#include "tests/support/text.h"

namespace waypost::test {
namespace {

TEST_F(NginxTwins, PassOnPathsByTheSameSlashRules) {
  start(R"(
    upstream pool { server @a@; keepalive 4; }
    server {
      listen @listen@;
      location / { proxy_pass http://pool; }
      location /strip/ { proxy_pass http://@b@/; }
      location /swap/ { proxy_pass http://@b@/v1/; }
      location /glue/ { proxy_pass http://@b@/v1; }
      location /bare { proxy_pass http://@b@/; }
      location /open { proxy_pass http://@b@/v2; }
      location /same/ { proxy_pass http://@b@/same/; }
      location = /one { proxy_pass http://@b@/other; }
      location ~ ^/lose/(.*)$ { proxy_pass http://@b@/$1; }
      location ~ ^/keep/(?<name>[a-z]+) { proxy_pass http://@b@/n/$name$is_args$args; }
      location /whole/ { set $to @b@; proxy_pass http://$to$request_uri; }
      location "/a b:c/" { proxy_pass http://@b@/odd/; }
    })");
  std::vector<Ask> asks = {"/", "/one", "/one/", "/one?x=1", "/a%20b:c/d"};
  for (const std::string start :
       {"/strip", "/swap", "/glue", "/bare", "/open", "/same", "/lose", "/keep", "/whole"}) {
    for (const char* end : {"", "/", "x", "/x", "/x/y?q=1&r=2", "?q", "/x%20y"}) {
      // nginx sends a group's text as it is, decoded.
      if (start != "/lose" || std::string_view(end) != "/x%20y") asks.emplace_back(start + end);
    }
  }
  expect_alike(asks);
}

TEST_F(NginxTwins, RewriteAndReturnAlike) {
  start(R"(
    server {
      listen @listen@;
      rewrite ^/moved/(.*)$ /new/$1 permanent;
      rewrite ^/inner/(.*)$ /api/$1 last;
      location / { rewrite ^(.+)/+$ $1 redirect; proxy_pass http://@a@; }
      location /api/ { proxy_pass http://@b@/v1/; }
      location /api/closed/ { deny all; }
      location ~ \.json$ { return 200 "json $request_method"; }
      location /cut/ { rewrite ^/cut(/.*)$ $1 break; proxy_pass http://@b@/ignored/; }
      location /ask/ { rewrite ^/ask/([0-9]+)$ /item?id=$1 break; proxy_pass http://@b@; }
      location /drop/ { rewrite ^ /plain? break; proxy_pass http://@b@; }
      location /again { rewrite ^ /secret last; }
      location = /secret { internal; return 200 "secret"; }
      location = /away { return https://example.test/x; }
      location = /tls { return 301 https://$host$request_uri; }
      location = /args { return 307 /there$is_args$args; }
      location = /gone { return 410; }
      location ~ ^/u/([0-9]+)$ { rewrite ^/u/(.*) /users/$1 break; proxy_pass http://@b@; }
    })");
  expect_alike({"/moved/a/b?x=1",
                "/moved",
                "/inner/x?y=1",
                "/inner/closed/x",
                "/inner/a.json",
                "/docs/",
                "/docs/?a=1",
                "/",
                "/cut/a/b?c",
                "/ask/7",
                "/ask/7?x=1",
                "/ask/x",
                "/drop/x?y=1",
                "/again",
                "/secret",
                "/away?x=1",
                "/tls?x=1",
                "/args",
                "/args?x=1",
                "/gone",
                "/u/12",
                "/u/12x",
                {"/a.json", {}, "POST"}});
}

TEST_F(NginxTwins, TakeTheSameBranchOfIfAndMap) {
  start(R"(
    map "$request_method:$http_accept" $backend {
      default http://@a@;
      "~^(?:GET|HEAD):.*?application\/(?:feed|ld)\+json" http://@b@;
      "~^(?!(GET|HEAD)).*:" http://@b@;
    }
    map $uri $new { /Old /fresh; ~^/blog/(?<year>[0-9]+)$ /archive/$year; }
    map $http_x_tier $tier { default basic; gold first; "" none; }
    server {
      listen @listen@;
      if ($http_user_agent ~ "^(tool\/1\.(3|5(?!\.[0-9]-dev))|Old ).*$") { return 404; }
      if ($new) { return 302 $new; }
      location / { proxy_pass $backend; }
      location = /stats {
        if ($arg_part = one) { proxy_pass http://@b@; }
        if ($request_method = GET) { return 200 "get"; }
        proxy_pass http://@a@;
      }
      location /tier { proxy_set_header X-One $tier; proxy_pass http://@a@; }
      location /token { if ($http_x_token != "open") { return 401; } proxy_pass http://@a@; }
      location /cookie { if ($cookie_seen = "") { return 302 /login; } proxy_pass http://@a@; }
      location /write { if ($request_method !~ ^(GET|HEAD)$) { return 405; } proxy_pass http://@a@; }
    })");
  std::vector<Ask> asks = {"/old",
                           "/blog/2020",
                           "/blog/x",
                           "/stats?part=one",
                           "/stats?part=two",
                           "/tier",
                           "/token",
                           "/cookie",
                           {"/x", {"Accept: text/html, application/ld+json"}},
                           {"/tier", {"X-Tier: Gold"}},
                           {"/tier", {"X-Tier: tin"}},
                           {"/token", {"X-Token: open"}},
                           {"/token", {"X-Token: opened"}},
                           {"/cookie", {"Cookie: a=1; seen=yes"}},
                           {"/cookie", {"Cookie: unseen=yes"}}};
  for (const char* method : {"GET", "HEAD", "POST", "PURGE"}) {
    for (const char* path : {"/x", "/stats", "/write"}) asks.emplace_back(path, Lines(), method);
  }
  for (const std::string agent :
       {"tool/1.3", "tool/1.5", "tool/1.5.0", "tool/1.5.0-dev", "tool/1.6", "Old one"})
    asks.push_back({"/x", {"User-Agent: " + agent}});
  expect_alike(asks);
}

TEST_F(NginxTwins, FindTheSameEntryOfLongLists) {
  std::string rows;
  std::string rewrites;
  std::string locations;
  std::vector<Ask> asks = {"/", "/hop/x", "/hop/x.e99", "/r70/x.e1"};
  for (int i = 0; i < 100; ++i) {
    const auto numbered = [i](const std::string& text) {
      return replaced(text, "#", std::to_string(i));
    };
    rows += numbered("/m# /mapped/#;\n");
    rewrites += numbered(i == 80 ? "rewrite ^/hop/(.*)$ /r9#/$1;\n"
                                 : "rewrite ^/r#/(.*)$ /moved#/$1 redirect;\n");
    locations += numbered("location ~ \\.e#$ { return 200 #; }\n");
    for (const char* path : {"/m#", "/r#/x", "/x.e#"}) asks.emplace_back(numbered(path));
  }
  start("map $uri $new {" + rows + "} server { listen @listen@; if ($new) { return 302 $new; }" +
        rewrites + locations + "location / { proxy_pass http://@a@; } }");
  expect_alike(asks);
}

TEST_F(NginxTwins, ChooseTheSameServer) {
  start(R"(
    server { listen @listen@; server_name one.test *.wide.test; location /only { return 200 "one"; } }
    server {
      listen @listen@ default_server;
      server_name plain.wide.test;
      if ($host = www.old.test) { return 301 http://old.test$request_uri; }
      return 200 "default";
    }
    server {
      listen @listen@;
      server_name .dot.test www.two.test two.test one.test;
      if ($host ~ ^www\.(two.*)$) { return 301 http://$1$request_uri; }
      return 200 "$server_name";
    })");
  std::vector<Ask> asks;
  for (const std::string host :
       {"one.test", "ONE.test:81", "a.b.wide.test", "wide.test", "plain.wide.test", "www.old.test",
        "dot.test", "x.dot.test", "www.two.test", "two.test", "else.test"}) {
    for (const char* path : {"/only", "/other?x"}) asks.push_back({path, {"Host: " + host}});
  }
  expect_alike(asks);
}

TEST_F(NginxTwins, InheritTheSameHeaders) {
  start(R"(
    map $http_upgrade $connection_upgrade { default upgrade; '' close; }
    map $upstream_http_echo_server $unproxied { '' yes; }
    add_header X-One outer;
    proxy_set_header X-One $scheme-$request_method;
    server {
      listen @listen@;
      location / { proxy_pass http://@a@; }
      location /own {
        add_header X-Two a;
        add_header X-Two b always;
        add_header X-Three $http_x_one;
        expires 1h;
        proxy_set_header Host $host;
        proxy_set_header X-Real-IP $remote_addr;
        proxy_set_header X-Two "";
        proxy_set_header X-Three $arg_three;
        proxy_set_header Upgrade $http_upgrade;
        proxy_set_header Connection $connection_upgrade;
        proxy_hide_header Echo-Target;
        proxy_pass http://@a@;
        location /own/refused { return 403; }
      }
      location /sent { proxy_set_header Host $http_host; proxy_pass http://@b@; }
      location /mapped { add_header X-Two $unproxied always; if ($arg_no) { return 401; } proxy_pass http://@b@; }
      location /refused { return 403; }
    })");
  const Lines fields = {"Host: Site.test:81", "X-One: own", "X-Two: own", "X-Three: own"};
  std::vector<Ask> asks;
  for (const char* path : {"/", "/own", "/own?three=3", "/own/refused", "/sent", "/mapped",
                           "/mapped?no=1", "/refused"}) {
    asks.emplace_back(path);
    asks.emplace_back(path, fields);
  }
  expect_alike(asks);
}

TEST_F(NginxTwins, FindTheSameFiles) {
  for (const std::string name :
       {"www/index.html", "www/a.css", "www/about.html", "www/docs/index.htm", "www/app/x.js",
        "www/.well-known/token", "www/.git/config", "www/mixed/file.txt", "www/lost.html",
        "www/private/index.html", "www/cached/x.png", "other/pic.png", "other/icon.ico"})
    files.write(name, name);
  start(R"(
    server {
      listen @listen@;
      root @dir@/www;
      index index.html index.htm;
      error_page 404 /lost.html;
      location / { try_files $uri $uri.html $uri/ =404; }
      location /app/ { try_files $uri /index.html; }
      location /mixed/ { add_header X-One file; try_files $uri @backend; }
      location /cached/ { error_page 404 = @backend; }
      location /away/ { try_files $uri @elsewhere; }
      location /img/ { alias @dir@/other/; }
      location /pics { alias @dir@/other; }
      location = /favicon.ico { alias @dir@/other/icon.ico; }
      location ~ ^/thumb/(.+\.png)$ { alias @dir@/other/$1; }
      location ~ /\.(?!well-known) { deny all; }
      location ~ ^/private/.*\.html$ { deny all; }
      location = /lost.html { internal; }
      location @backend { add_header X-Two backend; proxy_pass http://@a@; }
      location @elsewhere { return 302 https://example.test$request_uri; }
    })");
  expect_alike({"/",
                "/a.css",
                "/about",
                "/docs",
                "/docs/",
                "/none",
                "/app/x.js",
                "/app/route",
                "/mixed/file.txt",
                "/mixed/none?x=1",
                "/mixed/",
                "/cached/x.png",
                "/cached/none",
                "/away/x?y",
                "/img/pic.png",
                "/img/none",
                "/pics/pic.png",
                "/favicon.ico",
                "/thumb/pic.png",
                "/.well-known/token",
                "/.git/config",
                "/app/.w",
                "/private/index.html",
                "/private/index.html%0a",
                "/lost.html",
                {"/mixed/none", {}, "POST"}});
  const Message index = Connection(gateway.address()).get("/private/");
  EXPECT_EQ(index.status, 404) << "nginx refuses this folder's index";
}

TEST_F(NginxTwins, SendARefusedCallerToTheSameLoginPage) {
  Gateway service;
  service.start("route = [{ prefix = '/', respond = { status = 401, body = 'who?' } }]");
  start("upstream auth { server " + service.address() + R"(; }
    limit_req_zone $http_x_key zone=keys:1m rate=1r/m;
    server {
      listen @listen@;
      location / { auth_request /check; error_page 401 = @login; proxy_pass http://@a@; }
      location = /check { internal; proxy_pass http://auth; }
      location @login { return 302 /start$uri; }
      location /keyed { limit_req zone=keys; limit_req_status 429; proxy_pass http://@a@; }
    })");
  const Ask keyed("/keyed", {"X-Key: k"});
  expect_alike({"/x", "/keyed", "/keyed", keyed, keyed});
  EXPECT_EQ(Connection(gateway.address()).get("/x").status, 302);
}

struct NginxRealIp : NginxTwins, testing::WithParamInterface<const char*> {};

TEST_P(NginxRealIp, FindsTheSameClient) {
  start(GetParam() + std::string(R"(
    set_real_ip_from 127.0.0.1; set_real_ip_from 172.16.0.0/12;
    server { listen @listen@; location / { add_header X-One $remote_addr; proxy_pass http://@a@; } })"));
  std::vector<Ask> asks = {{"/", {"Forwarded: for=10.0.0.1"}}};
  for (const std::string name : {"X-Forwarded-For", "X-Real-IP", "Edge-Client"}) {
    for (const char* value : {": 10.0.0.1", ": 10.0.0.1, 172.16.0.5", ": unknown"})
      asks.push_back({"/", {name + value}});
  }
  expect_alike(asks);
}

INSTANTIATE_TEST_SUITE_P(By, NginxRealIp,
                         testing::Values("", "real_ip_header Edge-Client;",
                                         "real_ip_header X-Forwarded-For;",
                                         "real_ip_header X-Forwarded-For; real_ip_recursive on;"));

TEST_F(NginxTwins, LetInTheSameCallers) {
  ASSERT_EQ(run({"htpasswd", "-bc", files.path("users"), "ann", "sesame"}).status, 0);
  start(R"(
    set_real_ip_from 127.0.0.1;
    real_ip_header X-Forwarded-For;
    server {
      listen @listen@;
      auth_basic "Staff only";
      auth_basic_user_file users;
      location / { proxy_set_header X-One $remote_user; proxy_pass http://@a@; }
      location /open { auth_basic off; proxy_pass http://@a@; }
      location /early { return 200 "before any check"; }
      location /office { auth_basic off; deny 10.1.2.3; allow 10.1.0.0/16; deny all; proxy_pass http://@a@; }
      location /hole { auth_basic off; allow 10.1.2.3; deny 10.0.0.9/8; proxy_pass http://@a@; }
      location /either { satisfy any; allow 10.1.0.0/16; deny all; proxy_pass http://@a@; }
      location /both { allow 10.1.0.0/16; deny all; proxy_pass http://@a@; }
      location /read { auth_basic off; limit_except GET { deny all; } proxy_pass http://@a@; }
      location /asked {
        auth_basic off;
        auth_request /check;
        auth_request_set $asked $upstream_http_echo_target;
        proxy_set_header X-Two $asked;
        proxy_pass http://@a@;
      }
      location = /check { internal; proxy_set_header X-Original-URI $request_uri; proxy_pass http://@b@/verify; }
    })");
  std::vector<Ask> asks = {{"/read", {}, "HEAD"}, {"/read", {}, "DELETE"}};
  for (const char* path : {"/", "/open", "/early", "/office", "/hole", "/either", "/both", "/read",
                           "/asked?x=1", "/check"}) {
    for (const std::string client : {"10.1.2.3", "10.1.2.4", "10.2.0.1", "192.0.2.1"}) {
      asks.push_back({path, {"X-Forwarded-For: " + client}});
      asks.push_back(
          {path, {"X-Forwarded-For: " + client, "Authorization: Basic YW5uOnNlc2FtZQ=="}});
    }
  }
  asks.push_back({"/", {"Authorization: Basic YW5uOndyb25n"}});
  expect_alike(asks);
}

}  // namespace
}  // namespace waypost::test
