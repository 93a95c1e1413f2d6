#pragma once

#include <optional>
#include <string_view>

#include "waypost/actions/proxy/responder.h"
#include "waypost/actions/proxy/spool.h"
#include "waypost/base/state_machine.h"

namespace waypost::actions {

// For `buffer_request`: reads all of the body, and only then calls the upstream.
class BufferingResponder final : public ProxyResponder {
 public:
  explicit BufferingResponder(const Context& context);

  void start(pipeline::ResponseSink& sink) override;
  void send_data(std::string_view data) override;
  size_t pipe_room() const override { return 0; }
  void send_end(const http::Headers& trailers) override;
  // A body of stated length has no room for them.
  bool carries_trailers() const override { return false; }
  bool is_congested() const override { return false; }
  void close() override;
  std::string_view phase_name() const override;

 private:
  enum class Phase : uint8_t { kClosed, kReading, kRead, kSending, kSent };
  static constexpr Transitions<Phase> kPhases[] = {
      {Phase::kClosed, {Phase::kReading}},
      {Phase::kReading, {Phase::kRead, Phase::kClosed}},
      {Phase::kRead, {Phase::kSending, Phase::kClosed}},
      {Phase::kSending, {Phase::kSent, Phase::kClosed}},
      {Phase::kSent, {Phase::kClosed}},
  };

  void on_call_writable() override;
  void on_response_end(const http::Headers& trailers) override;
  void on_timeout();
  // From the loop, since the sink may not be called from inside its own calls.
  void advance();
  void call_upstream();
  void send_body();

  pipeline::ResponseSink* reader_ = nullptr;
  StateMachine<Phase, kPhases> phase_;
  Spool spool_;
  std::optional<http::Failure> failure_;
  bool holds_response_end_ = false;
  Duration patience_{};
  net::Timer timer_;
  net::Task advance_task_{bind<&BufferingResponder::advance>(this)};
};

}  // namespace waypost::actions
