#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "waypost/base/result.h"
#include "waypost/base/time.h"
#include "waypost/config/plugin_type.h"
#include "waypost/http/headers.h"

namespace waypost::plugin {

class Context;

// Work that is under way. Dropping it cancels the work and its callback, which is safe inside that
// callback too. Keep it in the Plugin or in Context::state(), never in the Factory.
using Pending = std::shared_ptr<void>;

// A request of the plugin's own. Its text is copied at once.
struct Fetch {
  std::string_view method = "GET";
  // Path and query.
  std::string_view target = "/";
  // For Host. Empty: the server's own.
  std::string_view authority;
  http::Headers headers;
  std::string_view body;
  // For the whole of it, beside the upstream's own timeouts.
  Duration timeout = std::chrono::seconds(10);
  size_t max_reply_body = size_t{1} << 20U;
  // The request whose client it speaks for, if any. NTLM and Negotiate log in a connection: that is
  // then kept for this client, and otherwise closes after the reply.
  const Context* on_behalf_of = nullptr;
};

// Its text is good only during the callback.
struct Reply {
  // Empty if a whole answer came. Otherwise why not, in words such as "connection_refused".
  std::string_view failure;
  // After a failure, what a client should be told: 502, 503 or 504.
  int status = 0;
  http::Headers headers;
  std::string_view body;
  // For the log: `failure`, and what more is known, such as the rule that a malformed answer broke.
  std::string_view failure_summary;
};

// A stream of bytes to a server. Dropping it closes it, as with a Pending.
class Connection {
 public:
  struct Events {
    std::function<void(std::string_view data)> on_data;
    // It could not be made, broke, or was closed by the server. Nothing follows.
    std::function<void(std::string_view reason)> on_closed;
    // Optional. The server's name now stands for other addresses. The connection goes on, and a new
    // one would go to those.
    std::function<void()> on_moved;
  };

  // May be called before the connection has been made.
  virtual void send(std::string_view data) = 0;

 protected:
  ~Connection() = default;
};

// A series of the plugin's own on /metrics, where it is called waypost_plugin_NAME and has the
// label `plugin` as well. Names are of a-z, 0-9 and `_`. A counter's ends in `_total`, and no other
// does.
struct MetricName {
  std::string name;
  std::string help;
  std::map<std::string, std::string> labels;
};

// These two are one worker's part of a series. A scrape shows the sum of the parts.
class CounterMetric {
 public:
  virtual void add(uint64_t amount) = 0;

 protected:
  ~CounterMetric() = default;
};

class GaugeMetric {
 public:
  virtual void set(int64_t level) = 0;

 protected:
  ~GaugeMetric() = default;
};

// What a worker does for one plugin. For that worker's thread only, where callbacks run too, and
// never inside the call that they were given to.
class Services {
 public:
  // When the event that is being handled began.
  virtual Instant now() const = 0;

  [[nodiscard]] virtual Pending after(Duration delay, std::function<void()> action) = 0;
  // With the remote's balancing, pooling, TLS and retries.
  [[nodiscard]] virtual Pending fetch(const config::Remote& remote, const Fetch& request,
                                      std::function<void(const Reply&)> on_reply) = 0;
  [[nodiscard]] virtual std::shared_ptr<Connection> connect(const config::Remote& remote,
                                                            Connection::Events events) = 0;

  // For a remote from Value::server() whose address the plugin finds out as it runs: from now on,
  // and on every worker, it is at this `http://` or `https://` origin.
  virtual std::optional<Error> move(const config::Remote& remote, std::string_view origin) = 0;

  // Each takes a lock, so ask once and keep the result, which outlives the Plugin. They throw for a
  // bad name, and past a thousand series.
  virtual CounterMetric& counter(const MetricName& metric) = 0;
  virtual GaugeMetric& gauge(const MetricName& metric) = 0;

  // Writes to the operator's log, after the plugin's name. Repeats are dropped.
  virtual void warn(std::string message) = 0;
  // Says whether the plugin is doing without a service that it needs, for a metric.
  virtual void set_degraded(bool is_degraded) = 0;

 protected:
  ~Services() = default;
};

}  // namespace waypost::plugin
