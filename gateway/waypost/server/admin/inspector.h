#pragma once

#include <memory>
#include <optional>
#include <string>

#include "waypost/pipeline/route_table.h"
#include "waypost/server/admin/status/report.h"
#include "waypost/server/admin/status/route_index.h"
#include "waypost/server/admin/thread.h"
#include "waypost/telemetry/recent/recent_requests.h"

namespace waypost::server {

// Answers questions about a table on a thread of its own, since each takes a pass over every route
// and no probe may wait for that. It is called, and replies, on the control thread.
class Inspector : Pinned {
 public:
  using TablePointer = std::shared_ptr<const pipeline::RouteTable>;

  explicit Inspector(net::EventLoop& control) : thread_(control, "inspector") {}

  void routes(TablePointer table, AdminReply reply);
  void explain(TablePointer table, std::string query, AdminReply reply);
  void status(TablePointer table, ProcessStatus process, std::string query, AdminReply reply);
  void purge(TablePointer table, std::string query, AdminReply reply);
  // `recent` must outlast this object.
  void requests(const telemetry::RecentRequests& recent, std::string query, AdminReply reply);
  // From now on it notes this table's traffic at each step, whether or not anyone is looking.
  void keep_history(const TablePointer& table);

 private:
  const RouteIndex& index_of(const TablePointer& table);

  // These three are the thread's. The index keeps no old table alive.
  std::weak_ptr<const pipeline::RouteTable> indexed_;
  std::optional<RouteIndex> index_;
  RouteHistories histories_;

  // Last, so that it ends before what it uses.
  AdminThread thread_;
};

}  // namespace waypost::server
