#include "waypost/actions/redirect/redirect.h"

#include <algorithm>
#include <array>

#include "waypost/actions/url_template.h"
#include "waypost/base/escape.h"
#include "waypost/config/keys.h"

namespace waypost::actions {
namespace {

constexpr std::array<int64_t, 6> kRedirectStatuses = {300, 301, 302, 303, 307, 308};

std::optional<int64_t> read_redirect_status(const config::Value& value) {
  const std::optional<int64_t> status = value.integer(INT64_MIN, INT64_MAX);
  if (status && std::ranges::count(kRedirectStatuses, *status) == 0)
    value.error("a redirect's status is 300, 301, 302, 303, 307 or 308");
  return status;
}

const config::Keys<Redirect>& redirect_keys() {
  static const config::Keys<Redirect> keys({
      {"to",
       &Redirect::to,
       config::takes::text_template().read_by(read_url_template),
       "The URL or path that the client is sent to, in the `Location` header.",
       {.is_required = true}},
      {"status", &Redirect::status,
       config::value_type({.kind = config::Shape::Kind::kInteger,
                           .numbers = {kRedirectStatuses.begin(), kRedirectStatuses.end()}},
                          read_redirect_status),
       "The status of the answer. Clients may remember 301 and 308, and keep the request's method "
       "for 307 and 308."},
      {"keep_query", &Redirect::keep_query, config::takes::boolean(),
       "Whether the request's query is added to `to`, after any query of its own."},
  });
  return keys;
}

// It goes ahead of any fragment.
std::string_view with_query(std::string_view url, std::string_view query, Arena& arena) {
  static constexpr ByteSet kKept([](char c) { return c != '#'; });
  const std::string_view start = url.substr(0, url.find('#'));
  ArenaText text(arena);
  text.append(start);
  if (!start.ends_with('?')) text.push_back(start.find('?') == std::string_view::npos ? '?' : '&');
  append_percent_encoded(text, query, kKept);
  text.append(url.substr(start.size()));
  return text.view();
}

constexpr config::ActionKey kRedirectKey = {
    "redirect", "An action that sends the client to another URL.", R"({ to = "/new" })"};

}  // namespace

pipeline::Outcome Redirect::settle(pipeline::Request& request, answers::Answer& answer) const {
  auto location = expand_url(to, request.variables(), request.arena);
  if (!location) return pipeline::kUnsafeValue;
  const std::string_view query = request.plan.request.query;
  if (keep_query && !query.empty() && !to.brings_query())
    location = with_query(*location, query, request.arena);
  answer.head.status = status;
  answer.head.headers.add(http::FieldId::kLocation, *location);
  return pipeline::Answered{};
}

std::string Redirect::summary() const { return "redirect " + std::to_string(status); }

void Redirect::write_json(JsonWriter& json, const config::Redactor& /*redactor*/) const {
  json.member("action", "redirect").member("status", status);
}

void Redirect::add_digests(config::KeyDigests& digests) const {
  digests.add(kRedirectKey.name, redirect_keys().digests(*this).digest());
}

config::ActionType redirect_type() {
  return config::table_action<Redirect>(kRedirectKey, redirect_keys());
}

}  // namespace waypost::actions
