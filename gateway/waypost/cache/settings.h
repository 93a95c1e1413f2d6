#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "waypost/base/time.h"
#include "waypost/config/plugin_type.h"
#include "waypost/routing/template.h"

namespace waypost::cache {

// What holds for an answer that does not say. Zero is none.
struct Defaults {
  Duration ttl{};
  Duration while_revalidating{};
  Duration if_error{};
};

struct Settings {
  uint64_t size = uint64_t{256} << 20U;
  uint64_t max_object = uint64_t{8} << 20U;
  Defaults defaults;
  routing::Template key;

  // The variables of `key`, apart, so that the end of one value never passes for the start of the
  // next.
  std::vector<std::string> key_fields;
  std::vector<std::string> key_cookies;
  std::vector<routing::Template> other_key_parts;
  bool is_keyed_by_consumer = false;
};

config::PluginType cache_type();

// For the options of a plugin of that type.
const Settings& settings_of(const config::PluginOptions& options);

}  // namespace waypost::cache
