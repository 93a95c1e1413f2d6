#include "wire.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <random>

#include "require.h"
#include "waypost/base/hash.h"

namespace waypost::fuzz {
namespace {

// A socket that has been resumed reads in the pass after.
constexpr int kQuietPasses = 2;
int passes_left = 0;

std::string take_input(const UniqueFd& socket) {
  std::string bytes;
  std::array<char, 4096> space;
  for (ssize_t count = 0; (count = ::recv(socket.get(), space.data(), space.size(), 0)) > 0;)
    bytes.append(space.data(), static_cast<size_t>(count));
  return bytes;
}

class Unheeding final : public net::SocketHandler {
  size_t on_input(std::string_view bytes) override { return bytes.size(); }
  void on_input_end() override {}
  void on_flushed() override {}
  void on_broken(int /*error*/) override {}
  bool expects_input() const override { return false; }
};

}  // namespace

net::EventLoop& wire_loop() {
  static net::EventLoop loop;
  return loop;
}

void note_progress() { passes_left = kQuietPasses; }

void settle() {
  net::Task stop(bind<&net::EventLoop::stop>(&wire_loop()));
  for (note_progress(); passes_left-- > 0;) {
    wire_loop().in_next_pass(stop);
    wire_loop().run();
  }
}

std::pair<UniqueFd, UniqueFd> socket_pair() {
  std::array<int, 2> ends{};
  require(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0,
          "a socket pair can be made");
  return {UniqueFd(ends[0]), UniqueFd(ends[1])};
}

Pieces cut_up(std::string_view bytes) {
  std::minstd_rand random(static_cast<uint32_t>(stable_hash(bytes)));
  // Each piece costs system calls, so single bytes come in a few runs, at any place.
  const size_t longest = bytes.size() / 2 + 1;
  size_t single_bytes = 0;
  Pieces pieces;
  while (!bytes.empty()) {
    const size_t size = single_bytes > 0 ? 1 : 1 + random() % longest;
    single_bytes = single_bytes > 0 ? single_bytes - 1 : random() % 6;
    pieces.push_back(bytes.substr(0, size));
    bytes.remove_prefix(pieces.back().size());
  }
  return pieces;
}

void feed(const UniqueFd& peer, std::span<const std::string_view> pieces) {
  for (const std::string_view piece : pieces) {
    if (::send(peer.get(), piece.data(), piece.size(), MSG_NOSIGNAL) < 0) break;
    settle();
    take_input(peer);
  }
  ::shutdown(peer.get(), SHUT_WR);
  settle();
}

std::string output_of(const std::function<void(net::Socket&)>& write) {
  auto [near, far] = socket_pair();
  Unheeding handler;
  net::Socket socket(wire_loop(), handler);
  socket.adopt(std::move(near));
  write(socket);
  socket.flush_now();
  require(socket.is_sound(), "the output fits the socket's buffer");
  return take_input(far);
}

}  // namespace waypost::fuzz
