#include "waypost/cache/flight.h"

#include <algorithm>
#include <utility>

#include "waypost/http/stream.h"

namespace waypost::cache {

void Flight::Seat::take(std::shared_ptr<Flight> flight) {
  leave();
  const Lock lock(flight->mutex_);
  place_ = flight->places_.insert(0);
  ++flight->seats_taken_;
  flight_ = std::move(flight);
}

void Flight::Seat::leave() {
  if (!flight_) return;
  const std::shared_ptr<Flight> flight = std::move(flight_);
  Lock lock(flight->mutex_);
  flight->places_.erase(place_);
  flight->wake_writer_if(flight->places_.empty() || flight->window_.is_full(), std::move(lock));
}

Flight::Progress Flight::Seat::look(std::optional<uint64_t> offset) {
  Flight& flight = *flight_;
  Lock lock(flight.mutex_);
  const Phase phase = flight.phase_.get();
  if (phase == kAwaitingHead || (phase == kStreaming && offset >= flight.size_))
    flight.waiting_.push_back(waker_.handle());
  Progress progress{phase,         flight.status_, flight.head_ ? &*flight.head_ : nullptr,
                    flight.body_,  flight.stored_, flight.size_,
                    flight.reason_};
  if (offset > *place_) {
    auto place = flight.places_.extract(place_);
    place.value() = *offset;
    place_ = flight.places_.insert(std::move(place));
    const bool is_at_an_edge = *offset >= flight.size_ || place_ == flight.places_.begin();
    flight.wake_writer_if(is_at_an_edge && flight.window_.is_full(), std::move(lock));
  }
  return progress;
}

std::string_view Flight::Seat::read_window(uint64_t offset, size_t most) {
  const Lock lock(flight_->mutex_);
  return flight_->window_.read(offset - flight_->stored_, most);
}

void Flight::wake_writer_if(bool has_news, Lock lock) {
  const net::Waker::Handle writer = has_news ? writer_ : net::Waker::Handle();
  lock.unlock();
  writer.wake();
}

void Flight::wake_readers(Lock lock) {
  const std::vector<net::Waker::Handle> waiting = std::exchange(waiting_, {});
  lock.unlock();
  for (const net::Waker::Handle& reader : waiting) reader.wake();
}

void Flight::set_writer(net::Waker::Handle writer) {
  const Lock lock(mutex_);
  writer_ = std::move(writer);
}

void Flight::begin(Head head, Shared<Body> body, int status) {
  Lock lock(mutex_);
  phase_.move_to(kStreaming);
  head_ = std::move(head);
  body_ = std::move(body);
  status_ = status;
  wake_readers(std::move(lock));
}

void Flight::note_stored(uint64_t size) {
  Lock lock(mutex_);
  size_ = stored_ = size;
  wake_readers(std::move(lock));
}

void Flight::relay(std::string_view data) {
  Lock lock(mutex_);
  window_.append(data);
  size_ += data.size();
  wake_readers(std::move(lock));
}

void Flight::note_unstored(std::string_view reason) {
  const Lock lock(mutex_);
  if (reason_.empty()) reason_ = reason;
}

void Flight::complete(uint64_t stored, const http::Headers& trailers) {
  Lock lock(mutex_);
  trailers_ = http::copy_of(trailers, arena_);
  phase_.move_to(kComplete);
  if (size_ == stored_) size_ = stored_ = stored;
  wake_readers(std::move(lock));
}

void Flight::keep_unshared(int status) {
  Lock lock(mutex_);
  phase_.move_to(kUnshared);
  status_ = status;
  wake_readers(std::move(lock));
}

void Flight::fail(const http::Failure& failure) {
  Lock lock(mutex_);
  if (phase_ != kAwaitingHead && phase_ != kStreaming) return;
  failure_ = failure;
  failure_.diagnosis = failure.diagnosis.empty() ? "" : arena_.copy(failure.diagnosis);
  if (reason_.empty()) reason_ = reason::kError;
  phase_.move_to(kFailed);
  wake_readers(std::move(lock));
}

size_t Flight::reader_count() const {
  const Lock lock(mutex_);
  return places_.size();
}

bool Flight::has_had_company() const {
  const Lock lock(mutex_);
  return seats_taken_ > 1;
}

bool Flight::make_room(net::EventLoop& loop) {
  const Lock lock(mutex_);
  if (places_.empty()) return !window_.is_full();
  const uint64_t slowest = *places_.begin();
  const uint64_t fastest = *places_.rbegin();
  if (slowest >= stored_) {
    body_ = {};
    window_.drop_before(slowest - stored_);
  }
  if (window_.is_full() && fastest > stored_) window_.set_aside_before(fastest - stored_, loop);
  return !window_.is_full();
}

std::string_view Flight::reason() const {
  const Lock lock(mutex_);
  return reason_;
}

}  // namespace waypost::cache
