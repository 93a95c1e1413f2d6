#include "waypost/cache/settings.h"

#include <algorithm>
#include <utility>

#include "waypost/config/keys.h"
#include "waypost/plugin/plugin.h"

namespace waypost::cache {
namespace {

constexpr uint64_t kLeastSize = uint64_t{64} << 10U;
constexpr uint64_t kMostSize = uint64_t{1} << 40U;

void finish_settings(config::Table& table, Settings& settings) {
  const config::Value max_object = table["max_object"];
  if (!max_object) settings.max_object = std::min(settings.max_object, settings.size / 2);
  if (settings.max_object > settings.size && !table["size"].is_unknown())
    max_object.error(R"("max_object" cannot be more than the cache's "size")");
  for (const std::string& variable : settings.key.variables()) {
    std::string_view name = variable;
    const std::string_view family = take_until(name, '.');
    if (family == "header" || family == "cookie") {
      (family == "header" ? settings.key_fields : settings.key_cookies).emplace_back(name);
    } else {
      settings.other_key_parts.push_back(*routing::Template::parse("${" + variable + "}"));
    }
    settings.is_keyed_by_consumer |= variable == "consumer";
  }
  if (const config::Value key = table["key"];
      key && settings.key.is_constant() && !key.is_unknown())
    key.warning(
        R"("key" has no variable, so it keeps no requests apart; write one as "${consumer}" or "${header.x-tenant}")");
}

const config::Keys<Settings>& cache_keys() {
  namespace takes = config::takes;
  using config::nested;
  const auto time = takes::duration(Duration::zero(), std::chrono::years(10), "at most 10 years");
  static const config::Keys<Settings> keys(
      {
          {"size", &Settings::size, takes::size(kLeastSize, kMostSize),
           "The most memory that the cache takes, with all its overhead."},
          {"max_object",
           &Settings::max_object,
           takes::size(),
           "An answer with a longer body is not stored.",
           {.default_in_words = "8 MiB, or half of `size` if that is less"}},
          {"default_ttl",
           nested(&Settings::defaults, &Defaults::ttl),
           time,
           "How long an answer is fresh if it does not say so itself.",
           {.default_in_words = "such answers are not stored"}},
          {"stale_while_revalidate",
           nested(&Settings::defaults, &Defaults::while_revalidating),
           time,
           "How long a stale answer is still served while a new one is fetched, if it does not "
           "say.",
           {.default_in_words = "not at all"}},
          {"stale_if_error",
           nested(&Settings::defaults, &Defaults::if_error),
           time,
           "How long a stale answer is served in place of an error, if it does not say.",
           {.default_in_words = "not at all"}},
          {"key",
           &Settings::key,
           takes::text_template(),
           "Requests share an answer only if these variables are the same for them, as with "
           "`\"${consumer}\"`.",
           {.default_in_words = "nothing more"}},
      },
      finish_settings);
  return keys;
}

// The chain calls none of its hooks.
struct CacheFactory final : plugin::Factory {
  explicit CacheFactory(Settings read) : settings(std::move(read)) {}

  Traits traits() const override { return {.may_refuse = false}; }
  std::unique_ptr<plugin::Plugin> create(plugin::Services& /*services*/) const override {
    return std::make_unique<plugin::Plugin>();
  }

  Settings settings;
};

}  // namespace

config::PluginType cache_type() {
  config::PluginType type = config::plugin_type<CacheFactory>(
      "cache", "Keeps the upstream's answers in memory, and serves them while they are fresh.",
      cache_keys());
  type.is_cache = true;
  return type;
}

const Settings& settings_of(const config::PluginOptions& options) {
  return static_cast<const CacheFactory&>(options).settings;
}

}  // namespace waypost::cache
