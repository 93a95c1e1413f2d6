#include "plugins/cors/cors.h"

#include <utility>

#include "plugins/cors/policy.h"
#include "waypost/base/text.h"
#include "waypost/http/syntax.h"

namespace waypost::plugins {
namespace {

constexpr std::string_view kRequestMethod = "Access-Control-Request-Method";
constexpr std::string_view kRequestHeaders = "Access-Control-Request-Headers";

std::string_view origin_field(plugin::Context& context) {
  return context.request().headers.find("Origin").value_or("");
}

std::string_view requested_headers(plugin::Context& context) {
  std::string_view list;
  for (const http::Field& field : context.request().headers) {
    if (!equals_ignoring_case(field.name, kRequestHeaders)) continue;
    list = list.empty() ? field.value : context.arena().join({list, ", ", field.value});
  }
  return list;
}

void add_unless_empty(http::Headers& headers, std::string_view name, std::string_view value) {
  if (!value.empty()) headers.add(name, value);
}

class CorsPlugin final : public plugin::Plugin {
 public:
  explicit CorsPlugin(const CorsPolicy& policy) : policy_(policy) {}

  // A later plugin may change Origin for the upstream's sake.
  plugin::Next on_request(plugin::Context& context) override {
    std::string_view* origin = context.arena().make_array<std::string_view>(1).data();
    *origin = origin_field(context);
    context.state() = origin;
    return plugin::Next::kContinue;
  }

  void on_response(plugin::Context& context, http::ResponseHead& response) override {
    http::Headers& headers = response.headers;
    headers.remove_if([](const http::Field& field) {
      return starts_with_ignoring_case(field.name, "Access-Control-");
    });
    // With "*", every request gets the same fields, so caches need only one copy.
    if (!policy_.any_origin)
      http::add_to_list(headers, http::FieldId::kVary, "Origin", context.arena());

    // There is no state after an answer that came before this plugin's turn.
    const auto* kept = std::any_cast<std::string_view*>(&context.state());
    const std::string_view origin = kept != nullptr ? **kept : origin_field(context);
    if (context.is_preflight()) return answer_preflight(context, origin, headers);
    if (!policy_.allows_origin(origin)) return;
    grant(origin, headers);
    add_unless_empty(headers, "Access-Control-Expose-Headers", policy_.exposed_headers);
  }

 private:
  void grant(std::string_view origin, http::Headers& headers) const {
    headers.add("Access-Control-Allow-Origin", policy_.any_origin ? "*" : origin);
    if (policy_.credentials) headers.add("Access-Control-Allow-Credentials", "true");
  }

  void answer_preflight(plugin::Context& context, std::string_view origin,
                        http::Headers& headers) const {
    for (const std::string_view name : {kRequestMethod, kRequestHeaders})
      http::add_to_list(headers, http::FieldId::kVary, name, context.arena());
    const std::string_view method = context.request().headers.find(kRequestMethod).value_or("");
    const std::string_view names = requested_headers(context);
    if (!policy_.allows_origin(origin) || !policy_.allows_method(method) ||
        !policy_.allows_headers(names)) {
      return;
    }
    grant(origin, headers);
    // To a browser, "*" never covers Authorization, nor anything with credentials.
    add_unless_empty(headers, "Access-Control-Allow-Methods",
                     policy_.methods == "*" ? method : policy_.methods);
    add_unless_empty(headers, "Access-Control-Allow-Headers",
                     policy_.headers == "*" ? names : policy_.headers);
    add_unless_empty(headers, "Access-Control-Max-Age", policy_.max_age);
    if (policy_.is_filter)
      add_unless_empty(headers, "Access-Control-Expose-Headers", policy_.exposed_headers);
  }

  const CorsPolicy& policy_;
};

class CorsFactory final : public plugin::Factory {
 public:
  explicit CorsFactory(CorsPolicy policy) : policy_(std::move(policy)) {}

  Traits traits() const override { return {.handles_cors = true, .may_refuse = false}; }

  std::unique_ptr<plugin::Plugin> create(plugin::Services& /*services*/) const override {
    return std::make_unique<CorsPlugin>(policy_);
  }

 private:
  CorsPolicy policy_;
};

}  // namespace

config::PluginType cors_type() {
  config::PluginType type = config::plugin_type<CorsFactory>(
      "cors", "Lets the pages of other sites read responses.", cors_keys());
  type.read_filter = [](config::Table& table) {
    return std::make_shared<CorsFactory>(read_cors_filter(table));
  };
  return type;
}

}  // namespace waypost::plugins
