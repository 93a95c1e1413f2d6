// The input is a template, a line with the request's target, and then the text of every other value
// that a request brings.

#include "waypost/routing/template.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "require.h"
#include "targets.h"
#include "url_text.h"
#include "waypost/routing/claims.h"

namespace waypost::fuzz {
namespace {

using routing::Escaping;
using routing::Template;
using routing::Variables;

class SameIdentity final : public routing::Identity {
 public:
  explicit SameIdentity(std::string_view value) : claim_{.text = std::string(value)} {}
  const routing::Claim* claim(std::string_view /*name*/) const override { return &claim_; }
  std::string_view client_cert(std::string_view /*field*/) const override { return claim_.text; }

 private:
  routing::Claim claim_;
};

bool is_control(char c) { return (c >= 0 && c < ' ' && c != '\t') || c == '\x7f'; }
bool is_markup(char c) { return is_one_of(c, "<>\"'"); }
bool is_unfit_for_url(char c) { return is_control(c) || is_one_of(c, " \t\\#"); }

void require_no_more(bool (*is_special)(char), std::string_view result, const Template& source,
                     std::string_view property) {
  require(std::ranges::count_if(result, is_special) ==
              std::ranges::count_if(source.constant_text(), is_special),
          property, result);
}

void check_json(const Template& source, const Variables& variables, Arena& arena) {
  Template quoted;
  quoted.append_json_string(source);
  const std::string_view result = quoted.expand(variables, Escaping::kJson, arena).value();
  const auto parsed = nlohmann::json::parse(result, nullptr, /*allow_exceptions=*/false);
  require(parsed.is_string(), "JSON escaping gives one valid string", result);
  // Bytes that are not UTF-8 are replaced.
  if (result.find("\\ufffd") != std::string_view::npos) return;
  require_same(parsed.get_ref<const std::string&>(),
               source.expand(variables, Escaping::kText, arena).value(), "JSON keeps the text");
}

// Whether a URL begins with `//`, or has a dot segment after any authority.
bool url_leads_elsewhere(std::string_view url) {
  url = url.substr(0, url.find_first_of("?#"));
  const size_t mark = url.find("://");
  if (mark == std::string_view::npos || url.find('/') < mark) return leads_elsewhere(url);
  url.remove_prefix(mark + 3);
  take_until(url, '/');
  return leads_elsewhere("x/" + std::string(url));
}

// The template's text with a letter for each variable.
std::string with_plain_values(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    if (text.starts_with("$${")) {
      result += "${";
      text.remove_prefix(3);
    } else if (text.starts_with("${")) {
      result += 'x';
      take_until(text, '}');
    } else {
      result += text.front();
      text.remove_prefix(1);
    }
  }
  return result;
}

void check_expansions(const Template& source, std::string_view text, const Variables& variables,
                      Arena& arena) {
  check_json(source, variables, arena);
  require_no_more(is_markup, source.expand(variables, Escaping::kHtml, arena).value(), source,
                  "values add no markup");
  if (const auto value = source.expand(variables, Escaping::kHeader, arena))
    require_no_more(is_control, *value, source, "values put no control character in a header");
  if (const auto url = source.expand(variables, Escaping::kUrl, arena)) {
    require_no_more(is_unfit_for_url, *url, source, "values are encoded in a URL");
    require(!url_leads_elsewhere(*url) || url_leads_elsewhere(with_plain_values(text)),
            "values put no dot segment or leading // in a URL", *url);
  }
}

}  // namespace

void fuzz_template(std::string_view input) {
  const std::string_view text = take_until(input, '\n');
  const Result<Template> parsed = Template::parse(text);
  if (!parsed) {
    return require(text.substr(parsed.error().offset).starts_with("${"),
                   "an error points at a variable");
  }

  Arena arena;
  std::string_view query = take_until(input, '\n');
  const auto path = routing::RequestPath::parse(take_until(query, '?'), arena);
  http::Headers headers;
  headers.add("x", input);
  headers.add("cookie", input);
  const routing::Request request{
      .method = "GET",
      .host = input.empty() ? "" : "Site.test",
      .path = path.error() == routing::PathError::kNone ? path : routing::RequestPath(),
      .query = query,
      .headers = &headers};
  // As `/*x` would have it, and the prefix `/`.
  const std::array parameters = {
      routing::Parameter{"x", request.path.decoded().substr(1), request.path.forward().substr(1)}};
  const SameIdentity identity(input);
  const Variables variables{.request = &request,
                            .parameters = parameters,
                            .rest = request.path.forward(),
                            .scheme = "https",
                            .client_ip = "::1",
                            .request_id = input,
                            .consumer = input,
                            .identity = &identity};
  check_expansions(*parsed, text, variables, arena);
}

}  // namespace waypost::fuzz
