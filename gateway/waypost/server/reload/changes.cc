#include "waypost/server/reload/changes.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <unordered_map>
#include <vector>

#include "waypost/analysis/phrases.h"
#include "waypost/base/hash.h"
#include "waypost/config/sections/listeners.h"
#include "waypost/config/sections/sections.h"

namespace waypost::server {
namespace {

constexpr size_t kNamesShown = 3;

struct Item {
  std::string_view name;
  std::string_view version;
  uint64_t fingerprint;

  uint64_t identity() const { return stable_hash(version, stable_hash(name)); }
  std::string label() const {
    return fmt::format("\"{}\"{}{}", name, version.empty() ? "" : " ", version);
  }
};

Item item_for(const config::ListenerSettings& listener) {
  return {listener.name, "", config::listener_keys().digests(listener).digest()};
}

Item item_for(const std::shared_ptr<const config::RouteSettings>& route) {
  return {route->name, route->rule.version ? std::string_view(route->rule.version->text()) : "",
          route->fingerprint};
}

template <typename Named>
Item item_for(const std::shared_ptr<const Named>& named) {
  return {named->name, "", named->fingerprint};
}

// The phrases that follow each verb.
struct Changes {
  std::vector<std::string> added;
  std::vector<std::string> removed;
  std::vector<std::string> changed;
};

void add_phrase(std::vector<std::string>& phrases, std::string_view noun,
                const std::vector<Item>& items) {
  if (items.empty()) return;
  std::vector<std::string> labels;
  for (const Item& item : std::span(items).first(std::min(items.size(), kNamesShown)))
    labels.push_back(item.label());
  phrases.push_back(fmt::format("{} ({}{})", analysis::counted(items.size(), noun),
                                fmt::join(labels, ", "),
                                items.size() > kNamesShown ? ", ..." : ""));
}

template <typename List>
void compare(std::string_view noun, const List& before, const List& after, Changes& changes) {
  std::unordered_map<uint64_t, uint64_t> unseen(before.size());
  for (const auto& entry : before) {
    const Item item = item_for(entry);
    unseen.emplace(item.identity(), item.fingerprint);
  }
  std::vector<Item> added;
  std::vector<Item> changed;
  for (const auto& entry : after) {
    const Item item = item_for(entry);
    const auto old = unseen.extract(item.identity());
    if (!old || old.mapped() != item.fingerprint) (old ? changed : added).push_back(item);
  }
  std::vector<Item> removed;
  for (auto entry = before.begin(); entry != before.end() && !unseen.empty(); ++entry) {
    if (const Item item = item_for(*entry); unseen.erase(item.identity()) > 0)
      removed.push_back(item);
  }
  add_phrase(changes.added, noun, added);
  add_phrase(changes.removed, noun, removed);
  add_phrase(changes.changed, noun, changed);
}

// Each once, however many patterns it has.
auto routes_of(const config::Settings& settings) {
  auto routes = settings.routes;
  std::erase_if(routes, [](const auto& route) { return route->is_alias; });
  return routes;
}

void compare_sections(const config::Settings& before, const config::Settings& after,
                      Changes& changes) {
  const config::Keys<config::Settings>& sections = config::section_keys();
  for (const std::string& name : sections.digests(after).differences(sections.digests(before)))
    changes.changed.push_back(fmt::format("[{}]", name));
}

}  // namespace

std::string describe_changes(const config::Settings& before, const config::Settings& after) {
  Changes changes;
  compare("route", routes_of(before), routes_of(after), changes);
  compare("upstream", before.upstreams, after.upstreams, changes);
  compare("plugin", before.plugins, after.plugins, changes);
  compare("listener", before.listeners, after.listeners, changes);
  compare_sections(before, after, changes);

  std::vector<std::string> clauses;
  const auto add_clause = [&clauses](std::string_view verb,
                                     const std::vector<std::string>& phrases) {
    if (!phrases.empty()) clauses.push_back(fmt::format("{} {}", verb, fmt::join(phrases, ", ")));
  };
  add_clause("added", changes.added);
  add_clause("removed", changes.removed);
  add_clause("changed", changes.changed);
  return clauses.empty() ? "no setting changed" : fmt::format("{}", fmt::join(clauses, "; "));
}

}  // namespace waypost::server
