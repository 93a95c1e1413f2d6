#include <chrono>
#include <filesystem>

#include "tests/support/http2/fixture.h"

namespace waypost::test {
namespace {

struct SiteFiles : Http2Test {
  // Each file holds its own name.
  void publish(const Lines& names) const {
    for (const std::string& name : names) gateway.files().write("public/" + name, name);
  }

  static std::string source_of(const Message& answer) {
    if (answer.headers.has("Echo-Target")) return "upstream " + answer.headers["Echo-Target"];
    return answer.status == 200 ? answer.body : std::to_string(answer.status);
  }

  void expect_sources(const std::map<std::string, std::string>& cases) const {
    Connection http1 = gateway.connect();
    Http2Connection http2 = connect();
    for (const auto& [target, source] : cases) {
      EXPECT_EQ(source_of(http1.get(target)), source) << target;
      EXPECT_EQ(source_of(http2.get(target)), source) << target;
    }
  }
};

TEST_F(SiteFiles, LeaveWhatIsNoFileToTheUpstreamWithItsKeys) {
  publish({"a.css", "B.CSS", "app.php", ".env", "docs/index.html"});
  gateway.start(R"(
    [[route]]
    prefix = "/s"
    files = { root = "public", otherwise = "echo", extensions = ["css", ".js"] }
    replace_prefix = "/app"
    host = "inner.example"
    buffer_request = true
  )");
  expect_sources({{"/s/a.css?v=1", "a.css"},
                  {"/s/B.CSS", "B.CSS"},
                  {"/s/new.js?v=1", "upstream /app/new.js?v=1"},
                  {"/s/app.php", "upstream /app/app.php"},
                  {"/s/.env", "upstream /app/.env"},
                  {"/s/docs", "upstream /app/docs"},
                  {"/s/a.css/more", "upstream /app/a.css/more"}});
  EXPECT_EQ(echo.last_request().headers["Host"], "inner.example");
  EXPECT_EQ(get("/s/a.css", {"Range: bytes=99-"}).status, 416);

  Connection client = gateway.connect();
  client.send(request("POST", "/s/a.css", {"Transfer-Encoding: chunked"}) + chunk("form") +
              kLastChunk);
  EXPECT_EQ(client.read_message().body, "form");
  EXPECT_EQ(echo.last_request().headers["Content-Length"], "4");
  EXPECT_EQ(client.ask("GET", "/s/search", {}, "terms").body, "terms");
  publish({"new.js"});
  EXPECT_EQ(client.get("/s/new.js").body, "new.js");
}

TEST_F(SiteFiles, AreFoundByTryIndexAndDotFiles) {
  publish({"about.html", "both", "both.html", "old/index.htm", "new/index.htm", "new/index.html",
           ".well-known/id", ".well-known/.key", ".git/config", "pages/a.txt", "top.txt"});
  gateway.start(R"(
    [[route]]
    prefix = "/"
    [route.files]
    root = "public"
    try = ["${path}", "${path}.html"]
    index = ["index.html", "index.htm"]
    dot_files = [".well-known"]

    [[route]]
    path = "/page"
    files = { root = "public", try = "/pages/${query.name}" }
  )");
  expect_sources({{"/about", "about.html"},
                  {"/both", "both"},
                  {"/old/", "old/index.htm"},
                  {"/new/", "new/index.html"},
                  {"/old", "301"},
                  {"/none", "404"},
                  {"/.well-known/id", ".well-known/id"},
                  {"/.well-known/.key", "404"},
                  {"/.git/config", "404"},
                  {"/page?name=a.txt", "pages/a.txt"},
                  {"/page?name=../top.txt", "404"},
                  {"/page?name=..", "404"}});
}

TEST_F(SiteFiles, HaveTheirTypesAndTheBestFreshCopy) {
  publish({"a.gpx", "a.gpx.gz", "a.gpx.br", "a.gpx.zst", "b.css", "b.css.gz", "c.js.gz"});
  std::filesystem::last_write_time(
      gateway.files().path("public/b.css.gz"),
      std::filesystem::file_time_type::clock::now() - std::chrono::hours(1));
  gateway.start(R"(
    [plugin.compress]
    type = "compress"
    min_size = "1B"
    types = ["text/x-track"]

    [[route]]
    prefix = "/"
    files = { root = "public", precompressed = true, types = { GPX = "text/x-track" } }
    plugins = ["compress"]
  )");
  for (const auto& [accepted, coding, name] : {std::tuple{"gzip, br, zstd", "zstd", "a.gpx.zst"},
                                               {"gzip, br", "br", "a.gpx.br"},
                                               {"GZIP, br;q=0.5", "gzip", "a.gpx.gz"},
                                               {"*, zstd;q=0", "br", "a.gpx.br"},
                                               {"deflate", "", "a.gpx"}}) {
    const Message answer = get("/a.gpx", {std::string("Accept-Encoding: ") + accepted});
    EXPECT_EQ(answer.body, name) << accepted;
    EXPECT_EQ(answer.headers["Content-Encoding"], coding);
    EXPECT_EQ(answer.headers["Content-Type"], "text/x-track");
    EXPECT_EQ(answer.headers["Vary"], "Accept-Encoding");
  }
  const std::string gzip = "Accept-Encoding: gzip";
  const std::string if_changed = "If-None-Match: " + get("/a.gpx", {gzip}).headers["ETag"];
  EXPECT_EQ(get("/a.gpx", {gzip, if_changed}).status, 304);
  EXPECT_EQ(get("/a.gpx", {"Accept-Encoding: br", if_changed}).status, 200);
  EXPECT_EQ(get("/a.gpx", {gzip, "Range: bytes=-3"}).body, ".gz");
  EXPECT_EQ(get("/b.css", {gzip}).body, "b.css");
  EXPECT_EQ(get("/c.js", {gzip}).status, 404);
}

}  // namespace
}  // namespace waypost::test
