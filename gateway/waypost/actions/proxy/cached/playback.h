#pragma once

#include <cstdint>
#include <optional>

#include "waypost/cache/flight.h"
#include "waypost/pipeline/responder.h"

namespace waypost::actions {

// Sends part of a body from the store, or from a flight as it arrives, no faster than the sink
// takes it.
class Playback : Pinned {
 public:
  // `resume` is a task that calls advance().
  Playback(net::EventLoop& loop, net::Task& resume, cache::Flight::Seat& seat,
           cache::Outcome& outcome)
      : loop_(loop), resume_(resume), seat_(seat), outcome_(outcome) {}

  struct Part {
    uint64_t offset = 0;
    // Nothing for all of the body, with any trailers.
    std::optional<uint64_t> end;
  };

  // With no `stored`, the body is that of the seat's flight. The caller keeps either alive during
  // advance(), since the sink may close it meanwhile.
  void begin(pipeline::ResponseSink& sink, const cache::Body* stored, Part part);
  void advance();
  void set_paused(bool paused);
  void stop() {
    sink_ = nullptr;
    is_paused_ = false;
  }

 private:
  // False if it has to wait.
  bool follow_flight();
  void send_stored(const cache::Body& body, uint64_t available);
  void end(const http::Headers& trailers) {
    std::exchange(sink_, nullptr)->on_response_end(trailers);
  }
  void fail(const http::Failure& failure) {
    std::exchange(sink_, nullptr)->on_responder_failed(failure);
  }

  net::EventLoop& loop_;
  net::Task& resume_;
  cache::Flight::Seat& seat_;
  cache::Outcome& outcome_;
  pipeline::ResponseSink* sink_ = nullptr;
  const cache::Body* stored_ = nullptr;
  cache::Body::Reader reader_;
  Part part_;
  bool is_paused_ = false;
};

}  // namespace waypost::actions
