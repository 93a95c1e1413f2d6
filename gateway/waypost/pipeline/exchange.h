#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "waypost/answers/answer.h"
#include "waypost/base/containers/intrusive_list.h"
#include "waypost/base/state_machine.h"
#include "waypost/http/codec/server_host.h"
#include "waypost/http/grpc_framing.h"
#include "waypost/pipeline/admission.h"
#include "waypost/pipeline/body/flow.h"
#include "waypost/pipeline/chain/filter_chain.h"
#include "waypost/pipeline/plan/request.h"
#include "waypost/pipeline/report.h"
#include "waypost/pipeline/responder.h"
#include "waypost/pipeline/route_table.h"

namespace waypost::pipeline {

class Dispatcher;

// The life of one request. It carries out the plan: through the filter chain to an answer or a
// Responder, and back through the chain to the client. It knows no action and no plugin. Its
// worker's Dispatcher owns it, and reuses it.
//
// Nearly any step may end the exchange, so each function hands over to the next as its last act.
class Exchange final : public ListNode<Exchange>, public http::RequestHandler, ResponseSink {
 public:
  explicit Exchange(Dispatcher& dispatcher);

  void begin(http::ServerStream& client, const http::Peer& peer, std::string_view listener);
  // The table is about to go: takes hold of what this request still needs of it.
  void outlive_table();

  // Before the request has come: there is no room for its client.
  void turn_away() { request_state_.move_to(RequestState::kUnwelcome); }
  // For overload. True if the body has been coming too slowly, which has ended the exchange.
  bool end_if_trickling();

  // For a drain. A tunnel, an event stream or a gRPC stream is endless: waiting would not see it
  // finished.
  bool is_endless() const;
  bool is_grpc() const { return request_.is_grpc; }
  // When the drain means to call end_stream(), or kNever.
  Instant stream_ends_at() const { return drain_.stream_ends_at; }
  void set_stream_end(Instant time) { drain_.stream_ends_at = time; }
  // In a way that makes its client come back. A gRPC call first finishes the message in hand.
  void end_stream();
  // Call it often: it notes movement by comparing with the last call.
  void end_if_stalled(Duration patience, Duration patience_with_reader);

  Arena& arena() override { return request_.arena; }
  http::RequestHead& request() override { return request_.head; }

 private:
  enum class RequestState : uint8_t {
    kIdle,
    kAwaitingHead,
    // Its head will get a 503.
    kUnwelcome,
    // In the plugins' request hooks.
    kFiltering,
    // A plugin waits for all of the body.
    kCollecting,
    // The answer waits to see that a body of unknown length keeps to max_body.
    kMeasuring,
    // The body goes to the responder.
    kRelaying,
    // The responder has had the end. A 101 makes it relay again.
    kRelayed,
    // Nobody wants the body.
    kDiscarding,
  };
  static constexpr auto kRequestTransitions = [] {
    using enum RequestState;
    return std::to_array<Transitions<RequestState>>({
        {kIdle, {kAwaitingHead}},
        {kAwaitingHead, {kUnwelcome, kFiltering, kDiscarding}},
        {kUnwelcome, {kDiscarding}},
        {kFiltering, {kCollecting, kMeasuring, kRelaying, kDiscarding}},
        {kCollecting, {kFiltering, kDiscarding}},
        {kMeasuring, {kDiscarding}},
        {kRelaying, {kRelayed, kDiscarding}},
        {kRelayed, {kRelaying, kDiscarding}},
        {kDiscarding, {kIdle}},
    });
  }();

  enum class ResponseState : uint8_t {
    kAwaitingHead,
    // In the plugins' response hooks. Another answer can still take its place.
    kFiltering,
    // The head has gone, so a failure can only cut the answer short.
    kSending,
    // The rest of the request is still being relayed.
    kSent,
  };
  static constexpr auto kResponseTransitions = [] {
    using enum ResponseState;
    return std::to_array<Transitions<ResponseState>>({
        {kAwaitingHead, {kFiltering}},
        {kFiltering, {kSending, kAwaitingHead}},
        {kSending, {kSent, kAwaitingHead}},
        {kSent, {kAwaitingHead}},
    });
  }();

  enum class Kind : uint8_t { kMessage, kEventStream, kTunnel };

  // A final head as it came, before the hooks.
  struct Offer {
    int status = 0;
    bool has_body = false;
    Kind kind = Kind::kMessage;
    // It is the answer to a failure. The client's stream must then be closed at once, so nothing
    // waits.
    bool is_urgent = false;
  };

  // Only a drain uses these.
  struct Draining {
    http::grpc::Framing request_messages;
    http::grpc::Framing response_messages;
    bool ends_before_next_message = false;
    Instant stream_ends_at = kNever;
    Instant moved_at;
    std::optional<uint64_t> bytes_when_last_seen;
  };

  // The request, in exchange_request.cc.
  void on_request() override;
  void on_data(std::string_view data) override;
  size_t onward_pipe_room() const override { return request_body_.pipe_room(); }
  // Only a body of a stated length comes this way, and that has been held to max_body.
  void on_piped(net::Pipe& data) override { request_body_.write(data); }
  void on_end(const http::Headers& trailers) override { request_body_.end(trailers); }
  void on_responder_writable() override { request_body_.on_writable(); }
  // True if the request is an ACME authority's, and has been answered.
  bool answer_challenge(const RouteTable& table);
  void collect_request_body();
  void act();
  bool must_measure_body() const;
  void delegate(Responder& responder, bool takes_body);
  void discard_request_body();
  void on_request_body_passed(const http::Headers& trailers);
  void on_request_timeout();

  // The answer, in exchange_response.cc.
  void on_response(http::ResponseHead& head) override;
  void on_response_data(std::string_view data) override;
  size_t response_pipe_room() const override { return response_body_.pipe_room(); }
  void on_response_piped(net::Pipe& data) override { response_body_.write(data); }
  void on_response_end(const http::Headers& trailers) override;
  void on_refusal(const answers::Problem& problem) override;
  void on_writable() override { response_body_.on_writable(); }
  Instant last_reader_progress() override { return client_->last_progress(); }
  bool is_holding_up() const override {
    return chain_.is_waiting() || request_body_.is_held_up() || response_body_.is_held_up();
  }
  Allowance* client_allowance() override { return client_->allowance(); }
  void send_plugin_answer(const Verdict& verdict);
  void send_answer(bool is_urgent = false);
  void filter_response(http::ResponseHead& head, bool is_urgent);
  void inform_caches(http::ResponseHead& head);
  void collect_response_body();
  void send_head(http::ResponseHead& head);
  void end_response_early();
  void on_response_body_passed(const http::Headers& trailers);
  bool responder_awaits_request() const;

  // Both, in exchange.cc.
  void on_failure(const http::Failure& failure) override { fail(failure); }
  void on_responder_failed(const http::Failure& failure) override { fail(failure); }
  void set_route(const Route& route);
  void follow(const Verdict& verdict);
  void wait_for_plugin();
  void on_whole_body();
  void on_interrupted(const Interruption& interruption);
  void close_responder();
  void fail(const http::Failure& failure);
  void end_grpc_call(const http::Failure& failure);
  void finish();
  std::string_view phase_name() const;
  bool is_head_sent() const { return response_state_ >= ResponseState::kSending; }
  const Policy& policy() const { return *policy_; }

  // Follows a gRPC answer. True if a drain has ended the call within this data.
  bool ends_between_messages(std::string_view data);

  Dispatcher& dispatcher_;
  // Null once the exchange is over.
  http::ServerStream* client_ = nullptr;
  // Null where the answer is complete in `answer_`, or has been read to its end.
  Responder* responder_ = nullptr;
  // The route's. Among many routes, this one may have left the CPU's cache when its answer comes.
  const Policy* policy_ = nullptr;
  StateMachine<RequestState, kRequestTransitions> request_state_;
  StateMachine<ResponseState, kResponseTransitions> response_state_;
  Offer offer_;
  Draining drain_;

  // Set only for a request that has outlived its table. What follows may refer to it.
  std::unique_ptr<const Route> own_route_;
  Request request_;
  answers::Answer answer_;
  Admission admission_;
  BodyFlow request_body_;
  BodyFlow response_body_;
  FilterChain chain_;
  Responders responders_;
  Report report_;
  // For a client that stops sending a body which is being collected or measured.
  net::Timer request_timer_;
  net::Task end_response_early_{bind<&Exchange::end_response_early>(this)};
};

}  // namespace waypost::pipeline
