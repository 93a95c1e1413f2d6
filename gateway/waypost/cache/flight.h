#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/base/state_machine.h"
#include "waypost/cache/store/entry.h"
#include "waypost/cache/window.h"
#include "waypost/http/failure.h"
#include "waypost/net/waker.h"

namespace waypost::cache {

// One answer on its way from an upstream, to any number of requests on any workers. Each reads at
// its own pace from the body that is being stored. If that runs out of room, the rest passes
// through a Window.
class Flight : Pinned {
 public:
  enum class Phase : uint8_t {
    kAwaitingHead,
    kStreaming,
    kComplete,
    // The answer is for the request that caused it alone.
    kUnshared,
    kFailed,
  };

  struct Head {
    Facts facts;
    std::string packed;
    // From varying_fields(), and the key that they give.
    std::string varying;
    std::string key;
    std::optional<uint64_t> length;
    // False where a 304 has brought something for the request that caused it alone.
    bool is_shared = true;
  };

  struct Progress {
    Phase phase = Phase::kAwaitingHead;
    // The upstream's, once that has come.
    int status = 0;
    // Null until it has come. It never changes, and lasts as long as the flight.
    const Head* head = nullptr;
    // It has the first `stored` of the `size` bytes that have come.
    Shared<Body> body;
    uint64_t stored = 0;
    uint64_t size = 0;
    // Why it is not stored, if that is known.
    std::string_view reason;
  };

  // One request's place among the readers. Used by one thread.
  class Seat : Pinned {
   public:
    // The waker is woken once after each look() that finds nothing new.
    explicit Seat(net::Waker& waker) : waker_(waker) {}
    ~Seat() { leave(); }

    void take(std::shared_ptr<Flight> flight);
    void leave();
    const std::shared_ptr<Flight>& flight() const { return flight_; }

    // `offset` is how far the reader has come, or nothing while it waits for the head.
    Progress look(std::optional<uint64_t> offset);
    // For what is past Progress::stored. The result is as that of Window::read().
    std::string_view read_window(uint64_t offset, size_t most);

   private:
    net::Waker& waker_;
    std::shared_ptr<Flight> flight_;
    std::multiset<uint64_t>::iterator place_;
  };

  // The rest is for whoever calls the upstream. That is woken when the last reader leaves, and when
  // the window may have room again.
  void set_writer(net::Waker::Handle writer);
  void begin(Head head, Shared<Body> body, int status);
  void note_stored(uint64_t size);
  void relay(std::string_view data);
  void note_unstored(std::string_view reason);
  void complete(uint64_t stored, const http::Headers& trailers);
  void keep_unshared(int status);
  void fail(const http::Failure& failure);

  size_t reader_count() const;
  bool has_had_company() const;
  // False if the window is still full, and the upstream has to wait.
  bool make_room(net::EventLoop& loop);
  std::string_view reason() const;
  // These hold once the phase is kComplete, and kFailed.
  const http::Headers& trailers() const { return trailers_; }
  const http::Failure& failure() const { return failure_; }

 private:
  using Lock = std::unique_lock<std::mutex>;
  using enum Phase;
  static constexpr std::array<Transitions<Phase>, 2> kPhases{{
      {kAwaitingHead, {kStreaming, kUnshared, kFailed}},
      {kStreaming, {kComplete, kFailed}},
  }};

  // Both unlock.
  void wake_readers(Lock lock);
  void wake_writer_if(bool has_news, Lock lock);

  mutable std::mutex mutex_;
  StateMachine<Phase, kPhases> phase_;
  int status_ = 0;
  std::optional<Head> head_;
  Shared<Body> body_;
  uint64_t stored_ = 0;
  uint64_t size_ = 0;
  // For what is past `stored_`.
  Window window_;
  std::string_view reason_;
  Arena arena_;
  http::Headers trailers_;
  http::Failure failure_;

  // No reader needs what comes before its place.
  std::multiset<uint64_t> places_;
  size_t seats_taken_ = 0;
  std::vector<net::Waker::Handle> waiting_;
  net::Waker::Handle writer_;
};

}  // namespace waypost::cache
