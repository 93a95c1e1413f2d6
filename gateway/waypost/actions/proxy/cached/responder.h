#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "waypost/actions/proxy/cached/fetch.h"
#include "waypost/actions/proxy/cached/playback.h"

namespace waypost::actions {

// Answers a GET or a HEAD on a route that has a cache: from the store, from another request's
// flight, or by leading a Fetch of its own.
class CachingResponder final : public pipeline::Responder, upstream::CallHandler {
 public:
  explicit CachingResponder(const Context& context);
  ~CachingResponder() override { close(); }

  void start(pipeline::ResponseSink& sink) override;
  void set_paused(bool paused) override;
  void close() override;

  bool is_proxy() const override { return true; }
  std::string_view phase_name() const override;
  void describe(telemetry::AccessRecord& record, Instant now) const override;

 private:
  enum class Phase : uint8_t {
    kClosed,
    kLookingUp,
    // For a flight's head.
    kWaiting,
    kPlaying,
    // Its fetch has an answer that is for it alone.
    kPassing,
  };
  using enum Phase;
  static constexpr std::array<Transitions<Phase>, 5> kPhases{{
      {kClosed, {kLookingUp}},
      {kLookingUp, {kWaiting, kPlaying, kClosed}},
      {kWaiting, {kLookingUp, kPlaying, kPassing, kClosed}},
      {kPlaying, {kClosed}},
      {kPassing, {kClosed}},
  }};

  // From its fetch.
  void on_response(http::ResponseHead& head) override;
  void on_response_data(std::string_view data) override { sink_->on_response_data(data); }
  size_t response_pipe_room() const override { return sink_->response_pipe_room(); }
  void on_response_piped(net::Pipe& data) override { sink_->on_response_piped(data); }
  void on_response_end(const http::Headers& trailers) override { sink_->on_response_end(trailers); }
  void on_call_writable() override {}
  void on_call_failed(const http::Failure& failure) override {
    sink_->on_responder_failed(failure);
  }
  Instant last_reader_progress() override { return sink_->last_reader_progress(); }
  bool is_holding_up() const override { return sink_->is_holding_up(); }
  Allowance* client_allowance() override { return sink_->client_allowance(); }

  // `most` is as much company as the request will still keep.
  void look_up(cache::Company most);
  bool serve_if_usable(const cache::Found& found);
  cache::Company company_for(const cache::Found& found) const;
  std::string_view cause_of_miss(const cache::Found& found) const;
  // False if the store has changed, and it must look again.
  bool forward(const cache::Found& found, cache::Company company);
  void lead(const cache::Found& found, cache::Company company,
            std::unique_ptr<cache::Cache::Ticket> ticket);
  void refresh(const cache::Found& found);
  void fetch_whole_of(const http::ResponseHead& partial);
  void advance();
  void follow(const cache::Flight::Progress& progress);
  void take(const cache::Flight::Progress& progress);
  void fail(const http::Failure& failure);
  // False if it has none that will do.
  bool serve_stale_for_error();
  void serve_stored(telemetry::CacheResult result);
  void serve(const cache::Facts& facts, std::string_view packed, std::optional<uint64_t> length,
             const cache::Body* stored);
  void leave_fetch();

  cache::Cache& cache() const { return *request_.cache.cache; }
  const config::UpstreamSettings& upstream() const { return destination_->cluster->settings(); }
  Instant now() const { return context_.worker.loop.now(); }

  Context context_;
  pipeline::Request& request_;
  cache::Outcome& outcome_;
  pipeline::ResponseSink* sink_ = nullptr;
  StateMachine<Phase, kPhases> phase_;

  std::optional<Destination> destination_;
  cache::Key key_;
  cache::Requester requester_;
  cache::Directives directives_;
  // An answer that was fresh then will do, however long the request has waited for it.
  Instant arrived_at_;
  unsigned rounds_ = 0;
  // The stored answer that suits the request, fresh or not. May be null.
  cache::Shared<cache::Entry> entry_;
  // Null unless it leads one. The record is of one that it has left.
  Fetch* fetch_ = nullptr;
  const telemetry::AccessRecord* fetch_record_ = nullptr;
  bool has_asked_for_whole_ = false;
  http::ResponseHead head_;

  net::Task advance_task_{bind<&CachingResponder::advance>(this)};
  net::Waker waker_;
  cache::Flight::Seat seat_{waker_};
  Playback playback_;
};

}  // namespace waypost::actions
