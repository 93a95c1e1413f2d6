#include "waypost/config/routes/error_pages.h"

#include <utility>

#include "waypost/base/text.h"
#include "waypost/config/reader/load_context.h"
#include "waypost/config/respond.h"

namespace waypost::config {
namespace {

std::vector<const routing::Rule*> rules_of(const std::vector<GroupErrors::Scope>& scopes) {
  std::vector<const routing::Rule*> rules;
  rules.reserve(scopes.size());
  for (const GroupErrors::Scope& scope : scopes) rules.push_back(&scope.rule);
  return rules;
}

}  // namespace

ErrorPages read_route_error_pages(const Value& section) {
  ErrorPages pages;
  for (const Value& entry : section.table().entries()) {
    const uint64_t status = parse_decimal(entry.key()).value_or(0);
    if (entry.key().size() != 3 || status < 400 || status > 599) {
      entry.key_error("expected a status from 400 to 599, as in [errors.404]");
      continue;
    }
    Table table = entry.table();
    Respond& page = pages[static_cast<int>(status)];
    page.status = static_cast<uint16_t>(status);
    respond_keys().read_into(table, page);
  }
  return pages;
}

ErrorPages read_shared_error_pages(const Value& section) {
  Transcript transcript;
  ErrorPages pages = read_route_error_pages(section.recorded_in(transcript));
  for (const ParameterUse& use : transcript.parameters)
    use.value.error("an error page belongs to no route, so it cannot use " + use.spelling());
  return pages;
}

Shape error_pages_shape() {
  Shape shape = takes::map(takes::table(respond_keys())).shape;
  shape.name_pattern = "^[45][0-9]{2}$";
  return shape;
}

uint64_t error_pages_digest(const ErrorPages& pages) {
  return digest_of_list(pages, [](const auto& page) {
    return digest_of(page.first, respond_keys().digests(page.second));
  });
}

GroupErrors::GroupErrors(std::vector<Scope> scopes, routing::Leniency leniency)
    : scopes_(std::move(scopes)), index_(rules_of(scopes_), leniency) {}

const Respond* GroupErrors::page_for(int status, const routing::Request& request,
                                     Arena& arena) const {
  const Respond* found = nullptr;
  index_.for_each_fit(request, arena, [&](uint32_t index) {
    const ErrorPages& pages = *scopes_[index].pages;
    if (const auto page = pages.find(status); page != pages.end()) found = &page->second;
    return found != nullptr;
  });
  return found;
}

}  // namespace waypost::config
