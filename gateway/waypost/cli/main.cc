#include <CLI/CLI.hpp>
#include <cerrno>
#include <cstdio>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "plugins/built_in.h"
#include "waypost/actions/built_in.h"
#include "waypost/base/log/log.h"
#include "waypost/base/result.h"
#include "waypost/cache/settings.h"
#include "waypost/cli/changelog.h"
#include "waypost/cli/check.h"
#include "waypost/cli/diff.h"
#include "waypost/cli/explain.h"
#include "waypost/cli/import.h"
#include "waypost/cli/routes.h"
#include "waypost/cli/run.h"
#include "waypost/config/wording.h"
#include "waypost/http/syntax.h"
#include "waypost/migration/migrator.h"
#include "waypost/openapi/live/group.h"
#include "waypost/script/types.h"

namespace waypost::cli {
namespace {

config::LoadOptions with_built_in_types() {
  config::LoadOptions options{.action_types = actions::built_in_types(),
                              .plugin_types = plugins::built_in_types(),
                              .api_reader = openapi::api_reader(),
                              .migration_type = migration::migration_type()};
  options.plugin_types.push_back(cache::cache_type());
  script::add_types(options);
  return options;
}

config::LoadOptions for_inspection() {
  config::LoadOptions options = with_built_in_types();
  options.secrets = false;
  options.runs_tests = false;
  return options;
}

CLI::Option* add_table_option(CLI::App& command, std::string& file) {
  return command.add_option("-c,--config", file, "The route table")->type_name("FILE");
}

// Each function below declares one command, whose outcome goes to `status`.
void add_run(CLI::App& app, ExitStatus& status) {
  auto arguments = std::make_shared<RunArguments>();
  CLI::App* command =
      app.add_subcommand("run", "Serve a route table, or send everything to one server");
  auto* file = add_table_option(*command, arguments->file);
  auto* listen =
      command->add_option("--listen", arguments->flags.listen, "Where to listen, with no table")
          ->type_name("ADDRESS");
  auto* to = command->add_option("--to", arguments->flags.to, "The server that gets every request")
                 ->type_name("ADDRESS");
  auto* admin =
      command->add_option("--admin", arguments->flags.admin, "Where to serve metrics and probes")
          ->type_name("ADDRESS");
  config::RunFlags& flags = arguments->flags;
  auto* domain =
      command
          ->add_option("--domain", flags.domains,
                       "Serve this host over HTTPS, with an automatic certificate; may be repeated")
          ->type_name("NAME")
          ->allow_extra_args(false);
  command
      ->add_option("--listen-http", flags.listen_http, "Where to redirect to HTTPS (default: :80)")
      ->type_name("ADDRESS")
      ->needs(domain);
  command->add_option("--email", flags.email, "Where the certificate authority can reach you")
      ->type_name("ADDRESS")
      ->needs(domain);
  command
      ->add_option("--acme-directory", flags.directory, "That authority (default: Let's Encrypt)")
      ->type_name("URL")
      ->needs(domain);
  file->excludes(listen, to, admin, domain);
  listen->needs(to);
  domain->needs(to);
  command->footer(
      "Examples:\n  waypost run -c waypost.toml\n  waypost run --listen :8080 --to 127.0.0.1:3000 "
      "--admin 127.0.0.1:9901\n  waypost run --domain shop.example --to :3000");
  command->callback([arguments, listen, domain, &status] {
    if (arguments->file.empty() && listen->empty() && domain->empty())
      throw CLI::RequiredError("-c FILE, or --listen or --domain with --to,");
    status = run(*arguments, with_built_in_types());
  });
}

void add_check(CLI::App& app, ExitStatus& status) {
  auto arguments = std::make_shared<CheckArguments>();
  CLI::App* command =
      app.add_subcommand("check", "Find every error in a route table, and run its tests");
  command->add_option("file,-c,--config", arguments->file, "The route table")
      ->type_name("FILE")
      ->required();
  command->add_flag("--no-secrets", arguments->no_secrets,
                    "Allow ${env.*} and ${file.*} values to be missing");
  command->footer(
      "Examples:\n"
      "  waypost check waypost.toml\n"
      "  waypost check -c waypost.toml --no-secrets");
  command->callback([arguments, &status] { status = check(*arguments, with_built_in_types()); });
}

void add_routes(CLI::App& app, ExitStatus& status) {
  auto arguments = std::make_shared<RoutesArguments>();
  CLI::App* command =
      app.add_subcommand("routes", "List the routes in the order that they are tried");
  add_table_option(*command, arguments->file)->required();
  command->add_flag("--tree", arguments->tree, "Draw a tree of path segments");
  command->add_flag("--json", arguments->json, "Print JSON, with or without --tree");
  command->footer(
      "Examples:\n"
      "  waypost routes -c waypost.toml\n"
      "  waypost routes -c waypost.toml --tree");
  command->callback([arguments, &status] { status = routes(*arguments, for_inspection()); });
}

void add_explain(CLI::App& app, ExitStatus& status) {
  auto arguments = std::make_shared<ExplainArguments>();
  CLI::App* command =
      app.add_subcommand("explain", "Say which route takes a request, and why others do not");
  add_table_option(*command, arguments->file)->required();
  analysis::TypedRequest& request = arguments->request;
  command->add_option("method", request.method, "The request's method; GET may be left out")
      ->type_name("METHOD")
      ->required();
  auto* url = command->add_option("url", request.url, "A path with its query, or a full URL")
                  ->type_name("URL");
  command->add_option("-H,--header", request.headers, "A request header; may be repeated")
      ->type_name("'Name: value'")
      ->allow_extra_args(false);
  command
      ->add_option("--listener", request.listener,
                   "Where the request arrives (default: by the URL's port, or the first)")
      ->type_name("NAME");
  command->add_option("--client", request.client, "Where it comes from (default: 127.0.0.1)")
      ->type_name("ADDRESS");
  command->add_option("--consumer", request.consumer, "Who the route's auth plugin would find")
      ->type_name("NAME");
  command->add_option("--claim", request.claims, "One of that consumer's claims; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  command->add_option("--body", request.body, "Show each step of this body's migration")
      ->type_name("JSON");
  command
      ->add_option("--upstream-body", request.upstream_body, "The same for the upstream's answer")
      ->type_name("JSON");
  command->add_flag("--json", arguments->json, "Print JSON");
  command->footer(
      "Examples:\n"
      "  waypost explain -c waypost.toml /users/7\n"
      "  waypost explain -c waypost.toml DELETE /users/7 --consumer ann --claim roles=admin\n"
      "  waypost explain -c waypost.toml PUT https://api.example/users/7 -H 'Accept-Version: ^2'");
  command->callback([arguments, url, &status] {
    analysis::TypedRequest& typed = arguments->request;
    if (url->empty()) {
      if (http::is_token(typed.method) && typed.method != "*") throw CLI::RequiredError("url");
      typed.url = std::exchange(typed.method, "GET");
    }
    status = explain(*arguments, for_inspection());
  });
}

void add_diff(CLI::App& app, ExitStatus& status) {
  auto arguments = std::make_shared<DiffArguments>();
  CLI::App* command =
      app.add_subcommand("diff", "Show the requests that two tables treat differently");
  command->add_option("old", arguments->old_file, "The table before the change")
      ->type_name("FILE")
      ->required();
  command->add_option("new", arguments->new_file, "The table after it")
      ->type_name("FILE")
      ->required();
  analysis::TrafficSource& traffic = arguments->traffic;
  auto* logs =
      command
          ->add_option("--traffic", traffic.logs,
                       "Replay this access log, Waypost's JSON or nginx's; may be repeated")
          ->type_name("LOG")
          ->allow_extra_args(false);
  command->add_option("--host", traffic.host, "The host of the requests, if the log lacks it")
      ->type_name("NAME")
      ->needs(logs);
  command->add_option("--listener", traffic.listener, "Their listener, if the log lacks it")
      ->type_name("NAME")
      ->needs(logs);
  command->add_flag("--strict", arguments->is_strict, "Exit with 1 for a note too");
  command->add_flag("--json", arguments->json, "Print JSON");
  command->footer(
      "Exit status: 0 no change found, 1 changes, 2 a table or a log cannot be read in full.\n\n"
      "Examples:\n"
      "  waypost diff live.toml waypost.toml\n"
      "  waypost diff live.toml waypost.toml --traffic access.log.1.gz\n"
      "  waypost diff live.toml waypost.toml --json --strict");
  command->callback([arguments, &status] { status = diff(*arguments, for_inspection()); });
}

void add_changelog(CLI::App& app, ExitStatus& status) {
  auto file = std::make_shared<std::string>();
  CLI::App* command =
      app.add_subcommand("changelog", "Print the API's versions and their changes, as Markdown");
  add_table_option(*command, *file)->required();
  command->footer("Examples:\n  waypost changelog -c waypost.toml > CHANGELOG.md");
  command->callback([file, &status] { status = changelog(*file, for_inspection()); });
}

void add_import_nginx(CLI::App& formats, ExitStatus& status) {
  auto file = std::make_shared<std::string>();
  CLI::App* command =
      formats.add_subcommand("nginx", "Print a route table that does what nginx does");
  command->add_option("file", *file, "An nginx.conf, or a file of server blocks")
      ->type_name("FILE")
      ->required();
  command->footer(
      "Exit status: 0 imported, 1 an error, or a restriction was lost and its routes answer "
      "403.\n\n"
      "Examples:\n"
      "  waypost import nginx /etc/nginx/nginx.conf > waypost.toml");
  command->callback([file, &status] { status = import_nginx(*file, with_built_in_types()); });
}

void add_import(CLI::App& app, ExitStatus& status) {
  constexpr const char* kExamples =
      "Examples:\n"
      "  waypost import openapi users.yaml --upstream users > routes.d/users.toml\n"
      "  waypost import openapi users-v2.json --upstream users-v2 --version 2.0.0";
  auto arguments = std::make_shared<ImportArguments>();
  CLI::App* formats =
      app.add_subcommand("import", "Turn an API description or an nginx configuration into routes");
  formats->require_subcommand(1)->footer(
      std::string(kExamples) + "\n  waypost import nginx /etc/nginx/nginx.conf > waypost.toml");
  add_import_nginx(*formats, status);
  CLI::App* command =
      formats->add_subcommand("openapi", "Print a route for each operation, as TOML");
  command
      ->add_option("spec", arguments->spec, "OpenAPI 3.0 or 3.1, or Swagger 2.0, as JSON or YAML")
      ->type_name("FILE")
      ->required();
  command->add_option("--upstream", arguments->upstream, "The upstream that the routes name")
      ->type_name("NAME")
      ->required();
  command->add_option("--version", arguments->version, "The API version that the routes serve")
      ->type_name("VERSION");
  command->footer(kExamples);
  command->callback([arguments, &status] { status = import_openapi(*arguments); });
}

// The parser itself would only say that a command is required.
std::optional<std::string> unknown_command(const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  if (!chosen.empty()) return unknown_command(*chosen.front());
  std::vector<std::string_view> known;
  for (const CLI::App* command : app.get_subcommands({})) known.emplace_back(command->get_name());
  const std::vector<std::string> words = app.remaining();
  if (known.empty() || words.empty() || words.front().starts_with('-')) return std::nullopt;
  return "unknown command " + config::quote(words.front()) +
         config::suggestion(words.front(), known);
}

// Output often goes to a file, and one that is cut short must not pass for whole.
bool flush_output() {
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return true;
  log_error(system_error("cannot write to standard output", errno).message);
  return false;
}

ExitStatus dispatch(int argc, char** argv) {
  CLI::App app("Waypost: a reverse-proxy routing gateway and sidecar.", "waypost");
  app.set_version_flag("--version", "waypost " WAYPOST_VERSION);
  app.require_subcommand(1);
  app.footer("For a command's options and examples: waypost COMMAND --help");
  ExitStatus status = ExitStatus::kFine;
  add_run(app, status);
  add_check(app, status);
  add_routes(app, status);
  add_explain(app, status);
  add_diff(app, status);
  add_changelog(app, status);
  add_import(app, status);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (const std::optional<std::string> message = unknown_command(app)) {
      log_error(*message);
      return ExitStatus::kBadUsage;
    }
    return app.exit(error) == 0 ? ExitStatus::kFine : ExitStatus::kBadUsage;
  }
  return status;
}

}  // namespace
}  // namespace waypost::cli

int main(int argc, char** argv) {
  try {
    const waypost::cli::ExitStatus status = waypost::cli::dispatch(argc, argv);
    return static_cast<int>(waypost::cli::flush_output() ? status
                                                         : waypost::cli::ExitStatus::kFailed);
  } catch (const std::exception& error) {
    waypost::log_error(error.what());
    return static_cast<int>(waypost::cli::ExitStatus::kFailed);
  }
}
