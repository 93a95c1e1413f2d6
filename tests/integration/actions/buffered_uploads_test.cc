#include <filesystem>

#include "tests/support/http2/fixture.h"

namespace waypost::test {
namespace {

struct BufferedUploads : Http2Test {
  static constexpr size_t kPastMemory = 1'200'000;
  static constexpr const char* kRoutes = R"(
    [[route]]
    prefix = "/"
    upstream = "scripted"
    buffer_request = true

    [[route]]
    path = "/echo"
    upstream = "echo"
    buffer_request = true
    max_body = "2MiB"

    [[route]]
    path = "/hasty"
    upstream = "echo"
    buffer_request = true
    timeouts = { idle = "50ms" }
  )";

  void SetUp() override {
    std::filesystem::create_directory(folder);
    gateway.start(kRoutes, {.environment = {"TMPDIR=" + folder}});
  }

  static std::string chunked(const std::string& target) {
    return request("POST", target, {"Transfer-Encoding: chunked"});
  }

  bool comes_to_hold_files(size_t wanted) const {
    const std::string descriptors = "/proc/" + std::to_string(gateway.process().pid()) + "/fd";
    return eventually([&] {
      size_t count = 0;
      for (const auto& entry : std::filesystem::directory_iterator(descriptors)) {
        std::error_code closed;
        if (std::filesystem::read_symlink(entry, closed).string().starts_with(folder)) ++count;
      }
      return count == wanted;
    });
  }

  std::string folder = gateway.files().path("spool");
};

TEST_F(BufferedUploads, GoOnWholeAndWithALength) {
  Connection http1 = gateway.connect();
  Http2Connection http2 = connect();
  const auto expect_passed = [this](const Message& answer, const std::string& body) {
    EXPECT_TRUE(answer.status == 200 && answer.body == body) << body.size();
    EXPECT_EQ(echo.last_request().headers["Content-Length"], std::to_string(body.size()));
  };
  for (const size_t size : {kPastMemory, size_t{0}, size_t{5}, size_t{1} << 20U}) {
    const std::string body = noise(size);
    http1.send(chunked("/echo") + (size > 0 ? chunk(body) : "") + "0\r\nX-Sum: 1\r\n\r\n");
    expect_passed(http1.read_message(), body);
    const uint32_t id = http2.open(request_fields("POST", "/echo"), 0);
    http2.send_data(id, body, kEndStream);
    expect_passed(http2.read_message(id), body);
  }

  http1.send(request("PUT", "/echo", {"Expect: 100-continue", "Content-Length: 2"}));
  EXPECT_EQ(http1.read_head().status, 100);
  http1.send("ok");
  expect_passed(http1.read_message(), "ok");
  EXPECT_FALSE(echo.last_request().headers.has("Expect"));
}

TEST_F(BufferedUploads, WaitInANamelessFileThroughAReloadAndYieldToAnEarlyAnswer) {
  Connection client = gateway.connect();
  client.send(chunked("/") + chunk(noise(8 * kPastMemory)));
  ASSERT_TRUE(comes_to_hold_files(1));
  EXPECT_TRUE(std::filesystem::is_empty(folder));
  ASSERT_EQ(gateway.reload("[[route]]\nprefix = '/'\nrespond = { body = 'new' }").status, 200);
  EXPECT_FALSE(scripted.has_caller());

  client.send(kLastChunk);
  Connection server = scripted.accept();
  EXPECT_EQ(server.read_head().headers["Content-Length"], std::to_string(8 * kPastMemory));
  server.send(response(403, "no"));
  EXPECT_EQ(client.read_message().body, "no");
  EXPECT_TRUE(comes_to_hold_files(0));
  EXPECT_EQ(client.get("/").body, "new");
}

TEST_F(BufferedUploads, KeepTheConnectionOfALoginThatIsChallengedEarly) {
  const std::string login = "Authorization: NTLM TlRMTVNTUAABAAAA";
  const std::string body(8 * kPastMemory, 'x');
  auto [client, server, forwarded] = begin(request("POST", "/", {login}, body));
  server.send(response(401, "", {"WWW-Authenticate: NTLM TlRMTVNTUAACAAAA"}));
  EXPECT_EQ(client.read_message().status, 401);
  client.send(request("POST", "/", {login}, "again"));
  EXPECT_TRUE(server.read(body.size()) == body);
  EXPECT_EQ(server.answer(response(200)).body, "again");
  EXPECT_EQ(client.read_message().status, 200);
}

TEST_F(BufferedUploads, ThatNeverEndWellReachNoUpstream) {
  const std::string large = noise(kPastMemory);
  Connection leaver = gateway.connect();
  leaver.send(chunked("/left") + chunk(large));
  Http2Connection http2 = connect();
  const uint32_t id = http2.open(request_fields("POST", "/reset"), 0);
  http2.send_data(id, large);
  ASSERT_TRUE(comes_to_hold_files(2));
  leaver.reset();
  http2.send(reset_frame(id, NGHTTP2_CANCEL));
  EXPECT_TRUE(comes_to_hold_files(0));
  for (const char* path : {"/left", "/reset"})
    EXPECT_EQ(json_member(gateway.access_line(path), "status"), "499");

  const auto answer_to = [this](const std::string& bytes) {
    Connection client = gateway.connect();
    client.send(bytes);
    return client.read_message();
  };
  EXPECT_THAT(answer_to(chunked("/hasty") + chunk("a")), is_problem(408));
  EXPECT_THAT(answer_to(chunked("/echo") + chunk(noise((size_t{2} << 20U) + 1))), is_problem(413));
  EXPECT_THAT(
      answer_to(request("PUT", "/echo", {"Expect: 100-continue", "Content-Length: 3000000"})),
      is_problem(413));
  std::filesystem::remove(folder);
  EXPECT_THAT(answer_to(chunked("/echo") + chunk(large) + kLastChunk), is_problem(503));
  EXPECT_EQ(echo.connections(), 0U);
  EXPECT_FALSE(scripted.has_caller());
}

}  // namespace
}  // namespace waypost::test
