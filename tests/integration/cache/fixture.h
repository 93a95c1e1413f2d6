#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "tests/support/fixture.h"

namespace waypost::test {

// An upstream that answers each request as its function says, on a thread for each connection.
class Origin {
 public:
  // `number` counts the requests from 1.
  using Answer = std::function<std::string(const Message& request, size_t number)>;

  Origin() : acceptor_([this] { accept_all(); }) {}
  Origin(const Origin&) = delete;
  Origin& operator=(const Origin&) = delete;
  ~Origin();

  std::string address() const { return address_; }
  void answer_with(Answer answer);
  // With these fields, and the request's number for a body.
  void answer_with_fields(const Lines& fields, int status = 200);
  size_t requests() const;
  Message last_request() const;

 private:
  struct Peer {
    Connection connection;
    std::jthread thread;
  };

  void accept_all();
  void serve(Connection& connection);

  Listener listener_;
  std::string address_ = listener_.address();
  std::atomic<bool> is_stopping_ = false;
  mutable std::mutex mutex_;
  Answer answer_;
  size_t requests_ = 0;
  Message last_request_;
  std::list<Peer> peers_;
  std::thread acceptor_;
};

inline const Lines kFresh = {"Cache-Control: max-age=600"};

// Its tables may also use the upstream "origin".
struct CacheTest : GatewayTest {
  CacheTest();

  // One route to that upstream through [plugin.store], which has these keys.
  static std::string table(const std::string& upstream, const std::string& keys = "",
                           const std::string& settings = "", const std::string& plugins = "");
  void start(const std::string& keys = "") { gateway.start(table("origin", keys)); }

  // Sends a GET on a new connection, and returns once the gateway has it in hand.
  Connection send_get(const std::string& target, const Lines& fields = {});
  // Whether a second such request gets the first one's answer.
  bool is_stored(const std::string& target, const Lines& fields = {}) const;
  std::string purge(const std::string& query) const;
  double count_of(const std::string& result) const {
    return gateway.metric("waypost_cache_requests_total", {{"result", result}});
  }

  Origin origin;
};

}  // namespace waypost::test
