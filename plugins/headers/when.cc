#include "plugins/headers/when.h"

#include <algorithm>

#include "waypost/base/text.h"

namespace waypost::plugins {
namespace {

std::optional<int> read_status(const config::Value& value) {
  if (value.is_string()) {
    const std::string text = lowercase(value.not_secret().string().value_or("2xx"));
    if (text.size() == 3 && text.ends_with("xx") && text[0] >= '1' && text[0] <= '5')
      return text[0] - '0';
    if (!value.is_variable()) {
      value.error(R"(expected a status without quotes, such as 304, or a class such as "2xx")");
      return std::nullopt;
    }
  }
  return value.integer(100, 599);
}

bool field_passes(const routing::FieldCondition& test, const http::Headers& fields) {
  const bool must_be_absent = test.kind == routing::FieldCondition::Kind::kAbsent;
  return must_be_absent != std::ranges::any_of(fields, [&](const http::Field& field) {
           return equals_ignoring_case(field.name, test.name) &&
                  (must_be_absent || test.accepts(field.value));
         });
}

}  // namespace

bool When::holds(const plugin::Context& context, const http::ResponseHead& response) const {
  const auto covers = [&response](int status) {
    return status == response.status || status == response.status / 100;
  };
  const auto passes = [&response](const auto& test) {
    return field_passes(test, response.headers);
  };
  return (statuses.empty() || std::ranges::any_of(statuses, covers)) &&
         std::ranges::all_of(headers, passes) &&
         (!proxied || proxied == context.is_proxied_answer());
}

const config::Keys<When>& when_keys() {
  namespace takes = config::takes;
  static const auto status =
      takes::either(takes::integer(100, 599),
                    takes::choice("status", {"1xx", "2xx", "3xx", "4xx", "5xx"}))
          .read_by(read_status);
  static const config::Keys<When> keys({
      {"status",
       &When::statuses,
       takes::set(status, takes::Members::kAtLeastOne),
       "The response's status must be one of these, or in one of these classes.",
       {.default_in_words = "any"}},
      {"headers", &When::headers, takes::header_tests(),
       "Each header of the response that is named here must pass its test, which is written as in "
       "a "
       "route's `headers`."},
      {"proxied",
       &When::proxied,
       takes::boolean(),
       "Whether the response must be an upstream's, or must be the gateway's own, as a file is.",
       {.default_in_words = "either"}},
  });
  return keys;
}

}  // namespace waypost::plugins
