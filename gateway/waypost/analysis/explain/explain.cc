#include "waypost/analysis/explain/explain.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <variant>

#include "waypost/analysis/explain/arrival.h"
#include "waypost/analysis/explain/near_misses.h"
#include "waypost/base/text.h"
#include "waypost/http/h1/head_parser.h"
#include "waypost/http/syntax.h"
#include "waypost/net/url.h"
#include "waypost/pipeline/plan/outcome.h"

namespace waypost::analysis {
namespace {

bool has_line_break(const SampleRequest& request) {
  const auto breaks = [](std::string_view text) {
    return text.find_first_of("\r\n") != std::string_view::npos;
  };
  return breaks(request.method) || breaks(request.url) ||
         std::ranges::any_of(request.headers, [&breaks](const auto& field) {
           return breaks(field.first) || breaks(field.second);
         });
}

// The head that a client would send.
std::string wire_form(const SampleRequest& request) {
  std::string_view host = "localhost";
  std::string target = request.url;
  // One that is malformed goes as it is, and is refused as it would be on the wire.
  if (const auto url = net::Url::parse(request.url); url && http::is_http_url(request.url)) {
    host = url->authority();
    target = url->target();
  }
  std::string text = request.method + " " + target + " HTTP/1.1\r\n";
  bool has_host = false;
  for (const auto& [name, value] : request.headers) {
    has_host = has_host || equals_ignoring_case(name, "host");
    text.append(name).append(": ").append(value).append("\r\n");
  }
  if (!has_host) text.append("Host: ").append(host).append("\r\n");
  return text.append("\r\n");
}

std::optional<http::Failure> parse(const SampleRequest& sample, const http::Limits& limits,
                                   pipeline::Request& request) {
  if (has_line_break(sample))
    return http::Failure{http::Cause::kBadRequest, "The request has a line break in it."};
  const std::string_view wire = request.arena.copy(wire_form(sample));
  const http::h1::Scan scan = http::h1::BlockScanner().scan(wire);
  if (auto failure = http::h1::check_request_scan(wire, scan, limits)) return failure;
  http::h1::Transport transport;
  return http::h1::parse_request_head(wire, limits, request.arena, request.head, transport);
}

// Stands in for the connection that the request would come on.
void arrive(const config::Settings& settings, const SampleRequest& sample,
            pipeline::Request& request) {
  thread_local Random random;
  request.listener =
      sample.listener.empty() ? listener_for(settings, sample.url).name : sample.listener;
  request.peer.address = net::IpAddress::loopback();
  pipeline::identify(settings, request, random);
  // The same request must always get the same explanation.
  request.origin.request_id =
      request.head.headers.find(http::FieldId::kXRequestId).value_or("REQUEST-ID");
  const bool is_secure =
      std::ranges::any_of(settings.listeners, [&request](const config::ListenerSettings& each) {
        return each.name == request.listener && each.tls;
      });
  if (is_secure || starts_with_ignoring_case(sample.url, "https://"))
    request.origin.scheme = "https";
}

void print_plan(const pipeline::Request& request, const pipeline::Forecast& forecast,
                Explanation& result) {
  const pipeline::Plan& plan = request.plan;
  result.is_retired = plan.retired != nullptr;
  result.route = result.is_retired ? plan.retired : plan.route;
  if (result.route != nullptr && result.route->rule.version)
    result.version = result.route->rule.version->text();
  for (const auto* plugin : forecast.plugins) result.plugins.push_back(plugin->name);
  if (plan.route == nullptr || plan.is_preflight) return;
  for (const routing::Parameter& parameter : plan.match.parameters)
    result.params.emplace_back(parameter.name, parameter.value);
}

struct OutcomePrinter {
  void operator()(const pipeline::Answered& answered) const {
    result.status = answer.head.status;
    result.detail = answered.reason;
    if (request.plan.route != nullptr && request.plan.route->action->new_target() != nullptr)
      result.location = answer.head.headers.find(http::FieldId::kLocation).value_or("");
  }

  void operator()(const pipeline::Delegated& delegated) const {
    // Which files there are is not the table's to say.
    if (delegated.otherwise != nullptr) {
      result.detail = "unless the path names a file";
      return std::visit(*this, pipeline::leave_to(*delegated.otherwise, request, answer));
    }
    result.status = delegated.status;
    if (const config::UpstreamSettings* upstream = request.plan.route->action->upstream()) {
      result.upstream = upstream->name;
      result.forward = request.head.target;
    }
  }

  void operator()(const answers::Problem& problem) const {
    pipeline::describe_refusal(problem, {settings.errors, settings.group_errors.get()}, request,
                               answer);
    result.status = answer.head.status;
    result.refusal = problem.status;
    result.detail = problem.detail;
    if (!problem.allow.empty()) result.offers.append(" Allow: ") += problem.allow;
    std::string_view separator = " Available: ";
    for (const std::string_view version : problem.available)
      result.offers.append(std::exchange(separator, ", ")).append(version);
  }

  void operator()(const http::Failure& failure) const { (*this)(pipeline::problem_for(failure)); }

  const config::Settings& settings;
  pipeline::Request& request;
  answers::Answer& answer;
  Explanation& result;
};

// False for a preflight, and for a target that is refused whatever the routes are.
bool has_met_routes(const pipeline::Plan& plan) {
  return !plan.is_preflight &&
         (plan.match.outcome != routing::Outcome::kNotFound || plan.refusal.status == 404);
}

}  // namespace

Explanation explain(const config::Settings& settings, const SampleRequest& sample,
                    NearMisses near_misses, VersionList versions) {
  pipeline::Request request;
  answers::Answer answer;
  Explanation result;
  const OutcomePrinter print{settings, request, answer, result};
  if (const std::optional<http::Failure> failure = parse(sample, settings.limits.http, request)) {
    pipeline::plan_unrouted(request);
    print(*failure);
    return result;
  }
  arrive(settings, sample, request);
  pipeline::plan(settings, {.now = sample.now, .lists_versions = versions == VersionList::kOn},
                 request);
  if (sample.caller) {
    request.consumer = sample.caller->consumer;
    request.claims.push_back(std::make_shared<const routing::Claims>(sample.caller->claims));
  }
  const pipeline::Forecast forecast =
      pipeline::forecast_chain(settings, request, sample.caller.has_value());
  print_plan(request, forecast, result);
  std::visit(print, forecast.refusal ? *forecast.refusal : pipeline::settle(request, answer));
  if (near_misses == NearMisses::kOn && has_met_routes(request.plan))
    result.rejected = find_near_misses(settings, request.plan, request.arena);
  return result;
}

}  // namespace waypost::analysis
