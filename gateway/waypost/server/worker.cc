#include "waypost/server/worker.h"

#include <algorithm>
#include <functional>

#include "waypost/server/workers.h"

namespace waypost::server {
namespace {

// Each new connection wakes every worker that accepts, so only a few do; they share it out.
constexpr size_t kAcceptingWorkers = 4;
// After a search for idle connections that found none.
constexpr Duration kSheddingRest = std::chrono::milliseconds(100);
// For this long after a client had to wait, one that is refused does not keep its connection.
constexpr Duration kOverloadedFor = std::chrono::milliseconds(500);

bool is_wanted(const Frontend& frontend, const std::vector<Listener>& listeners) {
  return std::ranges::any_of(
      listeners, [&](const Listener& listener) { return frontend.serves(listener.socket.get()); });
}

}  // namespace

Worker::Worker(WorkerId id, Workers& workers, telemetry::AccessLog& access_log)
    : id_(id),
      workers_(workers),
      loop_(&workers.descriptors()),
      dispatcher_(id, loop_, workers.shares(), access_log,
                  std::bind_front(&Workers::warn, &workers)) {
  loop_.on_out_of_memory(abort_task_);
}

void Worker::prepare(const std::shared_ptr<const pipeline::RouteTable>& table,
                     const std::vector<Listener>& listeners) {
  dispatcher_.set_table(table);
  for (const Listener& listener : listeners) {
    for (Frontend& frontend : frontends_) {
      if (frontend.serves(listener.socket.get())) frontend.update(listener);
    }
    if (frontend_for(listener.socket.get()) != nullptr) continue;
    Frontend& overflow = frontends_.emplace_back(*this, listener, nullptr);
    frontends_.emplace_back(*this, listener, &overflow);
  }
  for (Frontend& frontend : frontends_) {
    if (!is_wanted(frontend, listeners)) frontend.stop_accepting();
  }
}

void Worker::commit(const std::vector<Listener>& listeners) {
  for (Frontend& frontend : frontends_) {
    if (!is_wanted(frontend, listeners)) {
      frontend.drain();
    } else if (static_cast<size_t>(id_) < kAcceptingWorkers) {
      frontend.start_accepting();
    }
  }
  remove_finished_frontends();
}

void Worker::abort() {
  for (Frontend& frontend : frontends_) frontend.abort();
  dispatcher_.background().jobs.for_each_busy([](pipeline::Detached& job) { job.abort(); });
}

void Worker::shed_clients() {
  overloaded_until_ = loop_.now() + kOverloadedFor;
  if (loop_.now() < next_shedding_) return;
  Shedding shedding(loop_.now());
  for (Frontend& frontend : frontends_) frontend.offer_connections(shedding);
  if (shedding.close_oldest()) return;
  next_shedding_ = loop_.now() + kSheddingRest;
  connections_wanted_back_ = Shedding::share_of(connection_count());
  end_trickling_requests();
}

void Worker::end_trickling_requests() {
  size_t requests = 0;
  dispatcher_.for_each_request([&requests](const pipeline::Exchange& /*exchange*/) { ++requests; });
  size_t wanted = Shedding::share_of(requests);
  dispatcher_.for_each_request([&wanted](pipeline::Exchange& exchange) {
    if (wanted > 0 && exchange.end_if_trickling()) --wanted;
  });
}

bool Worker::takes_connection_back(bool is_refusal) {
  if (is_refusal && loop_.now() < overloaded_until_) return true;
  if (connections_wanted_back_ == 0 || loop_.now() >= next_shedding_) return false;
  --connections_wanted_back_;
  return true;
}

void Worker::hand_over(const net::ListeningSocket* listener, UniqueFd connection,
                       const net::IpAddress& peer) {
  loop_.post([this, listener, peer, fd = std::make_shared<UniqueFd>(std::move(connection))] {
    frontend_for(listener)->adopt(std::move(*fd), peer);
  });
}

void Worker::on_connection_closed(const Frontend& frontend) {
  if (!frontend.is_overflow()) connection_count_.fetch_sub(1, std::memory_order_relaxed);
  if (frontend.is_finished()) loop_.at_end_of_pass(tidy_task_);
}

Frontend* Worker::frontend_for(const net::ListeningSocket* socket) {
  const auto found = std::ranges::find_if(frontends_, [socket](const Frontend& frontend) {
    return frontend.serves(socket) && !frontend.is_overflow();
  });
  return found == frontends_.end() ? nullptr : &*found;
}

void Worker::remove_finished_frontends() {
  frontends_.remove_if([](const Frontend& frontend) { return frontend.is_finished(); });
}

}  // namespace waypost::server
