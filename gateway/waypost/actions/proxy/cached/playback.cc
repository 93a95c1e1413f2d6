#include "waypost/actions/proxy/cached/playback.h"

#include <algorithm>

namespace waypost::actions {
namespace {

// Below this, a copy costs less than the trip through a pipe.
constexpr size_t kLeastLent = size_t{32} * 1024;

}  // namespace

void Playback::begin(pipeline::ResponseSink& sink, const cache::Body* stored, Part part) {
  sink_ = &sink;
  stored_ = stored;
  reader_ = {};
  part_ = part;
}

void Playback::set_paused(bool paused) {
  is_paused_ = paused;
  if (!paused && sink_ != nullptr) loop_.at_end_of_pass(resume_);
}

void Playback::advance() {
  for (int slices = 0; sink_ != nullptr; ++slices) {
    if (part_.offset == part_.end) return end(http::no_trailers());
    if (is_paused_) return;
    if (slices == http::kSlicesPerPass) return loop_.in_next_pass(resume_);
    if (stored_ != nullptr) {
      send_stored(*stored_, stored_->size());
    } else if (!follow_flight()) {
      return;
    }
  }
}

bool Playback::follow_flight() {
  using Phase = cache::Flight::Phase;
  const cache::Flight::Progress progress = seat_.look(part_.offset);
  outcome_.reason = progress.reason;
  if (part_.offset < progress.stored) {
    send_stored(*progress.body, progress.stored);
  } else if (part_.offset < progress.size) {
    const size_t most = std::min<uint64_t>(piece_size(sink_->client_allowance()),
                                           part_.end.value_or(progress.size) - part_.offset);
    const std::string_view piece = seat_.read_window(part_.offset, most);
    part_.offset += piece.size();
    piece.empty() ? fail({http::Cause::kFileError}) : sink_->on_response_data(piece);
  } else if (progress.phase == Phase::kComplete) {
    end(seat_.flight()->trailers());
  } else if (progress.phase == Phase::kFailed) {
    fail(seat_.flight()->failure());
  } else {
    return false;
  }
  return true;
}

void Playback::send_stored(const cache::Body& body, uint64_t available) {
  std::string_view piece =
      reader_.read(body, part_.offset, std::min(available, part_.end.value_or(available)));
  if (const size_t room = piece.size() >= kLeastLent ? sink_->response_pipe_room() : 0; room > 0) {
    net::Pipe* pipe = loop_.pipe();
    if (pipe != nullptr && reader_.lend() && pipe->borrow(piece.substr(0, room))) {
      part_.offset += pipe->size();
      sink_->on_response_piped(*pipe);
      return pipe->clear();
    }
  }
  piece = piece.substr(0, piece_size(sink_->client_allowance()));
  part_.offset += piece.size();
  sink_->on_response_data(piece);
}

}  // namespace waypost::actions
