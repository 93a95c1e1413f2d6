#include "waypost/nginx/model/scope.h"

#include <algorithm>
#include <iterator>

#include "waypost/config/wording.h"
#include "waypost/nginx/model/catalog.h"

namespace waypost::nginx {

Scope::Scope(const Directive& top) : directive(top) { add_all(top.block); }

Scope::Scope(Kind own_kind, const Directive& opener, const Scope& outer)
    : kind(own_kind), directive(opener), parent(&outer) {
  if (kind == Kind::kLocation) read_match();
  add_all(opener.block);
}

void Scope::add_all(const std::vector<Directive>& block) {
  static const std::map<std::string_view, Kind> kinds = {{"server", Kind::kServer},
                                                         {"location", Kind::kLocation},
                                                         {"if", Kind::kIf},
                                                         {"limit_except", Kind::kLimitExcept}};
  for (const Directive& one : block) {
    check_form(one, kind);
    if (one.name == "http") {
      add_all(one.block);
      continue;
    }
    directives.push_back(&one);
    by_name_[one.name].push_back(&one);
    if (is_script(one.name)) script.push_back(&one);
    if (is_barrier(one)) barriers.push_back(&one);

    const auto inner_kind = kinds.find(one.name);
    if (inner_kind == kinds.end()) continue;
    const Scope& child = children.emplace_back(inner_kind->second, one, *this);
    by_directive_[&one] = &child;
    if (child.kind == Kind::kLocation) file_location(child);
  }
}

void Scope::read_match() {
  std::string_view modifier = directive.arguments.size() == 2 ? directive.argument(0) : "";
  text = directive.arguments.back();
  for (const std::string_view joined : {"=", "~*", "~"}) {
    if (!modifier.empty() || !text.starts_with(joined)) continue;
    modifier = joined;
    text.erase(0, joined.size());
  }
  if (modifier == "~" || modifier == "~*") {
    match = modifier == "~" ? Match::kRegex : Match::kCaselessRegex;
  } else if (modifier == "=" || modifier == "^~") {
    match = modifier == "=" ? Match::kExact : Match::kFinalPrefix;
  } else if (!modifier.empty()) {
    throw Fault(directive.place, config::quote(modifier) + " is not a modifier of a location");
  } else if (text.starts_with('@')) {
    match = Match::kNamed;
  }
}

void Scope::file_location(const Scope& added) {
  const Place& place = added.directive.place;
  if (kind == Kind::kLocation) {
    if (match == Match::kExact || match == Match::kNamed || added.match == Match::kNamed)
      throw Fault(place, "this location cannot be inside another of that kind");
    if (!added.is_regex() && !added.text.starts_with(text))
      throw Fault(place, "this location is outside " + config::quote(text) + ", which holds it");
  }
  if (added.is_regex()) return regexes.push_back(&added);
  Locations& by_path = added.match == Match::kExact ? exact : prefixes;
  Locations& known = added.match == Match::kNamed ? named : by_path;
  if (const auto [first, is_new] = known.emplace(added.text, &added); !is_new)
    throw Fault(place, "this location is already at " + first->second->directive.place.to_string());
}

std::span<const Directive* const> Scope::all_own(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::span<const Directive* const>() : found->second;
}

const Directive* Scope::own(std::string_view name) const {
  const auto all = all_own(name);
  return all.empty() ? nullptr : all.back();
}

const Scope* Scope::nearest_with(std::initializer_list<std::string_view> names) const {
  const auto has = [this](std::string_view name) { return by_name_.contains(name); };
  if (std::ranges::any_of(names, has)) return this;
  return parent == nullptr ? nullptr : parent->nearest_with(names);
}

std::span<const Directive* const> Scope::find_all(std::string_view name) const {
  const Scope* nearest = nearest_with({name});
  return nearest == nullptr ? std::span<const Directive* const>() : nearest->all_own(name);
}

const Directive* Scope::find(std::string_view name) const {
  const auto all = find_all(name);
  return all.empty() ? nullptr : all.back();
}

std::string_view Scope::value(std::string_view name) const {
  const Directive* found = find(name);
  return found == nullptr ? "" : found->argument(0);
}

const Directive* Scope::handler() const {
  if (location().kind != Kind::kLocation) return nullptr;
  const auto found = std::ranges::find_if(directives, is_handler, &Directive::name);
  if (found != directives.end()) return *found;
  return kind == Kind::kLocation ? nullptr : parent->handler();
}

Directives all_named(const Scope& scope, std::string_view name) {
  Directives found(scope.all_own(name).begin(), scope.all_own(name).end());
  for (const Scope& child : scope.children)
    std::ranges::copy(all_named(child, name), std::back_inserter(found));
  return found;
}

bool passes_on(const Scope* location) {
  const Directive* handler = location != nullptr ? location->handler() : nullptr;
  return handler != nullptr && handler->name.ends_with("_pass");
}

}  // namespace waypost::nginx
