#include "waypost/kubernetes/gateway/rules.h"

#include <algorithm>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/config/reader/load_context.h"
#include "waypost/config/routes/routes.h"
#include "waypost/http/syntax.h"
#include "waypost/kubernetes/gateway/filters.h"
#include "waypost/kubernetes/gateway/matches.h"
#include "waypost/kubernetes/gateway/refusals.h"
#include "waypost/routing/request_path.h"

namespace waypost::kubernetes {
namespace {

std::shared_ptr<const routing::Template> literal_host(const std::string& host) {
  if (http::host_of_authority(host).value_or("").empty())
    throw Unsupported("the host " + host + " is not valid");
  return std::make_shared<const routing::Template>(routing::Template::literal(host));
}

std::string checked_path(const std::string& written) {
  std::string path = encoded_path(written.empty() ? "/" : written);
  Arena arena;
  if (routing::RequestPath::parse(path, arena).error() != routing::PathError::kNone)
    throw Unsupported("the path " + written + " is not valid");
  return path;
}

// Host is no field that a plugin can set.
std::optional<std::string> take_host(Json& filter) {
  if (at(filter, "requestHeaderModifier", "set").empty()) return std::nullopt;
  Json& fields = filter["requestHeaderModifier"]["set"];
  const auto found = std::find_if(fields.begin(), fields.end(), [](const Json& field) {
    return equals_ignoring_case(text_at(field, "name"), "Host");
  });
  if (found == fields.end()) return std::nullopt;
  std::string host = text_at(*found, "value");
  fields.erase(found);
  return host;
}

}  // namespace

RuleHandling::RuleHandling(const Json& rule, const Referrer& from, const std::string& name,
                           const Surroundings& surroundings, Findings& findings)
    : from_(from),
      name_(name),
      surroundings_(surroundings),
      findings_(findings),
      plugins_(surroundings.file.server.plugins),
      takes_prefixes_(&from.kind == &kHttpRoute &&
                      std::ranges::all_of(at(rule, "matches"), is_prefix_match)) {
  try {
    read(rule);
  } catch (const Unsupported& reason) {
    fault_ = reason.what();
    lacks_filter_ = true;
    // For ResolvedRefs.
    for (const Json& reference : at(rule, "backendRefs")) resolve(reference);
  }
}

void RuleHandling::read(const Json& rule) {
  // The Gateway API leaves an answer's Location alone.
  proxy_->rewrite_location = false;
  for (const char* key : {"retry", "sessionPersistence"}) {
    if (rule.contains(key)) throw Unsupported(std::string(key) + " is not supported");
  }
  for (const Json& filter : at(rule, "filters")) read_filter(filter);
  read_timeouts(at(rule, "timeouts"));
  read_backends(at(rule, "backendRefs"));
  // For its errors, which are the same on every listener.
  if (!redirect_.is_null()) redirect_for(redirect_, {});
}

void RuleHandling::read_filter(Json filter) {
  if (const std::optional<std::string> host = take_host(filter)) proxy_->host = literal_host(*host);
  if (add_plugin(filter, name_, plugins_)) return;
  const std::string type = text_at(filter, "type");
  if (type == "URLRewrite") return read_rewrite(at(filter, "urlRewrite"));
  if (type == "RequestMirror") return read_mirror(at(filter, "requestMirror"));
  if (type != "RequestRedirect") throw Unsupported("the filter " + type + " is not supported");
  redirect_ = at(filter, "requestRedirect");
}

bool RuleHandling::add_plugin(const Json& filter, const std::string& name,
                              config::PluginList& plugins) {
  if (text_at(filter, "type") != "ExtensionRef") {
    auto plugin = plugin_for(filter, name, surroundings_.filter_types);
    if (!plugin) return false;
    findings_.plugins.push_back(plugin);
    plugins.push_back(std::move(plugin));
    return true;
  }
  const Json& reference = at(filter, "extensionRef");
  const std::string wanted = text_at(reference, "name");
  const config::PluginList& all = surroundings_.file.plugins;
  const auto found = std::ranges::find(all, wanted, &config::PluginSettings::name);
  const bool is_plugin =
      text_at(reference, "group") == "waypost.dev" && text_at(reference, "kind") == "Plugin";
  if (!is_plugin || found == all.end()) {
    note_unresolved(
        is_plugin ? Flaw{"BackendNotFound", "The gateway's table has no [plugin." + wanted + "]."}
                  : Flaw{"InvalidKind",
                         "An ExtensionRef must have the group waypost.dev and the kind Plugin."});
    lacks_filter_ = true;
  } else if (std::ranges::count(plugins_, *found) + std::ranges::count(plugins, *found) == 0) {
    check_parameters(**found);
    plugins.push_back(*found);
  }
  return true;
}

void RuleHandling::check_parameters(const config::PluginSettings& plugin) const {
  for (const std::string& name : plugin.parameters) {
    if (name.empty() && takes_prefixes_) continue;
    throw Unsupported("the plugin " + plugin.name + " uses " +
                      config::ParameterUse::spelling_of(name) + ", which the rule's matches lack");
  }
}

void RuleHandling::read_rewrite(const Json& rewrite) {
  if (rewrite.contains("hostname")) proxy_->host = literal_host(text_at(rewrite, "hostname"));
  const Json& path = at(rewrite, "path");
  if (path.is_null()) return;
  if (text_at(path, "type") == "ReplaceFullPath") {
    proxy_->rewrite = std::make_shared<const routing::Template>(
        routing::Template::literal(checked_path(text_at(path, "replaceFullPath"))));
  } else {
    std::string prefix = checked_path(text_at(path, "replacePrefixMatch"));
    proxy_->replace_prefix = prefix.erase(std::max<size_t>(prefix.find_last_not_of('/') + 1, 1));
  }
}

void RuleHandling::read_mirror(const Json& mirror) {
  const Json& fraction = at(mirror, "fraction");
  const int64_t parts =
      fraction.is_null() ? number_at(mirror, "percent", 100) : number_at(fraction, "numerator");
  const int64_t whole = std::max<int64_t>(number_at(fraction, "denominator", 100), 1);
  if (auto upstream = resolve(at(mirror, "backendRef")))
    proxy_->mirrors.push_back(
        {std::move(upstream), 100.0 * static_cast<double>(parts) / static_cast<double>(whole)});
}

// No timeout is tried again, so both bound the same thing. Either takes the place of the usual
// ones.
void RuleHandling::read_timeouts(const Json& timeouts) {
  if (timeouts.empty()) return;
  config::Timeouts& own = proxy_->terms.timeouts;
  own.total = std::min(timeout_in(text_at(timeouts, "request")),
                       timeout_in(text_at(timeouts, "backendRequest")));
  own.response = kForever;
  own.idle = std::max(own.idle, own.total);
}

void RuleHandling::read_backends(const Json& references) {
  names_no_backend_ = references.empty();
  if (references.size() == 1) {
    for (const Json& filter : at(references.front(), "filters")) read_filter(filter);
  }
  actions::Split split;
  for (size_t i = 0; i < references.size(); ++i) {
    const Json& reference = references[i];
    actions::Branch branch{resolve(reference),
                           static_cast<uint32_t>(number_at(reference, "weight", 1)),
                           {},
                           proxy_->terms};
    const std::string name = name_ + "/backend" + std::to_string(i);
    for (const Json& filter : at(reference, "filters")) {
      if (references.size() == 1) break;
      if (!add_plugin(filter, name, branch.plugins))
        throw Unsupported(text_at(filter, "type") + " is not supported on one of several backends");
    }
    // A preflight cannot know which backend its request will get.
    if (std::ranges::any_of(branch.plugins,
                            [](const auto& each) { return each->traits.handles_cors; }))
      throw Unsupported("CORS is not supported on one of several backends");
    if (branch.weight == 0) continue;
    if (!proxy_->main_upstream) proxy_->main_upstream = branch.upstream;
    split.branches.push_back(std::move(branch));
  }
  // The share of a backend that is not valid fails, and does not go to the others.
  for (actions::Branch& branch : split.branches) {
    if (branch.upstream || !proxy_->main_upstream) continue;
    branch.upstream = proxy_->main_upstream;
    branch.plugins = {findings_.plugins.emplace_back(failing_plugin())};
  }
  if (split.branches.size() == 1)
    std::ranges::copy(split.branches.front().plugins, std::back_inserter(plugins_));
  if (split.branches.size() > 1)
    proxy_->split = std::make_shared<const actions::Split>(std::move(split));
}

std::shared_ptr<const config::UpstreamSettings> RuleHandling::resolve(const Json& reference) {
  findings_.services.push_back(target_of(reference, from_));
  Backends::Backend backend = surroundings_.backends.resolve(reference, from_);
  if (backend.unresolved) note_unresolved(std::move(*backend.unresolved));
  if (backend.upstream) findings_.upstreams.push_back(backend.upstream);
  return backend.upstream;
}

void RuleHandling::note_unresolved(Flaw flaw) {
  if (!findings_.unresolved) findings_.unresolved = std::move(flaw);
}

void RuleHandling::apply(const GatewayListener& listener, config::RouteSettings& route) const {
  route.plugins = plugins_;
  route.action = proxy_;
  if (!lacks_filter_ && !redirect_.is_null()) {
    route.action = redirect_for(redirect_, listener);
  } else if (lacks_filter_ || !proxy_->main_upstream) {
    route.action = failing_action(lacks_filter_ || names_no_backend_);
  }
  config::complete_chain(route);
}

}  // namespace waypost::kubernetes
