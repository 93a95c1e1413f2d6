#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "waypost/net/owned_set.h"
#include "waypost/pipeline/exchange.h"
#include "waypost/pipeline/route_table.h"
#include "waypost/pipeline/span_exporter.h"
#include "waypost/telemetry/access_log/access_log.h"
#include "waypost/upstream/worker_context.h"

namespace waypost::pipeline {

// One worker's requests: gives each an Exchange, and the table that is current when it begins.
class Dispatcher : Pinned {
 public:
  Dispatcher(WorkerId worker, net::EventLoop& loop, upstream::FairShares& shares,
             telemetry::AccessLog& access_log, plugin::WarningSink warn);

  // Requests in flight finish as they began, but hold on to their own routes only. After this call,
  // none refers to a listener name that it was started with either.
  void set_table(std::shared_ptr<const RouteTable> table);

  Exchange& start_request(http::ServerStream& client, const http::Peer& peer,
                          std::string_view listener);
  // The same, for a client that there is no room for: it gets 503.
  Exchange& turn_away(http::ServerStream& client, const http::Peer& peer,
                      std::string_view listener);

  // `visit` may end the request.
  template <typename Visitor>
  void for_each_request(Visitor visit) {
    exchanges_.for_each_busy(visit);
  }

  // For exchanges.
  const RouteTable& table() const { return *table_; }
  upstream::WorkerContext& worker() { return worker_; }
  upstream::FairShares& shares() { return shares_; }
  upstream::Mirrors& mirrors() { return mirrors_; }
  Background& background() { return background_; }
  telemetry::AccessLog& access_log() { return access_log_; }
  SpanExporter& spans() { return spans_; }
  // By its place in the table. Null until this worker has counted a request of it.
  telemetry::RouteStats::Counts* counts_of_route(size_t index);
  void recycle(Exchange& exchange, std::unique_ptr<const Route> own_route);

 private:
  void free_caches();
  void release_routes() { spent_routes_.clear(); }

  upstream::WorkerContext worker_;
  upstream::FairShares& shares_;
  upstream::Mirrors mirrors_{worker_, shares_};
  Background background_{net::OwnedSet<Detached>(worker_.loop), shares_};
  plugin::WorkerPlugins plugins_;
  SpanExporter spans_;
  telemetry::AccessLog& access_log_;
  std::shared_ptr<const RouteTable> table_;
  // The way to them through the route costs four cache misses, and this dense list at most one.
  std::vector<telemetry::RouteStats::Counts*> route_counts_;
  net::OwnedSet<Exchange> exchanges_;
  size_t spare_count_ = 0;
  // Kept to the end of the pass, since a route's own code may still be on the stack.
  std::vector<std::unique_ptr<const Route>> spent_routes_;
  net::Task release_task_{bind<&Dispatcher::release_routes>(this)};
};

}  // namespace waypost::pipeline
