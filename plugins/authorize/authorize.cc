#include "plugins/authorize/authorize.h"

#include <memory>
#include <utility>

#include "waypost/config/keys.h"

namespace waypost::plugins {
namespace {

const config::Keys<config::AccessRules>& authorize_keys() {
  using config::AccessRules;
  static const config::Keys<AccessRules> keys(
      {
          {"allow",
           &AccessRules::allow,
           config::takes::selectors(),
           "A request passes only if it meets these conditions, or those of any table in the list. "
           "Each takes the keys of `if`.",
           {.default_in_words = "any request"}},
          {"deny", &AccessRules::deny, config::takes::selectors(),
           "A request that meets these gets 403, even if `allow` covers it."},
      },
      [](config::Table& table, AccessRules& /*rules*/) {
        if (!table["allow"] && !table["deny"])
          table.missing({"allow", "deny"},
                        R"(an "authorize" plugin needs "allow", "deny" or both)");
      });
  return keys;
}

// It has no hooks: the gateway applies the rules itself, so that the tools can too.
class AuthorizeFactory final : public plugin::Factory {
 public:
  explicit AuthorizeFactory(config::AccessRules rules) : rules_(std::move(rules)) {}

  Traits traits() const override { return {.guards = true, .access = rules_}; }

  std::unique_ptr<plugin::Plugin> create(plugin::Services& /*services*/) const override {
    return std::make_unique<plugin::Plugin>();
  }

 private:
  config::AccessRules rules_;
};

}  // namespace

config::PluginType authorize_type() {
  return config::plugin_type<AuthorizeFactory>(
      "authorize",
      "Admits or refuses requests by their consumer, its claims and what they ask for.",
      authorize_keys());
}

}  // namespace waypost::plugins
