#include "waypost/nginx/handling/cache.h"

#include <algorithm>
#include <array>

#include "waypost/base/text.h"
#include "waypost/config/wording.h"
#include "waypost/nginx/syntax/units.h"

namespace waypost::nginx {
namespace {

constexpr uint64_t kLeastCacheSize = uint64_t{64} << 10U;
// nginx's is on disk, and a size that suits a disk may not fit in memory.
constexpr uint64_t kMostCacheSize = uint64_t{1} << 30U;
// Every key has these.
constexpr auto kKeyedVariables = std::to_array<std::string_view>(
    {"scheme", "host", "http_host", "proxy_host", "server_name", "server_port", "request_method",
     "request_uri", "uri", "document_uri", "is_args", "args", "query_string"});

const Directive& path_of_zone(std::string_view zone, const Scope& http) {
  for (const Directive* path : http.all_own("proxy_cache_path")) {
    std::string_view name = path->option("keys_zone");
    if (take_until(name, ':') == zone) return *path;
  }
  throw Unsupported(R"(no "proxy_cache_path" has the zone )" + config::quote(zone));
}

void set_cache_size(const Directive& path, Report& report, toml::Fields& keys) {
  const std::string_view written = path.option("max_size");
  if (!written.empty() && bytes_in(written) <= kMostCacheSize) {
    keys.set("size", toml::string(size_spelling(std::max(bytes_in(written), kLeastCacheSize))));
  } else {
    report.warn(
        path,
        R"(is carried over as 256 MiB of memory, not as files; set "size" to what you can spare)");
  }
}

// That of a 200. nginx takes the first directive that covers a status.
void set_default_ttl(const Scope& scope, Report& report, toml::Fields& keys) {
  const auto all = scope.find_all("proxy_cache_valid");
  const auto covers = [](std::string_view status) {
    return [status](const Directive* valid) {
      const auto statuses = std::span(valid->arguments).first(valid->arguments.size() - 1);
      return std::ranges::count(statuses, status) + std::ranges::count(statuses, "any") > 0 ||
             (statuses.empty() && status == "200");
    };
  };
  const auto usual = std::ranges::find_if(all, covers("200"));
  const uint64_t time = usual != all.end() ? milliseconds_in((*usual)->arguments.back()) : 0;
  if (time > 0) keys.set("default_ttl", toml::string(duration_spelling(time)));
  for (const Directive* valid : all) {
    if (milliseconds_in(valid->arguments.back()) != time) {
      report.warn(*valid, "is not carried over: the time for 200 holds for 301, 404 and 410 too");
    } else if (time > 0) {
      report.warn(*valid,
                  "is carried over, but holds for 301 and 404 too, and not for 302, nor for "
                  "a request with a cookie unless the answer is public");
    }
  }
}

void set_stale_times(const Scope& scope, const Directive& path, Report& report,
                     toml::Fields& keys) {
  const Directive* stale = scope.find("proxy_cache_use_stale");
  if (stale == nullptr) return;
  const std::string_view inactive = path.option("inactive");
  const std::string time =
      toml::string(duration_spelling(milliseconds_in(inactive.empty() ? "10m" : inactive)));
  if (stale->argument(0) != "off")
    report.note(*stale, R"(holds for as long as the zone's "inactive" time)");
  for (const std::string& when : stale->arguments) {
    if (when == "updating") keys.set("stale_while_revalidate", time);
    if (when == "error" || when == "timeout" || when.starts_with("http_5"))
      keys.set("stale_if_error", time);
  }
}

// Gives the parts that are constant here, such as a map's result. Each set of them needs a cache of
// its own, or the routes that they tell apart would become one.
std::string set_cache_key(Walk& walk, toml::Fields& keys) {
  std::string constants;
  Text key;
  std::string_view rest = walk.scope().value("proxy_cache_key");
  for (take_until(rest, '$'); !rest.empty(); take_until(rest, '$')) {
    if (rest.starts_with('{')) rest.remove_prefix(1);
    const std::string_view name(
        rest.begin(), std::ranges::find_if(rest, [](char c) { return !is_alnum(c) && c != '_'; }));
    if (std::ranges::count(kKeyedVariables, name) > 0) continue;

    const Text value = walk.variables.evaluate('$' + std::string(name));
    for (const Text::Piece& piece : value.pieces()) constants.append(piece.literal).push_back('\n');
    constants.push_back('\n');
    if (!value.is_constant()) key.append(key.empty() ? "" : " ").append(value);
  }
  if (!key.empty()) keys.set("key", walk.request.spelling(key));
  return constants;
}

// The requests that nginx keeps from either half of its cache get a route with none.
bool is_kept_from_cache(Walk& walk) {
  for (const std::string_view name : {"proxy_no_cache", "proxy_cache_bypass"}) {
    for (const Directive* test : walk.scope().find_all(name)) {
      for (const std::string& argument : test->arguments) {
        // An upgrade passes any cache by.
        if (argument == "$http_upgrade") continue;
        const Text value = walk.variables.evaluate(argument);
        if (value != Text("0") && !walk.request.is_empty(value)) return true;
      }
    }
  }
  return false;
}

}  // namespace

void add_cache(Walk& walk, Handling& handling) {
  const Scope& scope = walk.scope();
  const Directive* cache = scope.find("proxy_cache");
  if (cache == nullptr || cache->argument(0) == "off" || scope.handler()->name != "proxy_pass")
    return;
  Report& report = walk.translation.report;
  report.attempt(*cache, [&] {
    const Text zone = walk.variables.evaluate(cache->argument(0));
    if (!zone.is_constant()) throw Unsupported("its zone depends on the request");
    if (zone.empty() || zone.start() == "off") return;
    const Directive& path = path_of_zone(zone.start(), walk.translation.http);
    if (is_kept_from_cache(walk)) return;
    toml::Fields keys{{"type", toml::string("cache")}};
    const std::string constants = set_cache_key(walk, keys);
    set_cache_size(path, report, keys);
    set_default_ttl(scope, report, keys);
    set_stale_times(scope, path, report, keys);
    handling.request_plugins.push_back(walk.translation.plugins.add(
        zone.start(), keys, std::string(zone.start()) + '\n' + constants));
  });
}

}  // namespace waypost::nginx
