#include "waypost/server/admin/status_report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "waypost/analysis/phrases.h"
#include "waypost/analysis/redaction.h"
#include "waypost/base/json_writer.h"

namespace waypost::server {
namespace {

constexpr size_t kMostVersions = 100;
constexpr size_t kMostCallers = 100;
constexpr unsigned kFirstErrorStatus = 500;

struct Traffic {
  void add(const telemetry::RouteStats& stats) {
    if (!stats.is_used()) return;
    for (const telemetry::RouteStats::Requests& each : stats.requests()) {
      requests += each.count;
      if (each.status >= kFirstErrorStatus) errors += each.count;
    }
    stats.add_durations_to(durations);
  }

  uint64_t requests = 0;
  uint64_t errors = 0;
  telemetry::Histogram::Totals durations;
};

Traffic traffic_of(const pipeline::Route& route) {
  Traffic traffic;
  traffic.add(*route.stats);
  return traffic;
}

void write_traffic(JsonWriter& json, const Traffic& traffic) {
  json.begin_object().member("requests", traffic.requests).member("errors", traffic.errors);
  json.key("durations").array(traffic.durations.buckets).end_object();
}

std::optional<std::string> date_or_null(const std::optional<WallTime>& time) {
  return time ? std::optional(analysis::date_spelling(*time)) : std::nullopt;
}

// The highest count first. Routes that tie stay in their order.
void sort_by_traffic(std::vector<const pipeline::Route*>& routes, uint64_t Traffic::*count) {
  std::multimap<uint64_t, const pipeline::Route*, std::greater<>> busy;
  std::vector<const pipeline::Route*> idle;
  for (const pipeline::Route* route : routes) {
    if (const uint64_t value = traffic_of(*route).*count; value > 0) {
      busy.emplace(value, route);
    } else {
      idle.push_back(route);
    }
  }
  routes.clear();
  for (const auto& entry : busy) routes.push_back(entry.second);
  routes.insert(routes.end(), idle.begin(), idle.end());
}

void write_listed_routes(JsonWriter& json, const RouteIndex& index, const RouteQuery& query) {
  std::vector<const pipeline::Route*> found = index.find(query.search);
  if (query.order == RouteOrder::kRequests) sort_by_traffic(found, &Traffic::requests);
  if (query.order == RouteOrder::kErrors) sort_by_traffic(found, &Traffic::errors);
  json.begin_object().member("found", found.size()).key("items").begin_array();
  for (size_t i = query.offset; i < found.size() && i - query.offset < query.limit; ++i) {
    const RouteSummary summary(*found[i]->settings);
    json.begin_object();
    json.member("name", summary.name);
    json.member("version", or_null(summary.version));
    json.member("match", summary.match);
    json.member("target", summary.target);
    write_traffic(json.key("traffic"), traffic_of(*found[i]));
    json.end_object();
  }
  json.end_array().end_object();
}

// Routes count together if they have the same version and dates.
struct Release {
  explicit Release(const config::RouteSettings& route) : version(route.rule.version) {
    if (!route.lifecycle) return;
    deprecated = route.lifecycle->deprecated;
    sunset = route.lifecycle->sunset;
  }

  bool is_retiring() const { return deprecated || sunset; }
  // Those with dates go first, by their sunset, so that a long list loses the others.
  bool operator<(const Release& other) const { return rank() < other.rank(); }

  std::optional<routing::Version> version;
  std::optional<WallTime> deprecated;
  std::optional<WallTime> sunset;

 private:
  std::tuple<WallTime, WallTime, const std::optional<routing::Version>&> rank() const {
    return {sunset.value_or(WallTime::max()), deprecated.value_or(WallTime::max()), version};
  }
};

std::vector<telemetry::Caller> busiest_callers(const std::vector<const pipeline::Route*>& routes) {
  std::map<std::string, telemetry::Caller> by_name;
  for (const pipeline::Route* route : routes) {
    if (!route->stats->is_used()) continue;
    for (const telemetry::Caller& caller : route->stats->callers()) {
      telemetry::Caller& total = by_name[caller.consumer];
      total.consumer = caller.consumer;
      total.requests += caller.requests;
      total.last_seen = std::max(total.last_seen, caller.last_seen);
    }
  }
  std::vector<telemetry::Caller> callers;
  callers.reserve(by_name.size());
  for (auto& entry : by_name) callers.push_back(std::move(entry.second));
  std::ranges::sort(callers, [](const telemetry::Caller& a, const telemetry::Caller& b) {
    return std::tie(b.requests, a.consumer) < std::tie(a.requests, b.consumer);
  });
  callers.resize(std::min(callers.size(), kMostCallers));
  return callers;
}

void write_caller(JsonWriter& json, const telemetry::Caller& caller) {
  json.begin_object();
  json.member("consumer", or_null(caller.consumer));
  json.member("requests", caller.requests);
  json.member("last_seen", analysis::date_spelling(caller.last_seen));
  json.end_object();
}

void write_release(JsonWriter& json, const Release& release,
                   const std::vector<const pipeline::Route*>& routes) {
  Traffic traffic;
  for (const pipeline::Route* route : routes) traffic.add(*route->stats);
  json.begin_object();
  json.member("version", or_null(analysis::shown_version(*routes.front()->settings)));
  json.member("deprecated", date_or_null(release.deprecated));
  json.member("sunset", date_or_null(release.sunset));
  json.member("routes", routes.size());
  write_traffic(json.key("traffic"), traffic);
  json.key("callers").begin_array();
  if (release.is_retiring()) {
    for (const telemetry::Caller& caller : busiest_callers(routes)) write_caller(json, caller);
  }
  json.end_array().end_object();
}

void write_versions(JsonWriter& json, const pipeline::RouteTable& table) {
  std::map<Release, std::vector<const pipeline::Route*>> releases;
  for (const pipeline::Route& route : table.routes()) {
    if (route.settings->is_alias) continue;
    const Release release(*route.settings);
    if (release.version || release.is_retiring()) releases[release].push_back(&route);
  }
  json.begin_object().member("found", releases.size()).key("items").begin_array();
  size_t listed = 0;
  for (const auto& [release, routes] : releases) {
    if (listed++ == kMostVersions) break;
    write_release(json, release, routes);
  }
  json.end_array().end_object();
}

void write_reload(JsonWriter& json, const std::optional<PastReload>& reload) {
  if (!reload) {
    json.null();
    return;
  }
  json.begin_object();
  json.member("time", analysis::date_spelling(reload->time));
  json.member("succeeded", reload->result.succeeded);
  json.member("report", reload->result.report);
  json.end_object();
}

void write_duration_bounds(JsonWriter& json) {
  json.begin_array();
  for (const int64_t bound : telemetry::Histogram::kBounds)
    json.value(std::chrono::duration<double>(std::chrono::microseconds(bound)).count());
  json.end_array();
}

}  // namespace

std::string status_report(const ProcessStatus& process, const pipeline::RouteTable& table,
                          const RouteIndex& index, const RouteQuery& query) {
  const std::chrono::duration<double> uptime = Clock::now() - process.started;
  const Traffic unmatched = traffic_of(table.unmatched());
  Traffic all = unmatched;
  for (const pipeline::Route& route : table.routes()) {
    if (!route.settings->is_alias) all.add(*route.stats);
  }

  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.member("waypost", WAYPOST_VERSION);
  json.member("time", analysis::date_spelling(wall_time()));
  json.member("uptime", uptime.count());
  json.member("ready", process.is_ready);
  json.key("table").begin_object();
  json.member("hash", fmt::format("{:016x}", table.settings().hash));
  json.member("routes", table.settings().route_count()).end_object();
  write_reload(json.key("last_reload"), process.last_reload);
  write_duration_bounds(json.key("duration_bounds"));
  write_traffic(json.key("traffic"), all);
  write_traffic(json.key("unmatched"), unmatched);
  write_listed_routes(json.key("routes"), index, query);
  write_versions(json.key("versions"), table);
  json.end_object();
  return text + '\n';
}

}  // namespace waypost::server
