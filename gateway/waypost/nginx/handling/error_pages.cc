#include "waypost/nginx/handling/error_pages.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "waypost/base/text.h"
#include "waypost/config/wording.h"
#include "waypost/http/syntax.h"
#include "waypost/nginx/handling/access.h"
#include "waypost/nginx/handling/statics.h"
#include "waypost/nginx/syntax/units.h"

namespace waypost::nginx {
namespace {

// The keys of the page, with a `status` if it has one of its own.
toml::Fields page_at(std::string_view argument, Walk& walk) {
  if (!argument.starts_with('/') && !argument.starts_with('@')) {
    const Reply redirect{.status = 302,
                         .location = Target::written_as(walk.variables.evaluate(argument)),
                         .directive = &walk.scope().directive};
    toml::Fields keys{{"status", "302"}};
    keys.set_all(respond_keys_for(redirect, walk));
    return keys;
  }
  Request probe = walk.request.for_probing();
  Walk page = walk.redirected(argument, probe);
  if (const std::optional<Reply>& reply = page.reply()) {
    toml::Fields keys = respond_keys_for(*reply, page);
    if (keys.empty()) throw Unsupported("its location gives no page");
    // That of a redirect counts whatever the directive says.
    keys.set(reply->location ? "status" : "own status", std::to_string(reply->status));
    return keys;
  }
  if (page.scope().handler() != nullptr)
    throw Unsupported("an error page cannot come from an upstream");
  Handling checks;
  if (!add_guards(page, checks) ||
      (!checks.guards.empty() &&
       page.scope().nearest_with({"allow", "deny", "auth_basic", "auth_request"}) == &page.scope()))
    throw Unsupported("its location has checks of its own");
  const Directive* list = page.scope().own("try_files");
  const auto file = file_for(
      list != nullptr ? page.variables.evaluate(list->argument(0)) : page.variables.target.path,
      page);
  if (!file || !file->path.is_constant()) throw Unsupported("its page is no one file");
  const std::string path = file->root + std::string(file->path.start());
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored))
    throw Unsupported("there is no file " + config::quote(path));
  return {{"file", toml::string(path)}};
}

void read_page(const Directive& directive, Walk& walk, std::map<int, toml::Fields>& pages) {
  std::span<const std::string> codes =
      std::span(directive.arguments).first(directive.arguments.size() - 1);
  const bool sets_status = codes.back().starts_with('=');
  const std::string_view status = sets_status ? std::string_view(codes.back()).substr(1) : "";
  if (sets_status) codes = codes.first(codes.size() - 1);

  toml::Fields page = page_at(directive.arguments.back(), walk);
  if (const std::string* own = page.find("own status");
      sets_status && status.empty() && page.find("status") == nullptr)
    page.set("status", own != nullptr ? *own : "200");
  page.remove("own status");
  if (!status.empty()) page.set("status", std::to_string(number_in(status, 200, 599)));
  if (toml::table(page).find("${param.") != std::string::npos)
    throw Unsupported("its page depends on the path");
  for (const std::string& code : codes) {
    if (code.starts_with("49") && code >= "494") {
      walk.translation.report.warn(directive,
                                   "loses " + code + ", which is a status of nginx's own");
    } else {
      pages.emplace(static_cast<int>(number_in(code, 400, 599)), page);
    }
  }
}

}  // namespace

void add_error_pages(Walk& walk, Handling& handling) {
  std::map<int, toml::Fields> pages;
  if (!handling.missing_file.empty()) pages[404] = handling.missing_file;
  const bool has_fallback = handling.keys.find("files") != nullptr && handling.is_proxy;
  for (const Directive* directive : walk.scope().find_all("error_page")) {
    // `files` has taken such a one for its `otherwise`.
    if (has_fallback && directive->arguments.size() == 3 && directive->argument(0) == "404" &&
        directive->argument(1) == "=")
      continue;
    walk.translation.report.attempt(*directive, [&] { read_page(*directive, walk, pages); });
  }
  if (pages.empty()) return;
  if (const auto page = pages.find(handling.fixed_status); page != pages.end())
    handling.answer(page->first, page->second);

  toml::Fields errors;
  Names statuses;
  for (const auto& [status, page] : pages)
    errors.set(statuses.emplace_back(std::to_string(status)), toml::table(page));
  handling.keys.set("errors", toml::table(errors));
  if (handling.is_proxy && walk.scope().is_on("proxy_intercept_errors"))
    handling.keys.set("intercept_errors", toml::list(statuses));
}

}  // namespace waypost::nginx
