#include "waypost/http/h1/client_connection.h"

#include <algorithm>

#include "waypost/base/reentry.h"
#include "waypost/http/codec/socket_errors.h"
#include "waypost/http/h1/head_parser.h"

namespace waypost::http::h1 {
namespace {

// How long a tunnel's last bytes may wait for an upstream that takes none.
constexpr Duration kLastBytesTime = std::chrono::seconds(30);
// How long a server that has said it will close is given to, and how many a thread waits for.
constexpr Duration kServerCloseTime = std::chrono::milliseconds(500);
constexpr size_t kMostLingering = 64;

}  // namespace

ClientConnection::ClientConnection(net::EventLoop& loop, ClientConnectionOwner& owner,
                                   const net::Destination& destination)
    : owner_(&owner),
      socket_(loop, *this),
      dialer_(socket_, destination),
      timer_(loop, bind<&ClientConnection::on_timeout>(this)) {}

void ClientConnection::on_connected() {
  sent_before_request_ = socket_.bytes_sent();
  notify(*handler_).on_connected();
}

ClientStream& ClientConnection::open_stream(ResponseHandler& handler, Duration keep_idle) {
  const NoCallbacks no_callbacks;
  handler_ = &handler;
  keep_idle_ = keep_idle;
  state_.move_to(State::kHead);
  answer_began_ = handler_paused_ = keeps_unsent_output_ = false;
  sent_before_request_ = socket_.bytes_sent();
  is_reused_ = !socket_.is_connecting();
  timer_.cancel();
  return *this;
}

void ClientConnection::send_head(const RequestHead& head) {
  const NoCallbacks no_callbacks;
  method_ = head.method;
  offered_protocols_ = head.upgrade_protocols;
  encoder_ = BodyEncoder(framing_for(head, Protocol::kHttp11), head.content_length.value_or(0));
  write_request_head(socket_.output(), head);
  socket_.flush_soon();
}

void ClientConnection::send_end(const Headers& trailers) {
  const NoCallbacks no_callbacks;
  encoder_.end(socket_, trailers);
  if (std::exchange(holds_switch_, false) && !handler_paused_) socket_.read_again();
}

void ClientConnection::set_paused(bool paused) {
  const NoCallbacks no_callbacks;
  handler_paused_ = paused;
  if (paused) {
    socket_.pause();
  } else {
    socket_.read_again();
  }
}

size_t ClientConnection::on_input(std::string_view bytes) {
  // Bytes that come before any of the request has gone cannot be its answer.
  if (is_reused_ && state_ == State::kHead && !bytes.empty() &&
      socket_.bytes_sent() == sent_before_request_) {
    fail({Cause::kConnectionTerminated});
    return bytes.size();
  }
  std::string_view input = bytes;
  for (bool more = true; more && !socket_.is_paused();) {
    if (state_ == State::kHead) {
      more = read_head(input);
    } else if (state_ == State::kBody) {
      more = read_body(input);
    } else {
      // Bytes that nobody asked for would be taken for the next answer.
      if (!input.empty()) reusable_ = false;
      if (!reusable_ && state_ == State::kIdle) end();
      return bytes.size();
    }
  }
  return bytes.size() - input.size();
}

bool ClientConnection::read_head(std::string_view& input) {
  if (input.empty()) return false;
  answer_began_ = true;
  const Scan scan = scanner_.scan(input, LineEnds::kCrlfOrLf);
  std::optional<Failure> failure = check_response_scan(input, scan);
  if (!failure && scan.outcome == Scan::Outcome::kNeedMore) return false;

  clear(response_);
  leniency_.arena().reset();
  if (scan.has_bare_lf) leniency_.forgive();
  Transport transport;
  if (!failure) {
    failure = parse_response_head(input.substr(0, scan.size), method_, offered_protocols_,
                                  leniency_, response_, transport);
  }
  if (failure) {
    fail(*failure);
    return false;
  }
  // The rest of the body is still framed as HTTP, and the tunnel's bytes follow it.
  if (response_.upgrades && !encoder_.is_complete()) {
    holds_switch_ = true;
    socket_.pause();
    return false;
  }
  input.remove_prefix(scan.size);

  if (response_.upgrades) {
    decoder_ = BodyDecoder::until_close();
    encoder_ = BodyEncoder(Framing::kUntilClose, 0);
  } else {
    decoder_ = BodyDecoder(response_, transport.chunked, &leniency_);
  }
  response_.ends_at_close = decoder_.ends_at_close();
  if (!response_.is_interim()) {
    state_.move_to(State::kBody);
    reusable_ = transport.keep_alive && !decoder_.ends_at_close();
    awaits_close_ = !transport.keep_alive;
  }
  notify(*handler_).on_response(response_);
  return true;
}

bool ClientConnection::read_body(std::string_view& input) {
  Headers trailers;
  const BodyDecoder::Step step = decoder_.next(input, trailers);
  switch (step.kind) {
    case BodyDecoder::Step::Kind::kNeedMore:
      return false;
    case BodyDecoder::Step::Kind::kMalformed:
      fail(malformed_answer(step.broken_rule));
      return false;
    case BodyDecoder::Step::Kind::kData:
      notify(*handler_).on_data(step.data);
      break;
    case BodyDecoder::Step::Kind::kEnd:
      state_.move_to(State::kAnswered);
      if (!input.empty() || leniency_.was_needed()) reusable_ = false;
      notify(*handler_).on_end(trailers);
      break;
  }
  return true;
}

size_t ClientConnection::pipeable_input() const {
  if (state_ != State::kBody || decoder_.plain_size() == 0) return 0;
  return std::min(decoder_.plain_size(), handler_->onward_pipe_room());
}

void ClientConnection::on_piped_input(net::Pipe& pipe) {
  decoder_.skip(pipe.size());
  notify(*handler_).on_piped(pipe);
}

void ClientConnection::close() {
  const NoCallbacks no_callbacks;
  handler_ = nullptr;
  if (state_ == State::kClosed) return;
  if (state_ != State::kAnswered || !encoder_.is_complete()) return end();
  if (encoder_.framing() == Framing::kUntilClose) {
    state_.move_to(State::kFlushing);
    timer_.expire_after(kLastBytesTime);
    return socket_.notify_when_flushed();
  }
  if (awaits_close_ && socket_.is_sound()) return linger();
  const bool is_sound = socket_.is_sound() || (keeps_unsent_output_ && socket_.has_output());
  if (!reusable_ || !is_sound || keep_idle_ == Duration::zero()) return end();
  state_.move_to(State::kIdle);
  socket_.resume();
  timer_.expire_after(keep_idle_);
  owner_->on_idle(*this);
}

// The side that closes first keeps its port out of use for a minute. A server has one port for all
// its connections, and the gateway needs a new one for each.
void ClientConnection::linger() {
  if (LingerSlot::count() >= kMostLingering) return end_freeing_port();
  state_.move_to(State::kLingering);
  linger_slot_.emplace();
  socket_.resume();
  timer_.expire_after(kServerCloseTime);
}

// The whole answer is here, but a reset would drop what the system has yet to send of the request.
void ClientConnection::end_freeing_port() {
  if (!socket_.is_delivering()) socket_.close_with_reset();
  end();
}

void ClientConnection::on_flushed() {
  if (handler_ != nullptr)
    notify(*handler_).on_writable();
  else if (state_ == State::kFlushing)
    end();
}

void ClientConnection::on_input_end() {
  reusable_ = awaits_close_ = false;
  // Anyone on the path can send a FIN, so over TLS only close_notify ends a body (RFC 9112, 9.8).
  // What goes through a tunnel has framing of its own.
  const net::TlsSession* tls = socket_.tls();
  const bool is_true_end = tls == nullptr || tls->peer_has_ended() || response_.upgrades;
  if (state_ == State::kBody && decoder_.ends_at_close() && is_true_end) {
    state_.move_to(State::kAnswered);
    notify(*handler_).on_end(no_trailers());
  } else if (state_ != State::kAnswered) {
    fail({cause_of_close()});
  }
}

void ClientConnection::on_broken(int error) {
  fail({cause_of_socket_error(error, socket_.is_connecting()).value_or(cause_of_close())});
}

Cause ClientConnection::cause_of_close() const {
  return answer_began_ ? Cause::kResponseIncomplete : Cause::kConnectionTerminated;
}

void ClientConnection::on_timeout() {
  if (state_ == State::kLingering) return end_freeing_port();
  if (state_ != State::kFlushing || !timer_.extend_from(socket_.last_progress(), kLastBytesTime))
    end();
}

void ClientConnection::fail(Failure failure) {
  end();
  if (handler_ == nullptr) return;
  failure.may_have_been_processed =
      !socket_.is_connecting() && socket_.bytes_sent() > sent_before_request_;
  failure.connection_was_stale = is_reused_ && !answer_began_;
  notify(*handler_).on_failure(failure);
}

void ClientConnection::end() {
  if (state_ == State::kClosed) return;
  state_.move_to(State::kClosed);
  timer_.cancel();
  dialer_.cancel();
  linger_slot_.reset();
  socket_.close();
  owner_->on_closed(*this);
}

}  // namespace waypost::http::h1
