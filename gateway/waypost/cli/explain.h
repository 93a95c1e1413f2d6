#pragma once

#include <string>
#include <vector>

#include "waypost/analysis/explain/typed_request.h"
#include "waypost/cli/exit_status.h"
#include "waypost/config/loader.h"

namespace waypost::cli {

struct ExplainArguments {
  std::string file;
  analysis::TypedRequest request;
  bool json = false;
};

ExitStatus explain(const ExplainArguments& arguments, const config::LoadOptions& options);

}  // namespace waypost::cli
