#include "waypost/server/admin/status/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "waypost/analysis/phrases.h"
#include "waypost/analysis/redaction.h"
#include "waypost/base/json_writer.h"
#include "waypost/cache/cache.h"
#include "waypost/server/admin/status/visitors.h"

namespace waypost::server {
namespace {

constexpr size_t kMostVersions = 100;

std::optional<std::string> date_or_null(const std::optional<WallTime>& time) {
  return time ? std::optional(analysis::date_spelling(*time)) : std::nullopt;
}

void write_listed_routes(JsonWriter& json, const pipeline::RouteTable& table,
                         const RouteIndex& index, const TrafficView& traffic,
                         const StatusQuery& query) {
  auto [found, taker] = index.find(query.search);
  traffic.sort(found, query.order);
  if (taker != nullptr) {
    const auto place = std::ranges::find(found, taker);
    std::rotate(found.begin(), place, place + 1);
  }
  json.begin_object().member("found", found.size()).key("items").begin_array();
  for (size_t i = query.offset; i < found.size() && i - query.offset < query.limit; ++i) {
    const RouteSummary summary(table, *found[i]);
    json.begin_object();
    json.member("name", summary.name);
    json.member("version", or_null(summary.version));
    json.member("match", summary.match);
    json.member("target", summary.target);
    if (const auto& operation = found[i]->settings->operation) {
      json.member("operation", operation->id);
      if (operation->is_deprecated) json.member("deprecated", true);
    }
    if (found[i] == taker) json.member("takes_search", true);
    traffic.write(json.key("traffic"), {&found[i], 1});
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

void write_release(JsonWriter& json, const Release& release, const Routes& routes,
                   const TrafficView& traffic, size_t most_callers) {
  json.begin_object();
  json.member("version", or_null(analysis::shown_version(*routes.front()->settings)));
  json.member("deprecated", date_or_null(release.deprecated));
  json.member("sunset", date_or_null(release.sunset));
  json.member("routes", routes.size());
  traffic.write(json.key("traffic"), routes);
  write_callers(json, release.is_retiring() ? routes : Routes(), most_callers);
  json.end_object();
}

void write_versions(JsonWriter& json, const pipeline::RouteTable& table, const TrafficView& traffic,
                    size_t most_callers) {
  std::map<Release, Routes> releases;
  for (const pipeline::Route& route : table.routes()) {
    if (route.settings->is_alias) continue;
    const Release release(*route.settings);
    if (release.version || release.is_retiring()) releases[release].push_back(&route);
  }
  json.begin_object().member("found", releases.size()).key("items").begin_array();
  size_t listed = 0;
  for (const auto& [release, routes] : releases) {
    if (listed++ == kMostVersions) break;
    write_release(json, release, routes, traffic, most_callers);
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

// Those in trouble first, and then those that expire first.
void write_certificates(JsonWriter& json, const acme::Standings& standings,
                        const config::Settings& settings) {
  constexpr size_t kMost = 100;
  const auto expiry_of = [](const acme::Standing& standing) {
    return standing.certificate ? std::optional(standing.certificate->expiry()) : std::nullopt;
  };
  std::vector<const acme::Standings::value_type*> listed;
  for (const auto& entry : standings) listed.push_back(&entry);
  std::ranges::stable_sort(listed, {}, [&](const auto* entry) {
    return std::pair(entry->second.failures == 0, expiry_of(entry->second));
  });
  listed.resize(std::min(listed.size(), kMost));
  json.begin_object().member("found", standings.size()).key("items").begin_array();
  for (const auto* entry : listed) {
    const acme::Standing& standing = entry->second;
    json.begin_object().member("host", settings.redact(entry->first));
    json.member("expires", date_or_null(expiry_of(standing)))
        .member("renews", date_or_null(standing.renews_at));
    json.member("failures", standing.failures)
        .member("error", or_null(settings.redact(standing.error_detail)));
    json.member("retries", date_or_null(standing.failures > 0 ? std::optional(standing.retries_at)
                                                              : std::nullopt));
    json.end_object();
  }
  json.end_array().end_object();
}

void write_caches(JsonWriter& json, const pipeline::RouteTable& table) {
  json.begin_array();
  for (const auto& cache : table.caches()) {
    const telemetry::CacheStats& stats = cache->stats();
    json.begin_object().member("name", table.settings().redact(cache->name()));
    json.member("size", cache->store().size()).member("bytes", stats.bytes.load());
    json.member("entries", stats.entries.load()).member("evictions", stats.evictions.load());
    json.member("purged", stats.purged.load()).key("requests").begin_object();
    const telemetry::CacheStats::Requests requests = stats.requests();
    for (size_t i = 0; i < requests.size(); ++i)
      json.escaped_key(telemetry::kCacheResultNames[i]).value(requests[i]);
    json.end_object().end_object();
  }
  json.end_array();
}

void write_duration_bounds(JsonWriter& json) {
  json.begin_array();
  for (const int64_t bound : telemetry::Histogram::kBounds)
    json.value(std::chrono::duration<double>(std::chrono::microseconds(bound)).count());
  json.end_array();
}

double seconds_of(Duration duration) { return std::chrono::duration<double>(duration).count(); }

// Returns how far back it reaches, which is no further than the start of the process.
Duration write_window(JsonWriter& json, const telemetry::Window& window, Instant started,
                      Instant now) {
  const Duration covered = now - std::max(started, window.start_at(now));
  json.begin_object().member("name", window.name).member("seconds", seconds_of(covered));
  json.member("step", seconds_of(window.step));
  json.member("last_step", seconds_of(std::min(now.time_since_epoch() % window.step, covered)))
      .end_object();
  return covered;
}

}  // namespace

std::string status_report(const ProcessStatus& process, const pipeline::RouteTable& table,
                          const RouteIndex& index, const RouteHistories& histories,
                          const StatusQuery& query) {
  const TrafficView traffic(histories, query.window);
  const routing::RouterOptions& options = table.settings().router.options();

  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.member("waypost", WAYPOST_VERSION);
  json.member("time", analysis::date_spelling(wall_time()));
  json.member("uptime", seconds_of(Clock::now() - process.started));
  json.member("ready", process.is_ready);
  json.key("table").begin_object();
  json.member("hash", fmt::format("{:016x}", table.settings().hash));
  json.member("routes", table.settings().route_count()).end_object();
  write_reload(json.key("last_reload"), process.last_reload);
  write_certificates(json.key("certificates"), process.certificates, table.settings());
  write_caches(json.key("caches"), table);
  json.key("versioning").begin_object();
  json.member("header", or_null(table.settings().redact(options.version_header)));
  json.member("query", or_null(table.settings().redact(options.version_query))).end_object();
  write_duration_bounds(json.key("duration_bounds"));
  std::optional<WallTime> since;
  if (query.window != nullptr) {
    const Duration covered =
        write_window(json.key("window"), *query.window, process.started, histories.now());
    since = wall_time() - std::chrono::ceil<std::chrono::seconds>(covered);
  }
  traffic.write_whole(json.key("traffic"), table);
  traffic.write(json.key("unmatched"), std::array{&table.unmatched()});
  write_unmatched_paths(json.key("unmatched_paths"), *table.traffic(), since);
  write_listed_routes(json.key("routes"), table, index, traffic, query);
  write_versions(json.key("versions"), table, traffic, query.callers);
  json.end_object();
  return text + '\n';
}

}  // namespace waypost::server
