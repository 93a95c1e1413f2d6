#include "waypost/cli/run.h"

#include <csignal>

#include "waypost/analysis/explain/route_tests.h"
#include "waypost/cli/load.h"
#include "waypost/server/gateway.h"

namespace waypost::cli {

ExitStatus run(const RunArguments& arguments, const config::LoadOptions& options) {
  server::TableSource source = [&] {
    return analysis::with_route_tests(config::load_file(arguments.file, options));
  };
  if (arguments.file.empty()) {
    const config::LoadResult loaded = config::load_flags(arguments.flags, options);
    if (!loaded.settings) {
      print_diagnostics(loaded.diagnostics);
      return ExitStatus::kBadUsage;
    }
    source = [loaded] { return config::LoadResult(loaded); };
  }
  // A log whose reader has gone must not end the process.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  return server::Gateway::run(source, options.plugin_types) ? ExitStatus::kFine
                                                            : ExitStatus::kFailed;
}

}  // namespace waypost::cli
