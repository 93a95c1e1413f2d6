#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "tests/support/connection.h"

namespace waypost::test {

// An upstream that serves by itself, with a thread a connection. Each request gets 200 with its own
// body, and the fields Echo-Target, Echo-Server (this address) and Echo-Connection (1, 2, ...).
class EchoBackend {
 public:
  // `number` counts the requests from 1.
  using Answer = std::function<std::string(const Message& request, size_t number)>;

  explicit EchoBackend(const std::string& address = kAnyPort);
  EchoBackend(const EchoBackend&) = delete;
  EchoBackend& operator=(const EchoBackend&) = delete;
  ~EchoBackend();

  const std::string& address() const { return address_; }
  // In place of the echo. A HEAD gets only the head of it.
  void answer_with(Answer answer);

  // A request counts once all of it has come, and before it is answered.
  size_t requests() const { return requests_; }
  size_t connections() const { return connections_; }
  Message last_request() const;

 private:
  struct Peer {
    Connection connection;
    std::jthread thread;
  };

  void accept_all();
  void serve(Connection& connection, size_t number);
  std::string answer_to(const Message& asked, size_t connection_number);

  Listener listener_;
  std::string address_ = listener_.address();
  std::atomic<bool> stopping_ = false;
  std::atomic<size_t> requests_ = 0;
  std::atomic<size_t> connections_ = 0;
  mutable std::mutex mutex_;
  Message last_request_;   // guarded by mutex_
  Answer answer_;          // likewise
  std::list<Peer> peers_;  // the acceptor's, while it runs
  std::thread acceptor_;
};

}  // namespace waypost::test
