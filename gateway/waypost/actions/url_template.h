#pragma once

#include <optional>
#include <string_view>

#include "waypost/base/arena.h"
#include "waypost/config/reader.h"
#include "waypost/routing/template.h"

namespace waypost::actions {

// A template for Escaping::kUrl, whose own text is fit for a URL.
std::optional<routing::Template> read_url_template(const config::Value& value);

// For the text of a template.
bool starts_as_path(std::string_view text);

// For a route with no `path_regex`, whose groups are the only parameters that start with a slash.
void refuse_leading_parameter(const config::Value& path);

// Nothing if a value cannot safely stand there. A `${rest}` that leaves no path at all gives `/`.
std::optional<std::string_view> expand_url(const routing::Template& url,
                                           const routing::Variables& variables, Arena& arena);

}  // namespace waypost::actions
