#include "waypost/actions/proxy/traffic.h"

#include <algorithm>

#include "waypost/config/sections/plugins.h"
#include "waypost/config/wording.h"

namespace waypost::actions {
namespace {

auto takes_upstream_name() {
  return config::takes::string()
      .read_by(
          [](const config::Value& name, std::shared_ptr<const config::UpstreamSettings>& found,
             const config::ActionSource& source) { found = find_upstream(name, source.upstreams); })
      .compared_by(upstream_name_digest);
}

// After an error too, there must be an upstream.
template <typename Target>
void stand_in_for_upstream(config::Table& table, Target& target,
                           const config::ActionSource& source) {
  if (!target.upstream) target.upstream = find_upstream(table["upstream"], source.upstreams);
}

void read_branch_plugins(const config::Value& names, config::PluginList& plugins,
                         const config::ActionSource& source) {
  plugins = source.plugins(names);
}

}  // namespace

std::shared_ptr<const config::UpstreamSettings> find_upstream(const config::Value& name,
                                                              config::UpstreamCatalog& upstreams) {
  if (const auto* found = upstreams.find(name)) return *found;
  return std::make_shared<const config::UpstreamSettings>(
      config::UpstreamSettings{.name = name.string().value_or(""), .servers = {{}}});
}

uint64_t upstream_name_digest(const std::shared_ptr<const config::UpstreamSettings>& upstream) {
  return upstream ? config::digest_of(upstream->name) : 0;
}

const config::Keys<Branch, const config::ActionSource>& branch_keys() {
  static const config::Keys<Branch, const config::ActionSource> keys(
      {
          {"upstream",
           &Branch::upstream,
           takes_upstream_name(),
           "The name of the upstream that gets this share of the requests.",
           {.is_required = true}},
          {"weight",
           &Branch::weight,
           config::takes::integer(0, config::kMaxWeight),
           "The upstream's share of the requests, relative to the weights of the others. With 0 it "
           "gets none.",
           {.is_required = true}},
          {"plugins", &Branch::plugins, config::takes_plugin_names().read_by(read_branch_plugins),
           "The names of plugins that run only on this share, after the route's."},
      },
      stand_in_for_upstream<Branch>);
  return keys;
}

const config::Keys<Mirror, const config::ActionSource>& mirror_keys() {
  static const config::Keys<Mirror, const config::ActionSource> keys(
      {
          {"upstream",
           &Mirror::upstream,
           takes_upstream_name(),
           "The name of the upstream that gets the copies.",
           {.is_required = true}},
          {"percent", &Mirror::percent, config::takes::percentage(),
           "The percentage of the requests that are copied, which may have a fraction."},
      },
      stand_in_for_upstream<Mirror>);
  return keys;
}

Split read_split(const config::Value& branches, const config::ActionSource& source) {
  config::UpstreamCatalog& upstreams = source.upstreams;
  Split split;
  for (const config::Value& value : branches.nonempty_list()) {
    if (!value.is_table()) {
      value.error(R"(each branch of "split" is a table, as in { upstream = "a", weight = 95 })");
      upstreams.mark_incomplete();
      continue;
    }
    config::Table table = value.table();
    Branch branch{.weight = 1};
    branch_keys().read_into(table, branch, source);
    if (std::ranges::count(split.branches, branch.upstream, &Branch::upstream) > 0) {
      table["upstream"].error("upstream " + config::quote(branch.upstream->name) +
                              " is in this split twice");
    }
    split.branches.push_back(std::move(branch));
  }
  if (split.branches.empty())
    split.branches.push_back({find_upstream(branches.absent(), upstreams), 1});
  if (std::ranges::all_of(split.branches,
                          [](const Branch& branch) { return branch.weight == 0; })) {
    branches.key_error("every weight of this split is 0; at least one must be more");
  }
  return split;
}

void read_mirrors(const config::Value& value, std::vector<Mirror>& mirrors,
                  const config::ActionSource& source) {
  if (value.is_false()) return;
  for (const config::Value& each : value.nonempty_list()) {
    if (each.is_string()) {
      each.error(R"("mirror" takes a table, as in mirror = { upstream = "shadow", percent = 10 })");
      continue;
    }
    config::Table table = each.table();
    Mirror mirror = mirror_keys().read(table, source);
    if (std::ranges::count(mirrors, mirror.upstream, &Mirror::upstream) > 0) {
      table["upstream"].error("upstream " + config::quote(mirror.upstream->name) +
                              " is among these mirrors twice");
    }
    mirrors.push_back(std::move(mirror));
  }
}

}  // namespace waypost::actions
