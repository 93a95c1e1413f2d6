#include "waypost/server/admin/inspector.h"

#include <functional>
#include <new>

#include "waypost/analysis/explain/json.h"
#include "waypost/analysis/redaction.h"
#include "waypost/analysis/routes/json.h"
#include "waypost/base/log/log.h"

namespace waypost::server {
namespace {

AdminAnswer json_answer(std::string text) { return {200, std::move(text), "application/json"}; }

}  // namespace

void Inspector::routes(TablePointer table, AdminReply reply) {
  thread_.run(
      [table = std::move(table)] { return json_answer(analysis::routes_json(table->settings())); },
      std::move(reply));
}

void Inspector::explain(TablePointer table, std::string query, AdminReply reply) {
  thread_.run(
      [table = std::move(table), query = std::move(query)] {
        const config::Settings& settings = table->settings();
        const Result<analysis::SampleRequest> request = read_explain_query(query, settings);
        if (!request) return AdminAnswer::problem(400, request.error().message);
        const analysis::Explanation explanation = analysis::redacted(
            settings, analysis::explain(settings, *request, analysis::NearMisses::kOn));
        return json_answer(analysis::explanation_json(explanation));
      },
      std::move(reply));
}

void Inspector::status(TablePointer table, ProcessStatus process, std::string query,
                       AdminReply reply) {
  thread_.run(
      [this, table = std::move(table), process = std::move(process), query = std::move(query)] {
        const Result<StatusQuery> wanted = read_status_query(query);
        if (!wanted) return AdminAnswer::problem(400, wanted.error().message);
        read_routes(*table, histories_);
        return json_answer(status_report(process, *table, index_of(table), histories_, *wanted));
      },
      std::move(reply));
}

void Inspector::purge(TablePointer table, std::string query, AdminReply reply) {
  thread_.run(
      [table = std::move(table), query = std::move(query)] {
        const Result<cache::Purge> purge = read_purge_query(query);
        if (!purge) return AdminAnswer::problem(400, purge.error().message);
        size_t count = 0;
        for (const auto& cache : table->caches()) count += cache->purge(*purge);
        return json_answer(R"({"purged": )" + std::to_string(count) + "}\n");
      },
      std::move(reply));
}

void Inspector::requests(const telemetry::RecentRequests& recent, std::string query,
                         AdminReply reply) {
  thread_.run(
      [&recent, query = std::move(query)] {
        const Result<RequestsQuery> wanted = read_requests_query(query);
        if (!wanted) return AdminAnswer::problem(400, wanted.error().message);
        std::string text;
        JsonWriter json(text, JsonLayout::kIndented);
        json.begin_object().key("requests").begin_array();
        for (const std::string& record :
             recent.latest(std::bind_front(&RequestsQuery::allows, &*wanted), wanted->limit))
          json.raw(record);
        json.end_array().end_object();
        return json_answer(text + '\n');
      },
      std::move(reply));
}

void Inspector::keep_history(const TablePointer& table) {
  thread_.repeat([this, followed = std::weak_ptr(table)] {
    try {
      if (const TablePointer live = followed.lock()) read_routes(*live, histories_);
    } catch (const std::bad_alloc&) {
      log_warning("there is no memory for the status page's history");
    }
    return telemetry::time_to_next_step();
  });
}

const RouteIndex& Inspector::index_of(const TablePointer& table) {
  if (!index_ || indexed_.lock() != table) {
    index_.emplace(*table);
    indexed_ = table;
  }
  return *index_;
}

}  // namespace waypost::server
