#include "waypost/config/routes/actions.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <string>

#include "waypost/config/reader/exclusive.h"
#include "waypost/config/wording.h"

namespace waypost::config {
namespace {

// Stands in where a route has no action, so that its other faults are found too.
struct MissingAction final : Action {
  std::string summary() const override { return {}; }
  void write_json(JsonWriter& /*json*/, const Redactor& /*redactor*/) const override {}
  void add_digests(KeyDigests& /*digests*/) const override {}
};

std::vector<std::string_view> names_of_keys(std::span<const KeyDescription> keys) {
  std::vector<std::string_view> names;
  for (const KeyDescription& key : keys) names.push_back(key.name);
  return names;
}

std::vector<std::string_view> choosing_keys(const ActionTypes& types) {
  std::vector<std::string_view> names;
  for (const ActionType& type : types)
    std::ranges::copy(names_of_keys(type.keys), std::back_inserter(names));
  return names;
}

// Asks for each, so that none counts as unknown.
bool has_any(Table& table, std::span<const KeyDescription> keys) {
  bool is_found = false;
  for (const KeyDescription& key : keys) is_found = table[key.name] || is_found;
  return is_found;
}

// Reports any action after the first.
bool chooses_action(Table& table, const ActionTypes& types) {
  std::vector<Value> choices;
  for (const ActionType& type : types) {
    for (const KeyDescription& key : type.keys) {
      if (const Value value = table[key.name]) choices.push_back(value);
    }
  }
  return at_most_one(choices).has_value();
}

void refuse_options(Table& table, const ActionType& type) {
  for (const KeyDescription& key : type.options) {
    if (const Value value = table[key.name])
      value.key_error(quote(key.name) + " applies only to a route with " +
                      quote_choices(names_of_keys(type.keys)));
  }
}

}  // namespace

std::shared_ptr<const Action> read_action(const ActionSource& source, const ActionTypes& types) {
  RouteKeys& keys = source.route;
  const bool has_own = chooses_action(keys.own, types);
  Table& chooser = has_own ? keys.own : keys.group;
  const bool is_chosen = has_own || chooses_action(keys.group, types);
  // Each that is there is read, so that the faults of all are reported.
  std::shared_ptr<const Action> action;
  for (const ActionType& type : types) {
    if (has_any(chooser, type.keys))
      action = type.read({chooser, keys, source.upstreams, source.plugins});
  }
  for (const ActionType& type : types) {
    // Any action that has an upstream behind it has read the options of one.
    if (has_any(keys.own, type.options) && is_chosen && !has_any(chooser, type.keys) &&
        !(action && action->is_proxy()))
      refuse_options(keys.own, type);
  }
  if (action) return action;

  const std::vector<std::string_view> choices = choosing_keys(types);
  if (std::ranges::none_of(choices, [&](auto key) { return keys.group.has_slip_for(key); }))
    keys.own.missing(choices, "a route needs an action: " + quote_choices(choices));
  return std::make_shared<MissingAction>();
}

void check_group_action(const ActionSource& source, const ActionTypes& types) {
  RouteKeys& keys = source.route;
  chooses_action(keys.own, types);
  for (const ActionType& type : types) {
    if (has_any(keys.own, type.options) || has_any(keys.own, type.keys)) type.read(source);
  }
}

}  // namespace waypost::config
