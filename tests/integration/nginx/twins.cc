#include "tests/integration/nginx/twins.h"

#include <sys/socket.h>

#include <array>
#include <utility>

#include "tests/support/socket.h"
#include "tests/support/text.h"

namespace waypost::test {
namespace {

constexpr const char* kNginxFrame = R"(
daemon off;
master_process off;
pid @dir@/nginx.pid;
events {}
http {
  access_log off;
  absolute_redirect off;
  proxy_http_version 1.1;
  client_body_temp_path @dir@/temp; proxy_temp_path @dir@/temp; fastcgi_temp_path @dir@/temp;
  uwsgi_temp_path @dir@/temp; scgi_temp_path @dir@/temp;
  include site.conf;
}
)";

constexpr std::array kComparedAnswerFields = {"Echo-Server",   "Echo-Target",      "Location",
                                              "Cache-Control", "WWW-Authenticate", "X-One",
                                              "X-Two",         "X-Three"};
constexpr std::array kComparedRequestFields = {
    "Host", "Authorization", "X-Real-IP", "X-Original-URI", "X-One", "X-Two", "X-Three"};

}  // namespace

void NginxTwins::start(const std::string& servers) {
  // nginx can bind the port too, and no other test is given it meanwhile.
  const UniqueFd socket = bound_socket(kAnyPort);
  const int on = 1;
  ASSERT_EQ(::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), 0);
  nginx_address_ = local_address(socket);
  const auto filled = [this](std::string text) {
    for (const auto& [name, value] : {std::pair("@listen@", nginx_address_),
                                      {"@a@", a_.address()},
                                      {"@b@", b_.address()},
                                      {"@dir@", files.path(".")}})
      text = replaced(text, name, value);
    return text;
  };
  files.write("nginx.conf", filled(kNginxFrame));
  files.write("site.conf", filled(servers));

  const Arguments nginx = {"/usr/sbin/nginx",       "-e", "stderr", "-p", files.path(""), "-c",
                           files.path("nginx.conf")};
  nginx_ = std::make_unique<Process>(nginx);
  imported = run({waypost_binary(), "import", "nginx", files.path("nginx.conf")});
  ASSERT_EQ(imported.status, 0) << imported.err;
  ASSERT_THAT(imported.err, Not(HasSubstr("does not load"))) << imported.out;
  gateway.start(replaced(imported.out, nginx_address_, kAnyPort));
  ASSERT_TRUE(eventually([this] { return accepts_connections(nginx_address_); })) << nginx_->err();
}

std::string NginxTwins::outcome_at(const std::string& address, const Ask& ask) {
  const size_t before_a = a_.requests();
  const size_t before_b = b_.requests();
  Connection client(address);
  client.send(request(ask.method, ask.target, ask.fields));
  const Message answer = ask.method == "HEAD" ? client.read_head() : client.read_message();

  std::string outcome = std::to_string(answer.status) + '\n';
  for (const char* name : kComparedAnswerFields) {
    if (answer.headers.has(name))
      outcome.append(name).append(": ").append(answer.headers[name]) += '\n';
  }
  // Each has pages of its own for errors and redirects.
  const bool is_stock =
      answer.body.starts_with("<html>\r\n") || answer.body.starts_with(R"({"type")");
  if (!is_stock) outcome += answer.body;
  for (const auto& [backend, before] : {std::pair(&a_, before_a), {&b_, before_b}}) {
    if (backend->requests() == before) continue;
    const Message got = backend->last_request();
    outcome += "\n> " + got.method + ' ' + got.target;
    for (const char* name : kComparedRequestFields) {
      if (got.headers.has(name))
        outcome.append("\n> ").append(name).append(": ") += got.headers[name];
    }
  }
  // The importer warns that it sends one slash where `proxy_pass` makes two.
  return replaced(outcome, " //", " /");
}

void NginxTwins::expect_alike(const std::vector<Ask>& asks) {
  if (HasFatalFailure()) return;
  for (const Ask& ask : asks) {
    EXPECT_EQ(outcome_at(gateway.address(), ask), outcome_at(nginx_address_, ask))
        << ask.method << ' ' << ask.target << ' ' << testing::PrintToString(ask.fields);
  }
}

}  // namespace waypost::test
