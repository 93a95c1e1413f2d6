#include "waypost/nginx/model/translation.h"

#include <algorithm>

#include "waypost/base/text.h"
#include "waypost/routing/text/regex.h"

namespace waypost::nginx {
namespace {

constexpr size_t kMostSteps = 20'000'000;

void add_set_variables(const Scope& scope, std::set<std::string>& names) {
  for (const Directive* set : scope.all_own("set")) {
    if (!set->argument(0).starts_with('$'))
      throw Fault(set->place, R"("set" takes a variable and then its value)");
    names.insert(lowercase(set->argument(0).substr(1)));
  }
  for (const Scope& child : scope.children) add_set_variables(child, names);
}

template <typename Map>
const Directive* named_in(const Map& all, std::string_view name) {
  const auto found = all.find(lowercase(name));
  return found == all.end() ? nullptr : found->second;
}

template <typename Map, typename Make>
const Expression& made_once(Map& known, std::string_view text, bool is_caseless, Make make) {
  const std::pair key(std::string(text), is_caseless);
  const auto found = known.find(key);
  return (found != known.end() ? found : known.emplace(key, make(text, is_caseless)).first)->second;
}

}  // namespace

Translation::Translation(const Scope& top, const std::filesystem::path& folder)
    : http(top), folder_(std::filesystem::absolute(folder.empty() ? "." : folder)) {
  add_set_variables(http, set_variables);
  for (const Directive* upstream : http.all_own("upstream"))
    upstream_blocks_[lowercase(upstream->argument(0))] = upstream;
  for (const Directive* map : http.all_own("map")) {
    if (!map->argument(1).starts_with('$'))
      throw Fault(map->place, "a map's second argument is a variable");
    maps_[lowercase(map->argument(1).substr(1))] = map;
  }
}

const Directive* Translation::upstream_named(std::string_view name) const {
  return named_in(upstream_blocks_, name);
}

const Directive* Translation::map_named(std::string_view name) const {
  return named_in(maps_, name);
}

std::string Translation::path_of(std::string_view written) const {
  if (written.find('$') != std::string_view::npos) throw Unsupported("its path has a variable");
  std::string path = (folder_ / written).lexically_normal();
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

const Expression& Translation::regex(std::string_view text, bool is_caseless) {
  return made_once(regexes_, text, is_caseless, Expression::from_pcre);
}

const Expression& Translation::guarding_regex(std::string_view text, bool is_caseless) {
  std::string wider;
  while (!text.empty()) {
    const std::string_view token =
        text.substr(0, std::max<size_t>(routing::regex_token_length(text), 1));
    if (token == "$" && !wider.ends_with(".*)")) wider += R"(\n?)";
    wider += token;
    text.remove_prefix(token.size());
  }
  return regex(wider, is_caseless);
}

const Expression& Translation::equal_to(std::string_view text, bool is_caseless) {
  return made_once(literals_, text, is_caseless, Expression::equal_to);
}

void Translation::count_step(const Directive& where) {
  if (++steps_ > kMostSteps)
    throw Fault(
        where.place,
        "the locations and conditions combine in too many ways; import one server at a time");
}

}  // namespace waypost::nginx
