#include "plugins/forward_auth/forward_auth.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "plugins/forward_auth/question.h"
#include "waypost/base/text.h"
#include "waypost/config/keys.h"
#include "waypost/http/syntax.h"

namespace waypost::plugins {
namespace {

constexpr std::string_view kSetCookie = "Set-Cookie";

struct ForwardAuthSettings {
  config::Remote service;
  std::string path = "/";
  std::vector<config::HeaderTemplate> own_fields;
  std::vector<std::string> copied_fields;
  std::vector<int> intercept_errors;
  Duration timeout = std::chrono::seconds(5);
};

Result<std::string> check_auth_path(std::string_view path) {
  if (!path.starts_with('/')) return Error{R"("path" must begin with "/", as in "/verify")"};
  if (!http::kTargetBytes.contains_all(path) || path.find('#') != std::string_view::npos)
    return Error{R"("path" cannot hold a space, a control character or "#"; percent-encode it)"};
  return std::string(path);
}

const config::Keys<ForwardAuthSettings>& forward_auth_keys() {
  namespace takes = config::takes;
  static const config::Keys<ForwardAuthSettings> keys({
      {"upstream",
       &ForwardAuthSettings::service,
       takes::upstream(),
       "The name of the upstream that is the auth service. Its balancing, TLS, retries and `host` "
       "apply.",
       {.is_required = true}},
      {"path", &ForwardAuthSettings::path, takes::parsed(check_auth_path),
       "The path that the service is asked for. It may have a query."},
      {"headers", &ForwardAuthSettings::own_fields, takes::headers(),
       "Headers for the service alone, which replace any of the same name. One whose value comes "
       "out empty is left out."},
      {"copy_headers", &ForwardAuthSettings::copied_fields, takes::writable_header_names(),
       "The headers of the service's 2xx answer that go on to the route's upstream. The client's "
       "own headers of these names are dropped, even for the service."},
      {"intercept_errors", &ForwardAuthSettings::intercept_errors,
       takes::set(takes::integer(400, 599)),
       "The statuses of the service's answers that are replaced by [error "
       "pages](proxying.md#error-pages). Their cookies and `WWW-Authenticate` are kept."},
      {"timeout", &ForwardAuthSettings::timeout, takes::timeout(),
       "How long the service may take to give its whole answer."},
  });
  return keys;
}

// A Reply whose text is in the request's arena.
struct AuthAnswer {
  int status;
  std::span<const http::Field> fields;
  std::string_view body;
};

bool is_consent(int status) { return status >= 200 && status < 300; }

AuthAnswer keep_answer(const plugin::Reply& reply, Arena& arena) {
  const std::span fields = arena.make_array<http::Field>(reply.headers.size());
  std::ranges::transform(reply.headers, fields.begin(), [&arena](const http::Field& field) {
    return http::Field{arena.copy(field.name), arena.copy(field.value), field.id};
  });
  return {reply.status, fields, is_consent(reply.status) ? "" : arena.copy(reply.body)};
}

bool sets_cookie(const http::Field& field) { return equals_ignoring_case(field.name, kSetCookie); }

// Before the answer's own: a browser keeps the last, and a renewal must not undo a logout.
void add_cookies(const AuthAnswer& consent, http::Headers& headers) {
  const http::Headers before = headers;
  headers.remove(kSetCookie);
  for (const http::Field& field : consent.fields) {
    if (sets_cookie(field)) headers.add(field);
  }
  for (const http::Field& field : before) {
    if (sets_cookie(field)) headers.add(field);
  }
}

class ForwardAuthPlugin final : public plugin::Plugin {
 public:
  ForwardAuthPlugin(const ForwardAuthSettings& settings, plugin::Services& services)
      : settings_(settings), services_(services) {}

  plugin::Next on_request(plugin::Context& context) override {
    std::optional<http::Headers> fields = fields_for_auth_service(context, settings_.own_fields);
    if (!fields) return context.refuse(400, "A value in the request cannot be put into a header.");
    const plugin::Fetch question{.target = settings_.path,
                                 .headers = std::move(*fields),
                                 .timeout = settings_.timeout,
                                 .on_behalf_of = &context};
    // The request owns the fetch, so the fetch ends with it, and never outlasts its arena.
    context.state() =
        services_.fetch(settings_.service, question,
                        [this, &arena = context.arena(), resume = context.suspend()](
                            const plugin::Reply& reply) { resume(step_after(reply, arena)); });
    return plugin::Next::kSuspended;
  }

  void on_response(plugin::Context& context, http::ResponseHead& response) override {
    if (const auto* consent = std::any_cast<AuthAnswer>(&context.state()))
      add_cookies(*consent, response.headers);
  }

 private:
  plugin::Step step_after(const plugin::Reply& reply, Arena& arena) const {
    if (!reply.failure.empty()) {
      services_.warn("the auth service gave no answer: " + std::string(reply.failure_summary));
      return [status = reply.status](plugin::Context& context) {
        return context.refuse(status, "The request could not be authorized.");
      };
    }
    return [this, answer = keep_answer(reply, arena)](plugin::Context& context) {
      return is_consent(answer.status) ? admit(context, answer) : relay(context, answer);
    };
  }

  plugin::Next admit(plugin::Context& context, const AuthAnswer& answer) const {
    http::Headers& headers = context.request().headers;
    for (const std::string& name : settings_.copied_fields) {
      const auto is_wanted = [&name](const http::Field& field) {
        return equals_ignoring_case(field.name, name);
      };
      if (std::ranges::any_of(answer.fields, is_wanted)) headers.remove(name);
      for (const http::Field& field : answer.fields) {
        if (is_wanted(field)) headers.add(field);
      }
    }
    if (std::ranges::any_of(answer.fields, sets_cookie)) context.state() = answer;
    return plugin::Next::kContinue;
  }

  plugin::Next relay(plugin::Context& context, const AuthAnswer& answer) const {
    const bool is_whole = std::ranges::count(settings_.intercept_errors, answer.status) == 0;
    for (const http::Field& field : answer.fields) {
      if (is_whole ? !http::belongs_to_codec(field.id)
                   : sets_cookie(field) || equals_ignoring_case(field.name, "WWW-Authenticate"))
        context.add_response_field(field.name, field.value);
    }
    return is_whole ? context.answer(answer.status, answer.body)
                    : context.refuse(answer.status, "The request is not authorized.");
  }

  const ForwardAuthSettings& settings_;
  plugin::Services& services_;
};

class ForwardAuthFactory final : public plugin::Factory {
 public:
  explicit ForwardAuthFactory(ForwardAuthSettings settings) : settings_(std::move(settings)) {}

  Traits traits() const override {
    return {.guards = true, .owned_fields = settings_.copied_fields, .authenticates = true};
  }

  std::unique_ptr<plugin::Plugin> create(plugin::Services& services) const override {
    return std::make_unique<ForwardAuthPlugin>(settings_, services);
  }

 private:
  ForwardAuthSettings settings_;
};

}  // namespace

config::PluginType forward_auth_type() {
  return config::plugin_type<ForwardAuthFactory>(
      "forward_auth", "Asks a service of yours whether to admit each request.",
      forward_auth_keys());
}

}  // namespace waypost::plugins
