#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/nginx/syntax/directive.h"

namespace waypost::nginx {

// Where the relative paths of a configuration start, given the file that is imported. For a file in
// a folder such as `sites-available`, that is the folder above.
std::filesystem::path configuration_folder(const std::string& file);

// The directives of `text`, which is called `file`, and of all that it includes. Throws a Fault.
std::vector<Directive> read_configuration(std::string_view text, const std::string& file);

}  // namespace waypost::nginx
