// Turns an nginx configuration into a route table. It reads the files that that includes, and
// looks whether its error pages exist.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/nginx/report.h"
#include "waypost/nginx/syntax/directive.h"

namespace waypost::nginx {

struct Imported {
  // If there is one, there is nothing else.
  std::optional<Fault> error;
  std::string toml;
  // In the order of the files.
  std::vector<Remark> remarks;
};

// `text` is that of `file`: a whole configuration, or what stands inside `http`.
Imported import_table(std::string_view text, const std::string& file);

}  // namespace waypost::nginx
