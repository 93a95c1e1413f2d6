#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "waypost/base/random.h"
#include "waypost/kubernetes/api/access.h"
#include "waypost/net/dns/resolver.h"
#include "waypost/upstream/pool.h"

namespace waypost::kubernetes {

class ApiCall;

// The way to one API server. Lives on its loop's thread.
class Client : Pinned {
 public:
  // `access` is what `kubeconfig` gave. That is read again whenever the server fails or refuses it.
  Client(net::EventLoop& loop, std::string kubeconfig, Access access);

  net::EventLoop& loop() const { return loop_; }
  Random& random() { return random_; }
  // Writes to the operator's log. A repeat within a minute is dropped.
  void warn(const std::string& message);

 private:
  friend class ApiCall;

  void find_server();
  void on_resolved(const net::Resolution& resolution);
  void distrust(const upstream::Endpoint* endpoint);
  std::string token();

  net::EventLoop& loop_;
  std::string kubeconfig_;
  Access access_;
  Random random_;
  net::Resolver resolver_;
  upstream::Pools pools_;
  // Null while the server has to be found. Calls then wait.
  std::shared_ptr<const upstream::Endpoint> endpoint_;
  IntrusiveList<ApiCall> waiting_;
  bool is_resolving_ = false;
  // Each failure moves on to the next of the server's addresses.
  size_t failures_ = 0;
  bool is_reachable_ = true;
  std::map<std::string, Instant> warned_at_;
};

// One request at a time to the API server.
class ApiCall final : public ListNode<ApiCall>, http::ResponseHandler {
 public:
  struct Request {
    std::string_view method = "GET";
    std::string target;
    std::string body;
    // For each piece of the answer.
    Duration patience = std::chrono::seconds(30);
  };

  struct Reply {
    bool is_success() const { return status / 100 == 2; }
    // For the log: the status, and what the server says of it.
    std::string summary() const;

    // 0 if no whole answer came.
    int status = 0;
    std::string body;
    Duration retry_after{};
  };

  // It comes from the loop, and may send again.
  using OnReply = std::function<void(const Reply&)>;
  // For the lines of a successful answer, in place of its body. It may cancel.
  using OnLine = std::function<void(std::string_view)>;

  explicit ApiCall(Client& client);
  ~ApiCall() { cancel(); }

  void send(Request request, OnReply on_reply, OnLine on_line = nullptr);
  // No callback follows.
  void cancel();
  bool is_busy() const { return on_reply_ != nullptr; }

 private:
  friend class Client;

  void on_connected() override {}
  void on_response(http::ResponseHead& head) override;
  void on_data(std::string_view data) override;
  void on_end(const http::Headers& /*trailers*/) override { finish(); }
  void on_writable() override {}
  void on_failure(const http::Failure& failure) override;

  void open();
  void fail(const std::string& cause);
  void on_timeout() { fail("it does not answer"); }
  void finish();
  void deliver();

  Client& client_;
  Request request_;
  OnReply on_reply_;
  OnLine on_line_;
  Reply reply_;
  std::shared_ptr<const upstream::Endpoint> endpoint_;
  http::ClientStream* stream_ = nullptr;
  net::Timer timer_;
  net::Task deliver_task_{bind<&ApiCall::deliver>(this)};
};

// The waits between tries of one thing. They are uneven, so that replicas do not come back
// together.
class Backoff {
 public:
  Duration next(const ApiCall::Reply& reply, Random& random);
  void reset() { wait_ = kFirst; }

 private:
  static constexpr Duration kFirst = std::chrono::milliseconds(100);
  Duration wait_ = kFirst;
};

}  // namespace waypost::kubernetes
