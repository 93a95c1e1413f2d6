#include "waypost/analysis/warnings_guards.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>

#include "waypost/analysis/examples.h"
#include "waypost/analysis/selectors.h"
#include "waypost/base/text.h"

namespace waypost::analysis {
namespace {

using config::RouteSettings;

// The plugins that guard a request, with null for mutual TLS.
using Guards = std::set<const config::PluginSettings*>;

struct Variation {
  std::string_view change;
  SampleRequest request;
  // Whether a plugin's own `if` or `unless` may be taken to mean it.
  bool may_be_meant = false;
};

// Hex digits change too, which makes no difference.
std::string with_other_case(std::string path) {
  for (char& c : path) {
    if (is_alpha(c)) c = static_cast<char>(c ^ ('a' - 'A'));
  }
  return path;
}

std::vector<Variation> variations_of(const SampleRequest& request, const std::string& path,
                                     const config::Settings& settings) {
  std::vector<Variation> variations;
  const auto add_path = [&](std::string_view change, const std::string& other) {
    if (other.empty()) return;
    const size_t start = request.url.starts_with('/')
                             ? 0
                             : request.url.find('/', std::string_view("http://").size());
    variations.push_back({change, request});
    variations.back().request.url.replace(start, path.size(), other);
  };
  for (const char* method : {"GET", "POST", "PUT", "PATCH", "DELETE"}) {
    variations.push_back({"another method", request, true});
    variations.back().request.method = method;
  }
  add_path("another letter case", with_other_case(path));
  if (path.ends_with('/')) {
    add_path("no trailing slash", path.substr(0, path.size() - 1));
  } else {
    add_path("a trailing slash", path + '/');
  }
  for (const config::ListenerSettings& listener : settings.listeners) {
    variations.push_back({"another listener", request, true});
    variations.back().request.listener = listener.name;
  }
  return variations;
}

// The name of an upstream that both routes send to, or nothing.
std::optional<std::string> common_upstream(const RouteSettings& one, const RouteSettings& other) {
  const auto* proxy = std::get_if<config::Proxy>(&other.action);
  if (proxy == nullptr) return std::nullopt;
  const auto theirs = proxy->upstreams();
  for (const auto* upstream : std::get<config::Proxy>(one.action).upstreams()) {
    if (std::ranges::count(theirs, upstream) > 0) return upstream->name;
  }
  return std::nullopt;
}

class BypassSearch {
 public:
  BypassSearch(const config::Settings& settings, ValueSampler& sampler)
      : settings_(settings), sampler_(sampler), requests_(sampler, each_listener(settings)) {}

  void examine(const RouteSettings& route) {
    config::PluginList guards = route.plugins;
    std::erase_if(guards, [](const auto& plugin) { return !plugin->traits.guards; });
    if (!std::holds_alternative<config::Proxy>(route.action)) return;
    if (guards.empty() && !relies_on_certificates(route)) return;

    const std::vector<RouteSettings> selectors = selectors_of(guards);
    std::vector<Subject> subjects = {{&route, &settings_.router.options()}};
    for (const RouteSettings& selector : selectors)
      subjects.push_back({&selector, &settings_.router.options(), false});
    // One request for each way that the selectors can go is enough.
    std::set<std::vector<const Subject*>> tried;
    for_each_example_path(subjects, sampler_, [&](const std::string& path, Subjects matching) {
      std::vector<const Subject*> cast(matching.begin(), matching.end());
      if (cast.empty() || cast.front()->route != &route || tried.contains(cast)) return;
      if (examine_at(route, path, matching)) tried.insert(std::move(cast));
    });
  }

  std::vector<Bypass> take() { return std::move(found_); }

 private:
  // False if no request for this path gets to the route with a guard.
  bool examine_at(const RouteSettings& route, const std::string& path, Subjects matching) {
    bool is_done = false;
    requests_.for_each(path, matching, [&](const SampleRequest& request) {
      if (is_done) return;
      const Explanation outcome = explain(settings_, request, NearMisses::kOff);
      if (outcome.route != &route) return;
      Guards guards = plugin_guards(outcome);
      if (relies_on_certificates(route)) guards.insert(nullptr);
      if (guards.empty()) return;
      is_done = true;
      for (const Variation& variation : variations_of(request, path, settings_))
        compare(route, guards, variation);
    });
    return is_done;
  }

  void compare(const RouteSettings& route, const Guards& guards, const Variation& variation) {
    const Explanation outcome = explain(settings_, variation.request, NearMisses::kOff);
    if (outcome.route == nullptr || outcome.status) return;
    const std::optional<std::string> upstream = common_upstream(route, *outcome.route);
    Guards left = plugin_guards(outcome);
    if (relies_on_certificates(*outcome.route) ||
        (guards.contains(nullptr) && demands_certificate(variation.request.listener)))
      left.insert(nullptr);
    // A guard of the other route's own shows that someone has thought about it.
    if (!upstream || left == guards || !std::ranges::includes(guards, left)) return;

    const config::PluginSettings* missing =
        *std::ranges::find_if(guards, [&left](const auto* guard) { return !left.contains(guard); });
    const auto is_missing = [missing](const auto& plugin) { return plugin.get() == missing; };
    if (variation.may_be_meant && std::ranges::any_of(outcome.route->plugins, is_missing)) return;
    note({&route, outcome.route, variation.change, missing, *upstream, variation.request});
  }

  void note(Bypass bypass) {
    if (!seen_.emplace(bypass.guarded, bypass.open, bypass.change).second) return;
    const auto [first, is_new] =
        places_.try_emplace({bypass.open, bypass.plugin, bypass.change}, found_.size());
    if (is_new) {
      found_.push_back(std::move(bypass));
    } else {
      ++found_[first->second].others;
    }
  }

  static Guards plugin_guards(const Explanation& outcome) {
    Guards guards;
    for (const auto& plugin : outcome.route->plugins) {
      if (plugin->traits.guards && std::ranges::count(outcome.plugins, plugin->name) > 0)
        guards.insert(plugin.get());
    }
    return guards;
  }

  // An empty name is the first listener's.
  bool demands_certificate(const std::string& name) const {
    const auto listener = name.empty() ? settings_.listeners.begin()
                                       : std::ranges::find(settings_.listeners, name,
                                                           &config::ListenerSettings::name);
    return listener != settings_.listeners.end() && listener->tls && listener->tls->is_mutual;
  }

  bool relies_on_certificates(const RouteSettings& route) const {
    const Texts& names = route.rule.conditions.listeners;
    return !names.empty() && std::ranges::all_of(names, [this](const auto& name) {
      return demands_certificate(name);
    });
  }

  const config::Settings& settings_;
  ValueSampler& sampler_;
  RequestMaker requests_;
  std::vector<Bypass> found_;
  std::set<std::tuple<const RouteSettings*, const RouteSettings*, std::string_view>> seen_;
  std::map<std::tuple<const RouteSettings*, const config::PluginSettings*, std::string_view>,
           size_t>
      places_;
};

}  // namespace

std::vector<Bypass> find_bypasses(const config::Settings& settings, ValueSampler& sampler) {
  BypassSearch search(settings, sampler);
  for (const auto& route : settings.routes) search.examine(*route);
  return search.take();
}

}  // namespace waypost::analysis
