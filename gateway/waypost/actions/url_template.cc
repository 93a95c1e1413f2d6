#include "waypost/actions/url_template.h"

#include "waypost/config/wording.h"
#include "waypost/http/syntax.h"

namespace waypost::actions {

std::optional<routing::Template> read_url_template(const config::Value& value) {
  std::optional<routing::Template> url = value.text_template();
  if (!url) return std::nullopt;
  if (url->is_constant() && url->constant_text().empty()) {
    value.error(config::quote(value.key()) + " cannot be empty");
    return std::nullopt;
  }
  if (!http::kTargetBytes.contains_all(url->constant_text())) {
    value.error("a URL cannot hold a space or a control character; write a space as %20");
    return std::nullopt;
  }
  return url;
}

bool starts_as_path(std::string_view text) {
  return text.starts_with('/') || text.starts_with("${path}") || text.starts_with("${uri}") ||
         text.starts_with("${rest}") || text.starts_with("${param.");
}

void refuse_leading_parameter(const config::Value& path) {
  if (path.is_string() && path.template_text().value_or("").starts_with("${param."))
    path.error(R"(this is a path, and must start with "/")");
}

std::optional<std::string_view> expand_url(const routing::Template& url,
                                           const routing::Variables& variables, Arena& arena) {
  const std::optional<std::string_view> text =
      url.expand(variables, routing::Escaping::kUrl, arena);
  if (text && (text->empty() || text->starts_with('?')) && url.uses_rest())
    return arena.join({"/", *text});
  return text;
}

}  // namespace waypost::actions
