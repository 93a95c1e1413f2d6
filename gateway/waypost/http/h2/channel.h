#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <string_view>

#include "waypost/base/arena.h"
#include "waypost/base/containers/buffer.h"
#include "waypost/base/containers/intrusive_list.h"
#include "waypost/base/memory.h"
#include "waypost/base/state_machine.h"
#include "waypost/http/stream.h"
#include "waypost/net/event_loop.h"

namespace waypost::http::h2 {

class FieldBlock;
class Session;

// What the two sides' streams share: data in both directions under flow control, trailers and
// closing. Its Session owns it, until both the handler and nghttp2 are done with it.
class Channel : public ListNode<Channel> {
 public:
  explicit Channel(Session& session);
  virtual ~Channel() = default;

  static void* operator new(size_t size);
  static void operator delete(void* block);

  // From the session, inside nghttp2's callbacks.
  virtual void on_head(const FieldBlock& block, bool ends_stream) = 0;
  virtual void on_head_sent() {}
  void on_block_sent(size_t bytes);
  void on_block(const FieldBlock& block, bool ends_stream);
  void on_data(std::string_view data);
  void on_input_end();
  // Lets the peer send more, once half of the window is spent.
  void renew_window();
  // These come before on_closed(), and say why. A rule is static text.
  virtual void on_reset_received(uint32_t /*error_code*/) {}
  virtual void on_rule_broken(std::string_view /*rule*/) {}
  void on_closed(uint32_t error_code);

  // What the next DATA frame is to be.
  struct Frame {
    enum class Kind : uint8_t { kData, kLast, kLastBeforeTrailers, kNotYet, kBrokenOff };

    Kind kind;
    size_t size = 0;
  };
  Frame plan_frame(size_t most);
  void write_frame(size_t size, Buffer& out);
  const Headers& outgoing_trailers() const { return outgoing_trailers_; }

  // From the loop: the connection has gone.
  void fail(Cause cause);
  // Tells the handler, which may still answer on the stream.
  void report(const Failure& failure);

  // Resets the stream and drops what it holds, for want of memory. The handler hears of it later.
  void evict();
  // A failed allocation in `code` ends this stream alone.
  template <typename Code>
  void catch_out_of_memory(Code code) {
    try {
      code();
    } catch (const std::bad_alloc&) {
      evict();
    }
  }
  size_t held_bytes() const { return is_evicted() ? 0 : charge_.size(); }

  int32_t id() const { return id_; }
  bool has_handler() const { return handler_ != nullptr; }
  bool has_head() const { return input_ != Input::kHead; }

 protected:
  // Interim answers take no flow-control window, so their number is bounded.
  static constexpr unsigned kMaxInterimAnswers = 32;

  void open(int32_t id) { id_ = id; }
  void attach(StreamHandler& handler);
  // For a stream to an upstream, which counts against its client's connection too.
  void share_cost_with(Allowance* client) {
    client_charge_.release();
    client_allowance_ = client;
  }
  // For a head that nghttp2 has yet to send, and for text that stays until the stream ends.
  void note_block_queued(size_t bytes);
  void note_text_kept(size_t bytes);
  void note_final_head_received(bool ends_stream) {
    input_.move_to(ends_stream ? Input::kLastBlock : Input::kBody);
  }
  void note_final_head_sent(bool has_body);
  bool is_paused() const { return paused_; }

  // Stream's functions.
  void queue_data(std::string_view data);
  void queue_end(const Headers& trailers);
  bool is_full() const { return backlog_ == Backlog::kFull; }
  Instant last_send() const;
  void pause_input(bool paused);
  // The handler gets no more of unfinished input, nor its end.
  void drop_input();
  // A message that is unfinished is broken off: at once, or once what was queued has gone.
  enum class Cut : bool { kAtOnce, kAfterData };
  void detach(Cut cut);

  // For a stream that closed, with this HTTP/2 error code, before the exchange was complete.
  virtual Failure failure_for(std::optional<Cause> cause, uint32_t error_code) const = 0;
  // Whether the handler can go on though the peer has stopped reading.
  virtual bool survives_reset() const { return false; }
  bool input_has_ended() const { return input_ == Input::kEnded || input_ == Input::kDone; }

  Session& session() const { return session_; }

 private:
  // The message from the peer.
  enum class Input : uint8_t {
    kHead,  // Its final head has not come. One that is refused or ignored may end here.
    kBody,
    kLastBlock,  // The head or trailers that end it are being handled, and may be answered.
    kDropping,   // It has been answered, so the rest is read and dropped.
    kEnded,      // All has come. The handler hears of that once it has taken the data.
    kDone,       // The handler has had on_end, or is due none.
  };
  static constexpr Transitions<Input> kInputs[] = {
      {Input::kHead, {Input::kBody, Input::kLastBlock, Input::kEnded}},
      {Input::kBody, {Input::kLastBlock, Input::kDropping, Input::kEnded}},
      {Input::kLastBlock, {Input::kEnded}},
      {Input::kDropping, {Input::kDone}},
      {Input::kEnded, {Input::kDone}},
  };

  // The message to the peer.
  enum class Output : uint8_t {
    kHead,  // Its final head has not been given.
    kBody,
    kDeferred,   // nghttp2 found no data, and asks for none until it is told to resume.
    kEnded,      // The end follows what is queued.
    kBrokenOff,  // A reset follows what is queued.
  };
  static constexpr Transitions<Output> kOutputs[] = {
      {Output::kHead, {Output::kBody, Output::kEnded}},
      {Output::kBody, {Output::kDeferred, Output::kEnded, Output::kBrokenOff}},
      {Output::kDeferred, {Output::kBody, Output::kEnded, Output::kBrokenOff}},
  };

  // The data that is queued for the peer.
  enum class Backlog : uint8_t {
    kSmall,
    kFull,     // The stream is congested.
    kDrained,  // It was, and the handler is owed on_writable.
  };
  static constexpr Transitions<Backlog> kBacklogs[] = {
      {Backlog::kSmall, {Backlog::kFull}},
      {Backlog::kFull, {Backlog::kDrained}},
      {Backlog::kDrained, {Backlog::kSmall, Backlog::kFull}},
  };

  enum class Life : uint8_t {
    kLive,
    kEvicted,  // Reset for want of memory. Nothing more passes in either direction.
    kRetired,  // Closed, and with no handler. It is destroyed at the end of the pass.
  };
  static constexpr Transitions<Life> kLives[] = {
      {Life::kLive, {Life::kEvicted, Life::kRetired}},
      {Life::kEvicted, {Life::kRetired}},
  };

  bool is_evicted() const { return life_ == Life::kEvicted; }
  // Whether nghttp2 would still send a frame for it.
  bool can_send() const { return !close_code_ && !is_evicted(); }
  void resume_output(Output next);
  void drop_output();
  void service();
  void schedule_service();
  void deliver_held_data();
  bool is_short() const;
  bool has_backlog() const;
  size_t affordable_window() const;
  void recount();
  void deliver_end();
  void retire_if_done();

  Session& session_;
  StreamHandler* handler_ = nullptr;
  int32_t id_ = 0;
  net::Task service_;
  Buffer incoming_;
  Buffer outgoing_;
  Arena trailer_text_;
  Headers incoming_trailers_;
  Headers outgoing_trailers_;
  Instant last_send_;
  // The most that the peer may have sent and the handler not yet taken.
  size_t window_ = Allowance::kSmallPiece;
  size_t queued_block_bytes_ = 0;
  size_t kept_text_bytes_ = 0;
  Allowance* client_allowance_ = nullptr;
  Charge charge_;
  Charge client_charge_;
  std::optional<uint32_t> close_code_;

  StateMachine<Input, kInputs> input_;
  StateMachine<Output, kOutputs> output_;
  StateMachine<Backlog, kBacklogs> backlog_;
  StateMachine<Life, kLives> life_;
  bool paused_ = false;
  bool has_reported_failure_ = false;
};

}  // namespace waypost::http::h2
