#include "waypost/server/admin/status/traffic.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <optional>
#include <unordered_set>

#include "waypost/telemetry/history/traffic.h"

namespace waypost::server {
namespace {

using telemetry::History;
using telemetry::RecentTraffic;

constexpr double kSlowShare = 0.95;

struct Totals {
  void add(const telemetry::RouteStats& stats) {
    if (!stats.is_used()) return;
    for (const telemetry::RouteStats::Requests& each : stats.requests()) {
      requests += each.count;
      if (each.status >= 500) errors += each.count;
      if (each.status / 100 == 4) refusals += each.count;
    }
    stats.add_durations_to(durations);
  }

  uint64_t requests = 0;
  uint64_t errors = 0;
  uint64_t refusals = 0;
  telemetry::Histogram::Totals durations;
};

// Those of the last 10 to 15 seconds.
uint64_t errors_now(const History& history, Instant now) {
  return RecentTraffic(history, telemetry::kWindows.front(), now, 2).errors();
}

std::optional<double> seconds_of(std::optional<Duration> duration) {
  if (!duration) return std::nullopt;
  return static_cast<double>(std::chrono::round<std::chrono::microseconds>(*duration).count()) /
         1e6;
}

void write_figures(JsonWriter& json, const RecentTraffic& traffic) {
  json.member("requests", traffic.requests()).member("errors", traffic.errors());
  json.member("refusals", traffic.refusals());
  json.member("p95", seconds_of(traffic.quantile(kSlowShare)));
}

void write_recent(JsonWriter& json, std::span<const History* const> histories,
                  const telemetry::Window& window, Instant now) {
  RecentTraffic whole;
  std::vector<RecentTraffic> steps(size_t{window.steps} + 1);
  uint64_t failing = 0;
  for (const History* history : histories) {
    history->for_each(window, now, [&](uint16_t age, uint16_t key, uint32_t value) {
      whole.add(key, value);
      steps[window.steps - age].add(key, value);
    });
    failing += errors_now(*history, now);
  }
  write_figures(json.begin_object(), whole);
  json.member("p50", seconds_of(whole.quantile(0.5)))
      .member("p99", seconds_of(whole.quantile(0.99)));
  json.member("errors_now", failing).key("statuses").begin_object();
  for (const auto& [status, count] : whole.statuses())
    json.escaped_key(Digits(status).view()).value(count);
  json.end_object().key("steps").begin_array();
  for (const RecentTraffic& step : steps) {
    write_figures(json.begin_object(), step);
    json.end_object();
  }
  json.end_array().end_object();
}

}  // namespace

void read_routes(const pipeline::RouteTable& table, RouteHistories& histories) {
  histories.begin_round(Clock::now());
  const auto read = [&histories](const pipeline::Route& route) {
    histories.read(route.stats, route.stats->total(), telemetry::read_traffic);
  };
  std::ranges::for_each(table.routes(), read);
  read(table.unmatched());
}

void TrafficView::write(JsonWriter& json, std::span<const pipeline::Route* const> routes) const {
  std::vector<const History*> histories;
  for (const pipeline::Route* route : routes) histories.push_back(&histories_.of(*route->stats));
  write(json, routes, histories);
}

void TrafficView::write_whole(JsonWriter& json, const pipeline::RouteTable& table) const {
  Routes routes = {&table.unmatched()};
  // Aliases share their statistics, and so do an HTTPRoute and a GRPCRoute of one name.
  std::unordered_set<const telemetry::RouteStats*> counted;
  for (const pipeline::Route& route : table.routes()) {
    if (route.stats->is_used() && counted.insert(route.stats.get()).second)
      routes.push_back(&route);
  }
  write(json, routes, std::array{&histories_.whole()});
}

void TrafficView::write(JsonWriter& json, std::span<const pipeline::Route* const> routes,
                        std::span<const History* const> histories) const {
  Totals totals;
  for (const pipeline::Route* route : routes) totals.add(*route->stats);
  json.begin_object().member("requests", totals.requests).member("errors", totals.errors);
  json.member("refusals", totals.refusals).key("durations").array(totals.durations.buckets);
  if (window_ != nullptr) write_recent(json.key("recent"), histories, *window_, histories_.now());
  json.end_object();
}

std::array<uint64_t, 3> TrafficView::rank_of(const pipeline::Route& route, RouteOrder order) const {
  if (window_ == nullptr) {
    Totals totals;
    totals.add(*route.stats);
    if (order == RouteOrder::kRequests) return {totals.requests};
    return {order == RouteOrder::kErrors ? totals.errors : totals.refusals};
  }
  const History& history = histories_.of(*route.stats);
  const RecentTraffic recent(history, *window_, histories_.now(), window_->steps);
  switch (order) {
    case RouteOrder::kErrors:
      return {errors_now(history, histories_.now()), recent.errors(), recent.requests()};
    case RouteOrder::kRefusals:
      return {recent.refusals(), recent.requests()};
    case RouteOrder::kLatency:
      return {static_cast<uint64_t>(recent.quantile(kSlowShare).value_or(Duration()).count())};
    default:
      return {recent.requests()};
  }
}

void TrafficView::sort(Routes& routes, RouteOrder order) const {
  if (order == RouteOrder::kPrecedence) return;
  using Rank = std::array<uint64_t, 3>;
  std::multimap<Rank, const pipeline::Route*, std::greater<>> busy;
  Routes idle;
  for (const pipeline::Route* route : routes) {
    if (const Rank rank = route->stats->is_used() ? rank_of(*route, order) : Rank();
        rank != Rank()) {
      busy.emplace(rank, route);
    } else {
      idle.push_back(route);
    }
  }
  routes.clear();
  for (const auto& entry : busy) routes.push_back(entry.second);
  routes.insert(routes.end(), idle.begin(), idle.end());
}

}  // namespace waypost::server
