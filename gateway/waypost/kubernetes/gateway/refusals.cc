#include "waypost/kubernetes/gateway/refusals.h"

#include "waypost/http/grpc.h"
#include "waypost/pipeline/plan/outcome.h"
#include "waypost/plugin/plugin.h"

namespace waypost::kubernetes {
namespace {

answers::Problem broken_route(const http::RequestHead& request) {
  return {http::grpc::is_grpc(request.headers) ? 503 : 500,
          "The route has no valid backend or filter. Its status says why."};
}

struct FailingAction final : pipeline::Action {
  explicit FailingAction(bool guards) : is_guard(guards) {}

  pipeline::Outcome settle(pipeline::Request& request, answers::Answer& /*answer*/) const override {
    return broken_route(request.head);
  }
  std::string summary() const override { return "respond 500"; }
  void write_json(JsonWriter& json, const config::Redactor& /*redactor*/) const override {
    json.member("action", "respond").member("status", 500);
  }
  void add_digests(config::KeyDigests& digests) const override {
    digests.add("respond", is_guard ? 2 : 1);
  }
  std::optional<int> fixed_status() const override {
    return is_guard ? std::optional(500) : std::nullopt;
  }

  bool is_guard;
};

struct FailingPlugin final : plugin::Plugin {
  plugin::Next on_request(plugin::Context& context) override {
    const answers::Problem problem = broken_route(context.request());
    return context.refuse(problem.status, problem.detail);
  }
};

struct FailingFactory final : plugin::Factory {
  std::unique_ptr<plugin::Plugin> create(plugin::Services& /*services*/) const override {
    return std::make_unique<FailingPlugin>();
  }
};

}  // namespace

std::shared_ptr<const config::Action> failing_action(bool is_guard) {
  return std::make_shared<FailingAction>(is_guard);
}

std::shared_ptr<const config::PluginSettings> failing_plugin() {
  static const auto plugin = std::make_shared<const config::PluginSettings>(
      config::PluginSettings{.name = "kubernetes:invalid-backend",
                             .type = "respond",
                             .options = std::make_shared<FailingFactory>(),
                             .traits = {.may_refuse = false}});
  return plugin;
}

}  // namespace waypost::kubernetes
