#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "waypost/answers/problem.h"
#include "waypost/http/stream.h"
#include "waypost/pipeline/admission.h"
#include "waypost/pipeline/detached.h"
#include "waypost/pipeline/plan/outcome.h"
#include "waypost/telemetry/access_log/record.h"
#include "waypost/upstream/mirror.h"

namespace waypost::pipeline {

// Where a Responder sends its answer: any interim heads, one final head, data, and an end. Views
// are good only during the call that passes them. Any of these calls may close the Responder.
class ResponseSink {
 public:
  // The sink may change the head.
  virtual void on_response(http::ResponseHead& head) = 0;
  virtual void on_response_data(std::string_view data) = 0;
  // How much of the data that is to come it could pass on without seeing it; and such data.
  virtual size_t response_pipe_room() const = 0;
  virtual void on_response_piped(net::Pipe& data) = 0;
  virtual void on_response_end(const http::Headers& trailers) = 0;
  // In place of an answer: one of the gateway's own errors, which gets its error page.
  virtual void on_refusal(const answers::Problem& problem) = 0;
  // At any time. The answer is cut short if its head has gone.
  virtual void on_responder_failed(const http::Failure& failure) = 0;
  // The Responder can take more of the request's body.
  virtual void on_responder_writable() = 0;

  // When the answer's reader last took any of it.
  virtual Instant last_reader_progress() = 0;
  // Whether a wait for either body is the sink's own doing, which it keeps the time of.
  virtual bool is_holding_up() const = 0;
  // May be null.
  virtual Allowance* client_allowance() = 0;

 protected:
  ~ResponseSink() = default;
};

// Makes an answer that takes I/O. It is a stream like the client's: it is sent the request's body,
// and is paused while its answer has nowhere to go. It may call its sink from inside start(), but
// from inside no other of these functions. It is used again after close().
class Responder : public http::Stream, Pinned {
 public:
  // What a Responder works with. All of it outlasts the Responder.
  struct Context {
    upstream::WorkerContext& worker;
    upstream::Mirrors& mirrors;
    Background& background;
    Request& request;
    Admission& admission;
  };

  virtual ~Responder() = default;

  // For Delegated::otherwise. If it is true, start() follows at once.
  virtual bool find_answer() { return true; }
  virtual void start(ResponseSink& sink) = 0;

  // For one that takes the request's body.
  void send_data(std::string_view /*data*/) override {}
  void send_end(const http::Headers& /*trailers*/) override {}
  bool is_congested() const override { return false; }
  Instant last_progress() override { return {}; }
  // Whether its answer is another server's.
  virtual bool is_proxy() const { return false; }
  // Whether the rest of the request is worth sending though the answer has ended.
  virtual bool needs_whole_request() const { return false; }

  // Whether it has timeouts of its own for a client that stops sending or reading.
  virtual bool watches_client() const { return false; }

  // For the access log: what it is waiting for, or empty; and where the request went.
  virtual std::string_view phase_name() const { return {}; }
  virtual void describe(telemetry::AccessRecord& /*record*/, Instant /*now*/) const {}
};

// An Exchange's Responders, one of each type that it has needed, so that a warm request allocates
// none.
class Responders {
 public:
  explicit Responders(const Responder::Context& context) : context_(context) {}

  template <typename Type>
  Type& get() {
    for (const auto& [type, responder] : made_) {
      if (type == &kTag<Type>) return static_cast<Type&>(*responder);
    }
    return static_cast<Type&>(
        *made_.emplace_back(&kTag<Type>, std::make_unique<Type>(context_)).second);
  }

 private:
  // Its address stands for the type, and is quicker to compare than a type_info.
  template <typename Type>
  static constexpr char kTag = 0;

  Responder::Context context_;
  std::vector<std::pair<const char*, std::unique_ptr<Responder>>> made_;
};

// For Delegated::responder.
template <typename Type>
Responder& responder_of(Responders& responders) {
  return responders.get<Type>();
}

}  // namespace waypost::pipeline
