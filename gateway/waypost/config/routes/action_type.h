#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/config/action.h"
#include "waypost/config/keys.h"
#include "waypost/config/routes/route_keys.h"
#include "waypost/config/sections/definitions.h"

namespace waypost::config {

// What an action is read from.
struct ActionSource {
  // The route's table if that chooses an action, and otherwise its group's.
  Table& chooser;
  RouteKeys& route;
  UpstreamCatalog& upstreams;
  // Reads a list of names, leaving out those that the route has already.
  std::function<PluginList(const Value& names)> plugins;
};

struct ActionType {
  // The keys that choose it. A route has one such key, of all the types'.
  std::vector<KeyDescription> keys;
  // The other keys of a route that only this type has a use for.
  std::vector<KeyDescription> options;
  // Never gives null, even after an error. A group that has only options is read too.
  std::function<std::shared_ptr<const Action>(const ActionSource&)> read;
};

using ActionTypes = std::vector<ActionType>;

// The one key of an action that is a table, as `redirect = { to = "/new" }` is.
struct ActionKey {
  std::string_view name;
  std::string_view meaning;
  // A short table of that kind, for those who write a string in its place.
  std::string_view example;
};

// The type of an action that `key` chooses and that has no options. `keys` fill its `member`.
template <typename Type, typename TableKeys, typename Member = std::identity>
ActionType table_action(const ActionKey& key, const TableKeys& keys, Member member = {}) {
  const auto read = [key, &keys, member](const ActionSource& source) {
    auto action = std::make_shared<Type>();
    const Value value = source.chooser[key.name];
    if (value.is_string()) {
      value.error(quote(key.name) + " takes a table, as in " + std::string(key.name) + " = " +
                  std::string(key.example));
    } else {
      Table table = value.table();
      keys.read_into(table, std::invoke(member, *action), keys.own_context(source));
    }
    return action;
  };
  return {.keys = {{key.name, takes::table(keys).shape, key.meaning}}, .read = read};
}

}  // namespace waypost::config
