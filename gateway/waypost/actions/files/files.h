#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "waypost/actions/proxy/proxy.h"
#include "waypost/config/routes/action_type.h"
#include "waypost/pipeline/plan/outcome.h"

namespace waypost::actions {

// Serves the files under a folder. A route with no prefix needs `try`.
struct Files final : pipeline::Action {
  pipeline::Outcome settle(pipeline::Request& request, answers::Answer& answer) const override;
  std::string summary() const override;
  void write_json(JsonWriter& json, const config::Redactor& redactor) const override;
  void add_digests(config::KeyDigests& digests) const override;

  const config::UpstreamSettings* upstream() const override {
    return otherwise ? otherwise->upstream() : nullptr;
  }
  std::vector<const config::UpstreamSettings*> upstreams() const override;
  const routing::Template* new_target() const override {
    return otherwise ? otherwise->new_target() : nullptr;
  }
  std::string_view new_prefix() const override {
    return otherwise ? otherwise->new_prefix() : std::string_view();
  }

  // A directory, as the process must spell it.
  std::string root;
  // Paths under it, for Escaping::kUrl. None stands for the rest of the prefix.
  std::vector<routing::Template> tries;
  // Each is relative, with no `..` and no dot file in it.
  std::vector<std::string> index = {"index.html"};
  // The same, or empty for none.
  std::string fallback;
  // In lower case, and with their dot. No extensions allow any.
  std::vector<std::string> extensions;
  std::map<std::string, std::string, std::less<>> types;
  std::vector<std::string> dot_files;
  bool precompressed = false;
  // May be null.
  std::shared_ptr<const Proxy> otherwise;
};

config::ActionType files_type();

}  // namespace waypost::actions
