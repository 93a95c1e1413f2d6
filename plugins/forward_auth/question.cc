#include "plugins/forward_auth/question.h"

#include <algorithm>
#include <array>

#include "waypost/base/text.h"
#include "waypost/http/hops.h"
#include "waypost/http/syntax.h"

namespace waypost::plugins {
namespace {

// Auth services take these for the gateway's own word on what is being asked for.
constexpr std::array<std::string_view, 9> kDescribingFields = {
    "x-forwarded-method", "x-forwarded-proto", "x-forwarded-host",
    "x-forwarded-uri",    "x-forwarded-for",   "x-request-id",
    "x-original-method",  "x-original-uri",    "x-original-url"};

bool describes_request(const http::Field& field) {
  return std::ranges::any_of(kDescribingFields, [&](std::string_view name) {
    return http::is_spelling_of(field.name, name);
  });
}

bool frames_request(const http::Field& field) {
  return http::belongs_to_codec(field.id) || field.id == http::FieldId::kExpect ||
         equals_ignoring_case(field.name, "Trailer");
}

}  // namespace

std::optional<http::Headers> fields_for_auth_service(plugin::Context& context,
                                                     std::span<const config::HeaderTemplate> own) {
  const http::RequestHead& request = context.request();
  const routing::Variables variables = context.variables();
  // As it was matched, so that dot segments cannot show the service another path.
  std::string_view uri = variables.request->path.forward();
  if (!request.query().empty()) uri = context.arena().join({uri, "?", request.query()});

  http::Headers fields = request.headers;
  fields.remove_if(
      [](const http::Field& field) { return frames_request(field) || describes_request(field); });
  fields.add("X-Forwarded-Method", request.method_name);
  fields.add("X-Forwarded-Uri", uri);
  fields.add(http::FieldId::kXForwardedProto, variables.scheme);
  fields.add(http::FieldId::kXForwardedHost, request.authority);
  fields.add(http::FieldId::kXForwardedFor, variables.client_ip);
  fields.add(http::FieldId::kXRequestId, variables.request_id);
  for (const config::HeaderTemplate& header : own) {
    const std::optional<std::string_view> value = context.expand(header.value, header.escaping);
    if (!value) return std::nullopt;
    fields.remove_if(
        [&](const http::Field& field) { return http::is_spelling_of(field.name, header.name); });
    if (!value->empty()) fields.add(header.name, *value);
  }
  // Lets the gateway notice a loop, should the service's address lead back to it.
  http::add_gateway_hop(fields, request.protocol, context.arena());
  return fields;
}

}  // namespace waypost::plugins
