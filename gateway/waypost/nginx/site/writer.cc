#include "waypost/nginx/site/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "waypost/base/text.h"

namespace waypost::nginx {
namespace {

// A group can give these to its routes; the first ones only to those that have an upstream.
constexpr auto kKeysOfProxies = std::to_array<std::string_view>(
    {"host", "buffer_request", "rewrite_location", "timeouts", "retry", "intercept_errors"});
constexpr auto kKeysOfAll = std::to_array<std::string_view>({"max_body", "log", "errors"});

std::string comment(std::string_view text) {
  constexpr size_t kWidth = 100;
  std::string lines = "#";
  size_t line_start = 0;
  while (!text.empty()) {
    const std::string_view word = take_until(text, ' ');
    if (lines.size() - line_start + word.size() >= kWidth && lines.size() - line_start > 3) {
      line_start = lines.size() + 1;
      lines += "\n#  ";
    }
    lines.append(" ").append(word);
  }
  return lines + '\n';
}

std::string short_place(const Place& place) {
  return printable(
      fmt::format("{}:{}", std::filesystem::path(*place.file).filename().string(), place.line));
}

class TableWriter {
 public:
  TableWriter(std::span<const Listener> listeners, Translation& translation)
      : listeners_(listeners), translation_(translation) {}

  std::string write(std::span<const Group> groups, const std::string& sections) {
    std::string routes;
    for (const Group& group : groups) routes += write_group(group, groups.size() > 1);
    std::string text =
        comment("Imported from nginx. Each remark names the directive that it is about.");
    if (const std::string others = remarks(translation_.report.within(translation_.http.directive));
        !others.empty())
      text += "#\n" + others;
    text += sections;
    for (const Listener& listener : listeners_) {
      toml::Fields keys{{"name", toml::string(listener.name)}};
      keys.set_all(listener.keys);
      text += "\n[[listener]]\n" + toml::lines(keys);
    }
    return text + translation_.upstreams.to_toml() + translation_.plugins.to_toml() + routes;
  }

 private:
  std::string remarks(const std::vector<const Remark*>& all) {
    std::string text;
    for (const Remark* remark : all) {
      if (shown_.insert(remark).second)
        text += comment(short_place(remark->place) + ": " + remark->text);
    }
    return text;
  }

  // Not those of the locations in it, which have routes of their own.
  std::string remarks_on(const Scope& scope) {
    if (!remarked_.insert(&scope).second) return "";
    std::string text = remarks(translation_.report.about(scope.directive));
    for (const Directive* directive : scope.directives) {
      if (directive->name != "location") text += remarks(translation_.report.within(*directive));
    }
    return text;
  }

  // The keys that all have alike, or that each has and most have alike.
  static toml::Fields shared_keys(const std::vector<Route>& routes) {
    toml::Fields shared;
    const auto share = [&](std::string_view key, bool is_for_proxies) {
      std::map<std::string, size_t> counts;
      for (const Route& route : routes) {
        if (is_for_proxies && !route.handling.is_proxy) continue;
        const std::string* value = route.handling.keys.find(key);
        if (value == nullptr) return;
        ++counts[*value];
      }
      const auto most =
          std::ranges::max_element(counts, {}, [](const auto& one) { return one.second; });
      // A route's table would be merged with its group's, and not take its place.
      if (most != counts.end() && most->second > 1 &&
          (counts.size() == 1 || key == "host" || key == "max_body"))
        shared.set(key, most->first);
    };
    for (const std::string_view key : kKeysOfProxies) share(key, true);
    for (const std::string_view key : kKeysOfAll) share(key, false);
    return shared;
  }

  static Names shared_plugins(const std::vector<Route>& routes) {
    Names shared = routes.size() > 1 ? routes.front().handling.plugins() : Names();
    for (const Route& route : routes)
      shared.erase(std::ranges::mismatch(shared, route.handling.plugins()).in1, shared.end());
    return shared;
  }

  std::string write_group(const Group& group, bool has_others) {
    toml::Fields keys;
    // A route that names its listener goes before one that does not, so all do or none.
    if (listeners_.size() > 1)
      keys.set("listeners", toml::one_or_list(toml::strings(group.listeners)));
    if (!group.hosts.empty()) keys.set("hosts", toml::one_or_list(toml::strings(group.hosts)));
    const toml::Fields shared = shared_keys(group.routes);
    const Names plugins = shared_plugins(group.routes);
    keys.set_all(shared);
    if (!plugins.empty()) keys.set("plugins", toml::list(toml::strings(plugins)));

    std::string text =
        '\n' + comment(short_place(group.server->directive.place) + ": server" +
                       (group.hosts.empty() && has_others ? ", for any other host" : ""));
    text += remarks_on(*group.server) + "[[group]]\n" + toml::lines(keys);
    std::string lead = group.hosts.empty() ? "" : group.hosts.front() + ' ';
    if (listeners_.size() > 1) lead.insert(0, group.listeners.front() + ' ');
    for (const Route& route : group.routes)
      text += write_route(route, lead, shared, plugins.size());
    return text;
  }

  std::string write_route(const Route& route, const std::string& lead, const toml::Fields& shared,
                          size_t shared_plugins) {
    constexpr size_t kLongestName = 60;
    const Directive& source = route.source->directive;
    std::string location = route.source->kind == Scope::Kind::kLocation
                               ? printable(fmt::format("{}", fmt::join(source.arguments, " ")))
                               : "/";
    if (route.adds_slash && location.size() > 1) location.pop_back();
    toml::Fields keys{
        {"name", toml::string(distinct_name(
                     printable((lead + location).substr(0, lead.size() + kLongestName)), names_))}};
    keys.set_all(route.rule);
    for (const auto& [key, value] : route.handling.keys) {
      if (const std::string* inherited = shared.find(key);
          inherited == nullptr || *inherited != value)
        keys.set(key, value);
    }
    const Names plugins = route.handling.plugins();
    if (plugins.size() > shared_plugins)
      keys.set("plugins", toml::list(toml::strings(std::span(plugins).subspan(shared_plugins))));
    for (const std::string& name : plugins) translation_.plugins.use(name);
    for (const std::string& name : route.handling.upstreams) translation_.upstreams.use(name);
    return '\n' + remarks_on(*route.source) + "[[group.route]]\n" + toml::lines(keys);
  }

  std::span<const Listener> listeners_;
  Translation& translation_;
  std::set<const Remark*> shown_;
  std::set<const Scope*> remarked_;
  std::map<std::string, size_t> names_;
};

}  // namespace

std::string write_table(std::span<const Listener> listeners, std::span<const Group> groups,
                        const std::string& sections, Translation& translation) {
  return TableWriter(listeners, translation).write(groups, sections);
}

}  // namespace waypost::nginx
