#include "waypost/nginx/site/groups.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "waypost/routing/rule.h"

namespace waypost::nginx {
namespace {

// One server's routes, worked out once for each way that it can treat a listener and a host.
class ServerRoutes {
 public:
  ServerRoutes(const Scope& server, Translation& translation)
      : server_(server), translation_(translation) {}

  // `names` are the server's on this listener.
  void add_listener(const Listener& listener, std::vector<std::string> names) {
    const bool is_default = &server_ == listener.default_server;
    // The empty name stands for all that no server has.
    if (is_default) names.insert(names.begin(), "");
    std::set<std::string> seen(names.begin(), names.end());
    std::map<size_t, std::vector<std::string>> hosts_by_variant;
    std::optional<size_t> of_default;
    for (size_t i = 0; i < names.size(); ++i) {
      const std::string host = names[i];
      const size_t variant = variant_for(listener, host);
      for (const std::string& doubted : doubted_hosts_) {
        if (routing::normalise_host(doubted) && &listener.server_for(doubted) == &server_ &&
            seen.insert(doubted).second)
          names.push_back(doubted);
      }
      if (host.empty()) {
        of_default = variant;
        add_use(variant, {}, listener);
      } else if (variant != of_default || lies_under_wildcard(host, listener)) {
        hosts_by_variant[variant].push_back(host);
      }
    }
    for (auto& [variant, hosts] : hosts_by_variant) add_use(variant, std::move(hosts), listener);
  }

  std::vector<Group> take_groups() { return std::move(groups_); }

 private:
  static bool lies_under_wildcard(const std::string& host, const Listener& listener) {
    for (size_t dot = host.find('.', host.starts_with('*') ? 2 : 0); dot != std::string::npos;
         dot = host.find('.', dot + 1)) {
      if (listener.hosts.contains('*' + host.substr(dot))) return true;
    }
    return false;
  }

  size_t variant_for(const Listener& listener, const std::string& host) {
    if (listener.closed.contains(&server_) || (host.empty() && listener.is_default_closed)) {
      Route closed{&server_, {{"prefix", toml::string("/")}}};
      closed.handling.answer(Reply::kClosed);
      return variant_of({closed});
    }
    const std::string known_host = host.starts_with('*') ? "" : host;
    for (const auto& [arrival, variant] : done_) {
      if (arrival.answers_alike(listener.port, listener.has_tls, known_host)) return variant;
    }
    Arrival arrival(listener.port, listener.has_tls, known_host);
    const size_t variant = variant_of(routes_of(server_, arrival, translation_));
    doubted_hosts_.insert(arrival.doubted_hosts.begin(), arrival.doubted_hosts.end());
    done_.emplace_back(std::move(arrival), variant);
    return variant;
  }

  size_t variant_of(std::vector<Route> routes) {
    std::string text;
    for (const Route& route : routes) text += route.text();
    const auto [place, is_new] = variant_places_.try_emplace(std::move(text), variants_.size());
    if (is_new) variants_.push_back(std::move(routes));
    return place->second;
  }

  void add_use(size_t variant, std::vector<std::string> hosts, const Listener& listener) {
    std::ranges::sort(hosts);
    const auto [place, is_new] = group_places_.try_emplace({variant, hosts}, groups_.size());
    if (is_new) groups_.push_back({&server_, {}, std::move(hosts), variants_[variant]});
    groups_[place->second].listeners.push_back(listener.name);
  }

  const Scope& server_;
  Translation& translation_;
  std::vector<std::pair<Arrival, size_t>> done_;
  std::set<std::string> doubted_hosts_;
  std::vector<std::vector<Route>> variants_;
  std::map<std::string, size_t> variant_places_;
  std::vector<Group> groups_;
  std::map<std::pair<size_t, std::vector<std::string>>, size_t> group_places_;
};

// `check` would ask whether a host's routes are meant to lack the default server's guards, or to
// get round the 404 that keeps the host's other requests from that server.
void mark_public_hosts(std::vector<Group>& groups) {
  const auto guards = [](const Route& route) {
    return route.is_block() || !route.handling.guards.empty();
  };
  const auto takes_misses = [](const Route& route) {
    return route.handling.is_blocking && !route.is_block();
  };
  const bool is_default_guarded = std::ranges::any_of(groups, [&](const Group& group) {
    return group.hosts.empty() && std::ranges::any_of(group.routes, guards);
  });
  for (Group& group : groups) {
    if (group.hosts.empty() ||
        (!is_default_guarded && std::ranges::none_of(group.routes, takes_misses)))
      continue;
    for (Route& route : group.routes) {
      if (route.handling.is_proxy) route.handling.keys.set("public", "true");
    }
  }
}

}  // namespace

std::vector<Group> groups_of(std::span<const Listener> listeners, Translation& translation) {
  // For each server, its names on each of its listeners.
  std::map<const Scope*, std::map<const Listener*, std::vector<std::string>>> names;
  for (const Listener& listener : listeners) {
    names[listener.default_server][&listener];
    for (const auto& [host, server] : listener.hosts) names[server][&listener].push_back(host);
  }
  std::vector<Group> groups;
  for (const Scope& server : translation.http.children) {
    if (!names.contains(&server))
      translation.report.warn(server.directive,
                              "is not carried over: it has no listener and host of its own");
    ServerRoutes routes(server, translation);
    for (auto& [listener, hosts] : names[&server]) routes.add_listener(*listener, std::move(hosts));
    std::ranges::move(routes.take_groups(), std::back_inserter(groups));
  }
  mark_public_hosts(groups);
  return groups;
}

}  // namespace waypost::nginx
