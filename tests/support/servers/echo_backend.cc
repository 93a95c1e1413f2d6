#include "tests/support/servers/echo_backend.h"

#include <gtest/gtest.h>

#include <functional>

#include "tests/support/eventually.h"

namespace waypost::test {

EchoBackend::EchoBackend(const std::string& address)
    : listener_(address), acceptor_(&EchoBackend::accept_all, this) {}

EchoBackend::~EchoBackend() {
  stopping_ = true;
  listener_.interrupt();
  acceptor_.join();
  for (Peer& peer : peers_) peer.connection.interrupt();
}

void EchoBackend::answer_with(Answer answer) {
  const std::scoped_lock lock(mutex_);
  answer_ = std::move(answer);
}

Message EchoBackend::last_request() const {
  const std::scoped_lock lock(mutex_);
  return last_request_;
}

void EchoBackend::accept_all() {
  while (!stopping_) {
    if (!listener_.has_caller(kPatience) || stopping_) continue;
    try {
      Peer& peer = peers_.emplace_back(Peer{listener_.accept()});
      peer.thread =
          std::jthread(&EchoBackend::serve, this, std::ref(peer.connection), ++connections_);
    } catch (const std::system_error& error) {
      if (!stopping_) ADD_FAILURE() << "echo backend: " << error.what();
      return;
    }
  }
}

void EchoBackend::serve(Connection& connection, size_t number) {
  try {
    while (true) {
      if (connection.silent_for(kPatience)) continue;
      connection.send(answer_to(connection.read_message(), number));
    }
  } catch (const ConnectionEnded&) {
    connection.interrupt();
  } catch (const std::exception& error) {
    ADD_FAILURE() << "echo backend: " << error.what();
    connection.interrupt();
  }
}

std::string EchoBackend::answer_to(const Message& asked, size_t connection_number) {
  std::unique_lock lock(mutex_);
  last_request_ = asked;
  const size_t number = ++requests_;
  const Answer answer = answer_;
  lock.unlock();
  if (!answer) {
    return response(200, asked.body,
                    {"Echo-Target: " + asked.target, "Echo-Server: " + address_,
                     "Echo-Connection: " + std::to_string(connection_number)});
  }
  const std::string whole = answer(asked, number);
  return asked.method == "HEAD" ? whole.substr(0, whole.find("\r\n\r\n") + 4) : whole;
}

}  // namespace waypost::test
