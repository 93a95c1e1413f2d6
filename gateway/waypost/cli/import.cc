#include "waypost/cli/import.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <string_view>

#include "waypost/base/result.h"
#include "waypost/config/source/read_file.h"
#include "waypost/nginx/import.h"
#include "waypost/openapi/import.h"

namespace waypost::cli {
namespace {

Result<openapi::ImportOptions> import_options(const ImportArguments& arguments) {
  const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7F; };
  if (arguments.upstream.empty() || std::ranges::any_of(arguments.upstream, is_control)) {
    return Error{"--upstream: a name cannot be empty or hold a control character"};
  }
  openapi::ImportOptions options{.file = arguments.spec, .upstream = arguments.upstream};
  if (arguments.version.empty()) return options;

  const Result<routing::Version> version = routing::Version::parse(arguments.version);
  if (!version) return Error{"--version " + arguments.version + ": " + version.error().message};
  options.version = *version;
  return options;
}

std::optional<std::string> read_source(const std::string& file) {
  Result<std::string> text = config::read_file(file);
  if (text) return std::move(*text);
  fmt::print(stderr, "{}: error: cannot read it: {}\n", file, text.error().message);
  return std::nullopt;
}

// Most often it names a certificate or a folder that is on another machine.
void warn_if_unloadable(const std::string& table, const std::string& file,
                        const config::LoadOptions& options) {
  for (const config::Diagnostic& fault : config::load_text(table, file, options).diagnostics) {
    if (fault.severity != config::Severity::kError) continue;
    fmt::print(stderr, "{}: warning: the table does not load here yet, for its line {}: {}\n", file,
               fault.position.line, fault.message);
  }
}

void print_import_message(std::string_view file, std::string_view severity,
                          const openapi::Message& message) {
  fmt::print(stderr, "{}:{}: {}: {}\n", file, message.line, severity, message.text);
}

}  // namespace

ExitStatus import_openapi(const ImportArguments& arguments) {
  const Result<openapi::ImportOptions> options = import_options(arguments);
  if (!options) {
    fmt::print(stderr, "error: {}\n", options.error().message);
    return ExitStatus::kBadUsage;
  }
  const std::optional<std::string> text = read_source(arguments.spec);
  if (!text) return ExitStatus::kFailed;

  const openapi::Imported imported = openapi::import_routes(*text, *options);
  if (imported.error) {
    print_import_message(arguments.spec, "error", *imported.error);
    return ExitStatus::kFailed;
  }
  for (const openapi::Message& warning : imported.warnings) {
    print_import_message(arguments.spec, "warning", warning);
  }
  fmt::print("{}", imported.toml);
  return ExitStatus::kFine;
}

ExitStatus import_nginx(const std::string& file, const config::LoadOptions& options) {
  using Kind = nginx::Remark::Kind;
  const std::optional<std::string> text = read_source(file);
  if (!text) return ExitStatus::kFailed;
  const nginx::Imported imported = nginx::import_table(*text, file);
  if (const std::optional<nginx::Fault>& fault = imported.error) {
    fmt::print(stderr, "{}: error: {}\n", fault->place.to_string(),
               nginx::printable(fault->what()));
    return ExitStatus::kFailed;
  }
  for (const nginx::Remark& remark : imported.remarks) {
    fmt::print(stderr, "{}: {}: {}\n", remark.place.to_string(),
               remark.kind == Kind::kNote ? "note" : "warning", remark.text);
  }
  warn_if_unloadable(imported.toml, file, options);
  fmt::print("{}", imported.toml);
  const bool has_closed =
      std::ranges::count(imported.remarks, Kind::kClosure, &nginx::Remark::kind) > 0;
  return has_closed ? ExitStatus::kFailed : ExitStatus::kFine;
}

}  // namespace waypost::cli
