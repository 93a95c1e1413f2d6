#pragma once

#include <string>

#include "waypost/cli/exit_status.h"
#include "waypost/config/loader.h"

namespace waypost::cli {

struct ImportArguments {
  std::string spec;
  std::string upstream;
  // Empty for unversioned routes.
  std::string version;
};

ExitStatus import_openapi(const ImportArguments& arguments);

// The options are for trying the table that it prints.
ExitStatus import_nginx(const std::string& file, const config::LoadOptions& options);

}  // namespace waypost::cli
