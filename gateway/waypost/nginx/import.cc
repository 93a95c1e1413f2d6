#include "waypost/nginx/import.h"

#include <algorithm>
#include <memory>

#include "waypost/nginx/model/catalog.h"
#include "waypost/nginx/model/translation.h"
#include "waypost/nginx/site/groups.h"
#include "waypost/nginx/site/listeners.h"
#include "waypost/nginx/site/sections.h"
#include "waypost/nginx/site/writer.h"
#include "waypost/nginx/syntax/includes.h"

namespace waypost::nginx {
namespace {

bool has_guards(const Group& group) {
  return std::ranges::any_of(group.routes, [](const Route& route) {
    return route.handling.is_blocking || !route.handling.guards.empty();
  });
}

// Returns whether some request comes to it, or to one inside it.
bool report_unreached(const Scope& scope, Translation& translation) {
  bool is_reached = translation.reached.contains(&scope);
  for (const Scope& child : scope.children) {
    if (child.kind == Scope::Kind::kLocation)
      is_reached = report_unreached(child, translation) || is_reached;
  }
  if (!is_reached && scope.kind == Scope::Kind::kLocation)
    translation.report.warn(scope.directive,
                            "is left out: no request that is carried over comes to it");
  return is_reached;
}

Imported translate(const Directive& top, const std::string& file) {
  const Scope http(top);
  Translation translation(http, configuration_folder(file));
  report_strangers(http, translation.report);
  check_client_addresses(translation);
  const std::vector<Listener> listeners = listeners_of(translation);
  if (listeners.empty()) {
    const std::vector<const Remark*> remarks = translation.report.within(top);
    const auto reason = std::ranges::find(remarks, Remark::Kind::kWarning, &Remark::kind);
    throw Fault(reason == remarks.end() ? top.place : (*reason)->place,
                "there is no HTTP server to import" +
                    (reason == remarks.end() ? "" : ": " + (*reason)->text));
  }
  const std::vector<Group> groups = groups_of(listeners, translation);
  for (const Scope& server : http.children) report_unreached(server, translation);
  const std::string sections = sections_of(translation, std::ranges::any_of(groups, has_guards));

  Imported imported{.toml = write_table(listeners, groups, sections, translation)};
  for (const Remark* remark : translation.report.within(top)) imported.remarks.push_back(*remark);
  return imported;
}

}  // namespace

Imported import_table(std::string_view text, const std::string& file) {
  Directive top{.name = "http", .place = {std::make_shared<std::string>(file), 1}};
  try {
    top.block = read_configuration(text, file);
    return translate(top, file);
  } catch (const Fault& fault) {
    return {.error = fault};
  } catch (const Unsupported& reason) {
    return {.error =
                Fault(top.place, std::string("the table cannot be written: ") + reason.what())};
  }
}

}  // namespace waypost::nginx
