#pragma once

#include <memory>
#include <string>

#include "waypost/actions/proxy/traffic.h"
#include "waypost/config/routes/action_type.h"
#include "waypost/pipeline/plan/outcome.h"

namespace waypost::actions {

// Passes requests on to an upstream, or shares them among several.
struct Proxy final : pipeline::Action {
  pipeline::Outcome settle(pipeline::Request& request, answers::Answer& answer) const override;
  size_t choose_branch(pipeline::Request& request, Random& random) const override;
  size_t main_branch() const override;
  std::string summary() const override;
  void write_json(JsonWriter& json, const config::Redactor& redactor) const override;
  // The same but for the member "action".
  void write_destinations(JsonWriter& json, const config::Redactor& redactor) const;
  void add_digests(config::KeyDigests& digests) const override;
  const config::UpstreamSettings* upstream() const override { return main_upstream.get(); }
  // The upstream, or that of each branch; then that of each mirror.
  std::vector<const config::UpstreamSettings*> upstreams() const override;
  std::vector<config::PluginList> branch_plugins() const override;
  const routing::Template* new_target() const override { return rewrite.get(); }
  std::string_view new_prefix() const override { return replace_prefix; }
  bool equals(const config::Action& other) const override;

  // Of a split, the heaviest.
  std::shared_ptr<const config::UpstreamSettings> main_upstream;
  // For Escaping::kUrl, or null. Its result may have a query, which goes before the request's.
  std::shared_ptr<const routing::Template> rewrite;
  // Starts with a slash, or is empty for none.
  std::string replace_prefix;
  bool keep_query = true;
  // Whether the upstream's own address and paths are mapped in redirects and cookies.
  bool rewrite_location = true;
  bool buffer_request = false;
  Terms terms;
  // Each may be null.
  std::shared_ptr<const routing::Template> host;
  std::shared_ptr<const Split> split;
  std::vector<Mirror> mirrors;
  std::vector<int> intercept_errors;
};

config::ActionType proxy_type();

// For another action that leaves requests to the upstream of this name, with the route's options.
std::shared_ptr<const Proxy> read_proxy_to(const config::Value& upstream,
                                           const config::ActionSource& source);

}  // namespace waypost::actions
