#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/config/values.h"
#include "waypost/net/address.h"
#include "waypost/routing/claims.h"
#include "waypost/routing/rule.h"

namespace waypost::config {

class Table;
struct TableDescription;

// Servers that a plugin may talk to, from Value::upstream() or Value::server().
struct Remote {
  std::string upstream;
};

// One table of a plugin's `if`, `unless`, `allow` or `deny`, with one of its patterns. An empty
// list allows anything.
struct Selector {
  routing::Rule rule;
  std::vector<net::IpNetwork> clients;
  std::vector<std::string> consumers;
  std::vector<routing::FieldCondition> claims;

  bool tests_consumer() const { return !consumers.empty() || !claims.empty(); }
};

// Who may pass: a request for which one of `allow` holds, if there are any, and none of `deny`.
struct AccessRules {
  std::vector<Selector> allow;
  std::vector<Selector> deny;

  bool empty() const { return allow.empty() && deny.empty(); }
};

// The names under which a request brings a key, a token or a password.
struct CredentialNames {
  std::vector<std::string> headers;
  std::vector<std::string> query;
  std::vector<std::string> cookies;
};

// Base of what a plugin type reads from its [plugin.NAME] table.
class PluginOptions {
 public:
  // What the gateway must know of a plugin without running it.
  struct Traits {
    // It decides who may pass, so `check` warns of another method or listener that avoids it.
    bool guards = false;
    // It alone gets CORS preflights, and its response hook sees every answer on its routes, even
    // one that an earlier plugin gave.
    bool handles_cors = false;
    // Header fields that upstreams trust it to set. They are removed from the client's request
    // before any plugin runs, `_` spellings and trailers too, even where it is skipped.
    std::vector<std::string> owned_fields;
    // The same for fields that it reads but upstreams must not get, after the last plugin.
    std::vector<std::string> withheld_fields;
    // Fields that it sets or removes in the head. The client's trailers of these names are dropped.
    std::vector<std::string> replaced_fields;
    // It names the consumer. So its request hook also runs ahead of a retired route's 410, where
    // whatever it answers is dropped.
    bool identifies = false;
    // It is a guard: a path that a backend could read as one of its routes' gets 400, and `check`
    // warns of routes that take requests from under it.
    bool may_refuse = true;
    // Its request hook uses the consumer or a claim, so `check` warns if it runs too early.
    bool reads_consumer = false;
    // Fields that it adds to the request, so `check` warns of a route that tests one.
    std::vector<std::string> set_fields;
    // Fields of the query that it reads but upstreams must not get, even where it is skipped.
    std::vector<std::string> withheld_query_fields;
    // The gateway answers 403 by these ahead of its request hook, and `explain` judges by them.
    AccessRules access;
    // Their values are kept out of logs, as are those of the withheld fields.
    CredentialNames credentials;
    // What it makes `set_fields` from, so that a credential is followed into its copies.
    std::vector<HeaderTemplate> field_sources;
    // Paths that it answers by itself, with no route and no other plugin, on the hosts and
    // listeners of the routes that list it. A request's path must be the same byte for byte.
    std::vector<std::string> own_paths;
    // Cookies whose names start with one of these reach no upstream, on any route of the table.
    std::vector<std::string> own_cookies;
    // It admits callers by their credentials, though it may name no consumer. A cache then treats
    // the answer as that caller's own, as it does where a plugin `identifies`.
    bool authenticates = false;
  };

  // What its settings alone say that it does with a request that has really been made.
  struct Foresight {
    // 0 if it may let the request pass.
    int status = 0;
    // Those that it gives the consumer. May be null.
    const routing::Claims* claims = nullptr;
  };

  virtual ~PluginOptions();
  virtual Traits traits() const { return {}; }
  // For `diff --traffic`. The consumer is empty if it is not known.
  virtual Foresight foresee(const net::IpAddress& /*client*/, std::string_view /*consumer*/) const {
    return {};
  }
};

struct PluginType {
  // What `type` says.
  std::string name;
  // Reads the table's other keys, on the loading thread. After an error its result is dropped, and
  // may be null.
  std::function<std::shared_ptr<const PluginOptions>(Table&)> read;
  // Takes the place of that for a filter of the Gateway API, if its rules differ.
  std::function<std::shared_ptr<const PluginOptions>(Table&)> read_filter;
  // Its hooks are not the gateway's own code, so what they leave in a head is checked.
  bool is_external = false;
  // It may call every upstream of the table, without naming them.
  bool calls_any_upstream = false;
  // It has no hooks, and stands in for the upstream once all other plugins have run.
  bool is_cache = false;
  // For the JSON Schema and the reference: what it does, in a sentence, and its own keys.
  std::string_view meaning;
  std::shared_ptr<const TableDescription> keys;
};

// The type whose Options are made from what these Keys read.
template <typename Options, typename TableKeys>
PluginType plugin_type(std::string_view name, std::string_view meaning, const TableKeys& keys) {
  return {.name = std::string(name),
          .read = [&keys](Table& table) { return std::make_shared<Options>(keys.read(table)); },
          .meaning = meaning,
          .keys = keys.description()};
}

using PluginTypes = std::vector<PluginType>;

}  // namespace waypost::config
