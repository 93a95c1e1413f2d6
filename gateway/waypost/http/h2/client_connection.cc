#include "waypost/http/h2/client_connection.h"

#include <nghttp2/nghttp2.h>

#include <algorithm>
#include <string>

#include "waypost/base/reentry.h"
#include "waypost/base/text.h"
#include "waypost/http/codec/socket_errors.h"
#include "waypost/http/h2/field_list.h"

namespace waypost::http::h2 {
namespace {

// A request that is given up casts doubt on a server that has owed a byte for this long. That may
// be longer than any one request waits.
constexpr Duration kSuspectSilence = std::chrono::seconds(1);

}  // namespace

class ClientConnection::ResponseStream final : public Channel, public ClientStream {
 public:
  ResponseStream(ClientConnection& connection, ResponseHandler& handler)
      : Channel(connection),
        connection_(connection),
        handler_(handler),
        joined_late_(connection.is_established_) {
    attach(handler);
    share_cost_with(handler.client_allowance());
  }

  void forget_client() override { share_cost_with(nullptr); }

  // The server's settings have come, and say whether this stream fits.
  void admit(bool fits) {
    if (joined_late_ || !has_handler()) return;
    if (fits) return notify(handler_).on_connected();
    report({.cause = Cause::kConnectionTerminated, .connection_was_stale = true});
  }

 private:
  void on_head(const FieldBlock& block, bool ends_stream) override {
    if (!has_handler()) return;
    ResponseHead& head = connection_.response_;
    clear(head);
    if (const std::optional<Failure> failure = block.read_response(method_, ends_stream, head))
      return report(*failure);
    if (!head.is_interim()) {
      note_final_head_received(ends_stream);
    } else if (is_paused() && ++unwanted_interim_answers_ > kMaxInterimAnswers) {
      return;
    }
    notify(handler_).on_response(head);
  }

  void on_head_sent() override { was_sent_ = true; }
  // An answer that has all come is delivered, whatever became of the request.
  bool survives_reset() const override { return input_has_ended(); }

  void on_rule_broken(std::string_view rule) override {
    if (broken_rule_.empty()) broken_rule_ = rule;
  }

  void on_reset_received(uint32_t error_code) override {
    if (error_code == NGHTTP2_REFUSED_STREAM || input_has_ended()) return;
    reset_code_ = error_code;
    reset_diagnosis_ = "The server reset the stream with ";
    reset_diagnosis_.append(nghttp2_http2_strerror(error_code)).append(".");
  }

  Failure failure_for(std::optional<Cause> cause, uint32_t error_code) const override {
    if (!broken_rule_.empty()) return malformed_answer(broken_rule_);
    // GOAWAY shows as REFUSED_STREAM too.
    const bool is_refused = error_code == NGHTTP2_REFUSED_STREAM;
    Failure failure{.cause = has_head() ? Cause::kResponseIncomplete : Cause::kConnectionTerminated,
                    .may_have_been_processed = was_sent_ && !is_refused};
    if (reset_code_) {
      if (reset_code_ == NGHTTP2_PROTOCOL_ERROR) failure.cause = Cause::kProtocolError;
      failure.detail = "The upstream gave the request up.";
      failure.diagnosis = reset_diagnosis_;
      failure.reset_code = reset_code_;
      return failure;
    }
    failure.connection_was_stale = joined_late_ && !has_head() && (is_refused || cause);
    failure.diagnosis = connection_.broken_rule();
    if (!failure.diagnosis.empty()) {
      failure.cause = Cause::kProtocolError;
    } else if (cause && cause != Cause::kConnectionTerminated) {
      failure.cause = *cause;
    }
    return failure;
  }

  void send_head(const RequestHead& head) override {
    const NoCallbacks no_callbacks;
    method_ = head.method;
    const Digits length(head.content_length.value_or(0));
    FieldList fields;
    fields.add(":method", head.method_name);
    fields.add(":scheme", connection_.is_secure_ ? "https" : "http");
    fields.add(":authority", head.authority);
    fields.add(":path", head.target);
    fields.add(head.headers);
    if (head.content_length) fields.add("content-length", length.view());
    if (head.accepts_trailers) fields.add("te", "trailers");
    note_final_head_sent(head.has_body);
    note_block_queued(fields.bytes());
    open(session().submit_request(*this, fields, head.has_body));
    if (id() < 0) on_closed(NGHTTP2_REFUSED_STREAM);
  }

  void send_data(std::string_view data) override { queue_data(data); }
  void send_end(const Headers& trailers) override { queue_end(trailers); }
  bool is_connecting() const override { return !connection_.is_established_; }
  bool awaits_descriptor() const override { return connection_.socket().awaits_descriptor(); }
  bool is_congested() const override { return is_connecting() || is_full(); }
  Instant last_progress() override { return last_send(); }
  void set_paused(bool paused) override { pause_input(paused); }

  void close() override {
    const Instant now = connection_.loop().now();
    if (now - connection_.silent_since_.value_or(now) >= kSuspectSilence)
      connection_.take_no_more_requests();
    if (connection_.has_ended()) connection_.loop().at_end_of_pass(connection_.finish_task_);
    detach(Cut::kAtOnce);
  }

  ClientConnection& connection_;
  ResponseHandler& handler_;
  std::string_view broken_rule_;
  std::string reset_diagnosis_;
  std::optional<uint32_t> reset_code_;
  unsigned unwanted_interim_answers_ = 0;
  Method method_ = Method::kGet;
  bool joined_late_;
  bool was_sent_ = false;
};

ClientConnection::ClientConnection(net::EventLoop& loop, const net::Destination& destination,
                                   size_t& usual_stream_limit,
                                   Callback<ClientConnection&> on_closed)
    : Session(loop, Role::kClient, kMaxResponseHead),
      usual_stream_limit_(usual_stream_limit),
      on_closed_(on_closed),
      dialer_(socket(), destination),
      idle_timer_(loop, bind<&ClientConnection::close_if_unused>(this)),
      admit_task_(bind<&ClientConnection::admit_waiting_streams>(this)),
      finish_task_(bind<&ClientConnection::close_if_finished>(this)),
      is_secure_(destination.tls != nullptr) {}

size_t ClientConnection::max_head() const { return kMaxResponseHead; }

size_t ClientConnection::stream_limit() const {
  if (!is_established_) return usual_stream_limit_;
  return std::clamp<size_t>(
      nghttp2_session_get_remote_settings(native(), NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS), 1,
      kMaxStreams);
}

// One client's stalled streams must not leave the streams of others with the least of windows.
bool ClientConnection::is_short_of_window() const {
  return handler_count() > 0 && allowance().spare_for_windows() == 0 &&
         memory_pressure() == MemoryPressure::kNone;
}

bool ClientConnection::has_room() const {
  return state_ == State::kOpen && handler_count() < stream_limit() && !is_short_of_window() &&
         nghttp2_session_check_request_allowed(native()) != 0;
}

ClientStream& ClientConnection::open_stream(ResponseHandler& handler, Duration keep_idle) {
  const NoCallbacks no_callbacks;
  keep_idle_ = keep_idle;
  idle_timer_.cancel();
  if (!silent_since_) silent_since_ = loop().now();
  return adopt(std::make_unique<ResponseStream>(*this, handler));
}

void ClientConnection::on_connected() {
  if (!is_secure_ || socket().tls()->speaks_http2()) return send_soon();
  note_broken_rule("The server did not choose HTTP/2 in the TLS handshake.");
  end(Cause::kProtocolError);
}

size_t ClientConnection::on_input(std::string_view bytes) {
  silent_since_.reset();
  return Session::on_input(bytes);
}

// Queued before the frames are, so a request that does not fit is withdrawn unsent.
void ClientConnection::on_settings() {
  if (!std::exchange(is_established_, true)) loop().at_end_of_pass(admit_task_);
  usual_stream_limit_ = stream_limit();
}

void ClientConnection::admit_waiting_streams() {
  size_t room = stream_limit();
  channels().for_each_busy([&room](Channel& channel) {
    const bool fits = room > 0;
    if (fits && channel.has_handler()) --room;
    static_cast<ResponseStream&>(channel).admit(fits);
  });
}

void ClientConnection::on_unused() {
  const bool is_worth_keeping = is_established_ && has_room();
  idle_timer_.expire_after(is_worth_keeping ? keep_idle_ : Duration::zero());
  if (!is_worth_keeping) take_no_more_requests();
}

void ClientConnection::close_if_unused() {
  if (handler_count() > 0 || has_ended()) return;
  go_away();
  send_frames();
  socket().flush_now();
  end(Cause::kConnectionTerminated);
}

// The last frame may be a GOAWAY, which closing would drop.
void ClientConnection::on_exhausted() {
  socket().flush_now();
  end(Cause::kConnectionTerminated);
}

void ClientConnection::on_broken(int error) {
  end(cause_of_socket_error(error, socket().is_connecting())
          .value_or(Cause::kConnectionTerminated));
}

void ClientConnection::end(Cause cause) {
  if (has_ended()) return;
  state_.move_to(State::kEnded);
  idle_timer_.cancel();
  admit_task_.unlink();
  dialer_.cancel();
  socket().close();
  fail_channels(cause);
  close_if_finished();
}

// A handler may still be taking, at its client's pace, an answer that came whole.
void ClientConnection::close_if_finished() {
  if (handler_count() > 0 || state_ == State::kClosed) return;
  state_.move_to(State::kClosed);
  on_closed_(*this);
}

}  // namespace waypost::http::h2
