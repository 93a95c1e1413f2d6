#include "waypost/server/workers.h"

#include <algorithm>

#include "waypost/base/log/log.h"
#include "waypost/server/overload/resources.h"

namespace waypost::server {
namespace {

// Handing a connection over costs a wake-up, so a worker keeps it unless it is this far ahead.
constexpr size_t kToleratedImbalanceDivisor = 16;
constexpr Duration kOverloadWarningInterval = std::chrono::seconds(30);
// A body is known to trickle only after a while, so the search goes on after the last refusal.
constexpr Duration kOverloadMemory = std::chrono::seconds(10);
constexpr Duration kTrickleSearchInterval = std::chrono::milliseconds(250);

size_t claim_connection_limit(size_t workers) {
  raise_file_limit();
  const size_t files = net::file_limit();
  if (const size_t fit = connections_that_fit(files, workers); fit > 0) return fit;
  log_warning("the limit of " + std::to_string(files) +
              " open files leaves no room for clients: raise it, or lower server.workers");
  return 1;
}

}  // namespace

Workers::Workers(size_t count, net::EventLoop& control, telemetry::AccessLog& access_log)
    : control_(control),
      automatic_connection_limit_(claim_connection_limit(count)),
      shares_(count, [this] { make_room(); }) {
  for (size_t i = 0; i < count; ++i)
    workers_.push_back(std::make_unique<Worker>(static_cast<WorkerId>(i), *this, access_log));
  for (const std::unique_ptr<Worker>& worker : workers_)
    threads_.emplace_back(worker->loop(), "worker-" + std::to_string(threads_.size()));
}

void Workers::publish(std::shared_ptr<const pipeline::RouteTable> table,
                      std::vector<Listener> listeners, std::function<void()> on_live) {
  connection_limit_ = table->settings().limits.connections.value_or(automatic_connection_limit_);
  measure_capacity();
  const auto shared = std::make_shared<const std::vector<Listener>>(std::move(listeners));
  broadcast([table = std::move(table), shared](Worker& worker) { worker.prepare(table, *shared); },
            [this, shared, on_live = std::move(on_live)] {
              broadcast([shared](Worker& worker) { worker.commit(*shared); }, on_live);
            });
}

void Workers::refresh(const std::vector<std::shared_ptr<upstream::Cluster>>& clusters) {
  const auto refresh_all = [clusters](Worker& worker) {
    upstream::WorkerContext& context = worker.dispatcher().worker();
    for (const auto& cluster : clusters) {
      if (cluster->is_used_by(context.id)) cluster->refresh(context);
    }
  };
  broadcast(refresh_all, [] {});
}

void Workers::end_streams_within(Duration time, Duration stall_patience) {
  if (time == kForever) return;
  broadcast(
      [time, stall_patience, count = workers_.size()](Worker& worker) {
        worker.drain().end_streams_within(time, count);
        if (stall_patience != kForever) worker.drain().end_stalled_after(stall_patience);
      },
      [] {});
}

void Workers::abort(std::function<void()> on_done) {
  broadcast(&Worker::abort, std::move(on_done));
}

void Workers::finish(std::function<void()> on_done) {
  const auto count_one = [waiting = std::make_shared<size_t>(workers_.size()),
                          on_done = std::move(on_done)] {
    if (--*waiting == 0) on_done();
  };
  broadcast(
      [this, count_one](Worker& worker) {
        worker.abort();
        worker.dispatcher().spans().finish([this, count_one] { control_.post(count_one); });
      },
      [] {});
}

void Workers::broadcast(const std::function<void(Worker&)>& work, std::function<void()> on_done) {
  // Only the control thread touches this, so what the callbacks hold is released there.
  struct Round {
    size_t waiting;
    std::function<void(Worker&)> work;
    std::function<void()> on_done;
  };
  const auto round = std::make_shared<Round>(Round{workers_.size(), work, std::move(on_done)});
  for (const std::unique_ptr<Worker>& worker : workers_) {
    worker->loop().post([this, round, &worker = *worker] {
      round->work(worker);
      control_.post([round] {
        if (--round->waiting > 0) return;
        round->work = nullptr;
        std::exchange(round->on_done, nullptr)();
      });
    });
  }
}

void Workers::warn(std::string message) {
  control_.post([message = std::move(message)] { log_warning(message); });
}

void Workers::make_room() {
  if (!is_making_room_.exchange(true)) control_.post([this] { shed_idle_connections(); });
}

void Workers::measure_capacity() {
  shares_.set_capacity(
      connection_limit_,
      2 * std::max<size_t>(connections_that_fit(net::file_limit(), workers_.size()), 1));
}

void Workers::watch_for_trickles() {
  overloaded_until_ = control_.now() + kOverloadMemory;
  if (!trickle_timer_.is_set()) end_trickles();
  if (control_.now() < next_share_warning_) return;
  next_share_warning_ = control_.now() + kOverloadWarningInterval;
  log_warning(
      "requests hold most of the connections or open files: an upstream or a client that has its "
      "share gets 503");
}

void Workers::end_trickles() {
  if (control_.now() >= overloaded_until_) return;
  trickle_timer_.expire_after(kTrickleSearchInterval);
  if (shares_.is_mostly_taken()) broadcast(&Worker::end_trickling_requests, [] {});
}

void Workers::warn_of_overload(bool lacks_descriptors) {
  if (control_.now() < next_overload_warning_) return;
  next_overload_warning_ = control_.now() + kOverloadWarningInterval;
  log_warning((lacks_descriptors ? "the limit on open files has been reached"
                                 : "limits.connections has been reached, at " +
                                       std::to_string(connection_limit_)) +
              ": idle connections are closed, and new ones may get 503");
}

void Workers::shed_idle_connections() {
  measure_capacity();
  if (shares_.is_mostly_taken()) watch_for_trickles();
  const bool lacks_descriptors = !descriptors_.reassess();
  if (!lacks_descriptors && is_under_connection_limit()) {
    is_making_room_ = false;
    return;
  }
  warn_of_overload(lacks_descriptors);
  broadcast(
      [lacks_descriptors](Worker& worker) {
        if (lacks_descriptors) worker.dispatcher().worker().pools.close_idle();
        worker.shed_clients();
      },
      [this] { is_making_room_ = false; });
}

size_t Workers::connection_count() const {
  size_t count = 0;
  for (const std::unique_ptr<Worker>& worker : workers_) count += worker->connection_count();
  return count;
}

Worker& Workers::assign_connection(Worker& acceptor) {
  Worker* chosen = &acceptor;
  size_t to_beat = acceptor.connection_count();
  to_beat -= to_beat / kToleratedImbalanceDivisor;
  for (const std::unique_ptr<Worker>& worker : workers_) {
    if (const size_t count = worker->connection_count(); count < to_beat) {
      chosen = worker.get();
      to_beat = count;
    }
  }
  chosen->count_connection();
  return *chosen;
}

}  // namespace waypost::server
