// How nginx chooses a location, and chooses again after a rewrite.
#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/config/wording.h"
#include "waypost/nginx/model/catalog.h"
#include "waypost/nginx/walk/walk.h"

namespace waypost::nginx {
namespace {

std::set<std::string> methods_exempt_from(const Directive& limit) {
  std::set<std::string> methods;
  for (const std::string& method : limit.arguments) methods.insert(uppercase(method));
  if (methods.contains("GET")) methods.insert("HEAD");
  return methods;
}

// Those whose text starts so, but for one that is no more.
std::vector<const Scope*> locations_beyond(const Scope::Locations& all, std::string_view start) {
  std::vector<const Scope*> found;
  for (auto at = all.upper_bound(start); at != all.end() && at->first.starts_with(start); ++at)
    found.push_back(at->second);
  return found;
}

const Scope* location_at(const Scope::Locations& all, std::string_view text) {
  const auto found = all.find(text);
  return found == all.end() ? nullptr : found->second;
}

}  // namespace

Walk::Walk(const Walk& from, Request& other)
    : translation(from.translation),
      request(other),
      variables(from.variables.of(other)),
      server_(from.server_),
      scope_(from.server_),
      is_internal_(true),
      redirects_(from.redirects_ + 1) {}

void Walk::start() {
  run(*server_);
  settle(nullptr);
}

Walk Walk::redirected(Target target, Request& other) const {
  Walk next(*this, other);
  next.variables.target = std::move(target);
  next.start();
  return next;
}

Walk Walk::redirected(std::string_view argument, Request& other) const {
  Walk next(*this, other);
  if (!argument.starts_with('@'))
    return redirected(Target::written_as(next.variables.evaluate(argument)), other);
  const Scope* named = location_at(server_->named, argument);
  if (named == nullptr) throw Unsupported("there is no location " + config::quote(argument));
  next.settle(named);
  return next;
}

void Walk::settle(const Scope* named) {
  for (; !reply_; named = nullptr, ++redirects_) {
    scope_ = named != nullptr ? named : server_;
    has_new_path_ = false;
    is_in_location_ = named == nullptr;
    if (named == nullptr) find_location(*server_);
    if (scope_ == server_ || reply_) break;
    translation.reached.insert(scope_);
    if (is_going_round()) {
      reply_ = {.status = 500};
    } else if (!is_internal_ && scope_->find("internal") != nullptr) {
      reply_ = {.status = 404};
    } else if (const Directive* limit = scope_->own("limit_except")) {
      if (!request.has_method_among(methods_exempt_from(*limit))) scope_ = &scope_->inner(*limit);
    }
    if (!reply_) run(*scope_);
    if (!has_new_path_) break;
  }
  if (is_barred()) reply_ = {.status = Reply::kClosed};
}

// The nearest directive of each name counts.
bool Walk::is_barred() {
  std::set<std::string_view> lifted;
  for (const Scope* block = scope_; block != nullptr; block = block->parent) {
    for (const Directive* barrier : block->barriers) {
      if (barrier->argument(0) == "off") lifted.insert(barrier->name);
      if (!lifted.contains(barrier->name)) return true;
    }
  }
  return false;
}

bool Walk::find_location(const Scope& level) {
  bool tries_regexes = true;
  const bool has_decided = translation.report.attempt(level.directive, [&] {
    if (const Scope* exact = find_exact(level)) {
      scope_ = exact;
    } else if (redirect_to_slash(level)) {
      return;
    } else if (const Scope* prefix = find_prefix(level)) {
      scope_ = prefix;
      tries_regexes = prefix->match != Scope::Match::kFinalPrefix;
    }
  });
  if (!has_decided) reply_ = {.status = Reply::kNotCarriedOver};
  if (reply_ || scope_->match == Scope::Match::kExact) return true;
  if (scope_ != &level && find_location(*scope_)) return true;
  if (!tries_regexes) return false;

  const size_t taker = request.scan(level.regexes.size(), [&](size_t place) {
    return takes_by_regex(*level.regexes[place]) ? Effect::kEndsTheList : Effect::kNone;
  });
  if (taker == level.regexes.size()) return false;
  scope_ = level.regexes[taker];
  translation.reached.insert(scope_);
  if (!reply_) find_location(*scope_);
  return true;
}

// The request's own path needs no test, since its region is that of its location.
const Scope* Walk::find_exact(const Scope& level) {
  if (level.exact.empty()) return nullptr;
  const Text path = request.resolved(variables.target.path);
  if (path.is_constant()) return location_at(level.exact, path.start());
  if (path == Text::path()) return nullptr;
  std::vector<const Scope*> rivals = locations_beyond(level.exact, path.start());
  if (const Scope* shortest = location_at(level.exact, path.start())) rivals.push_back(shortest);
  const auto found = std::ranges::find_if(rivals, [&](const Scope* one) {
    return request.matches(path, translation.equal_to(one->text));
  });
  return found == rivals.end() ? nullptr : *found;
}

const Scope* Walk::find_prefix(const Scope& level) {
  if (level.prefixes.empty()) return nullptr;
  const Text path = request.resolved(variables.target.path);
  std::string_view known = path == Text::path() ? request.region().text : path.start();
  if (!path.is_constant() && path != Text::path()) {
    const std::vector<const Scope*> longer = locations_beyond(level.prefixes, known);
    // Each comes after those that it starts with.
    const auto found = std::find_if(longer.rbegin(), longer.rend(), [&](const Scope* one) {
      translation.count_step(one->directive);
      return request.matches(path, Expression::starting_with(one->text));
    });
    if (found != longer.rend()) return *found;
  }
  for (; !known.empty(); known.remove_suffix(1)) {
    if (const Scope* location = location_at(level.prefixes, known)) return location;
  }
  return location_at(level.prefixes, "");
}

// As from `/api` to a `location /api/` that passes requests on.
bool Walk::redirect_to_slash(const Scope& level) {
  Text path = request.resolved(variables.target.path);
  if (!path.is_constant() && path != Text::path()) {
    std::vector<const Scope*> rivals = locations_beyond(level.exact, path.start());
    std::ranges::copy(locations_beyond(level.prefixes, path.start()), std::back_inserter(rivals));
    const auto bare = [](const Scope* one) { return one->text.substr(0, one->text.size() - 1); };
    const auto found = std::ranges::find_if(rivals, [&](const Scope* one) {
      return one->text.ends_with('/') && passes_on(one) &&
             request.matches(path, translation.equal_to(bare(one)));
    });
    if (found != rivals.end()) path = Text(bare(*found));
  }
  if (!path.is_constant() || level.prefixes.contains(path.start())) return false;
  const std::string folder = std::string(path.start()) + '/';
  const Scope* exact = location_at(level.exact, folder);
  const Scope* prefix = location_at(level.prefixes, folder);
  if (!passes_on(exact) && !passes_on(prefix)) return false;
  scope_ = exact != nullptr ? exact : prefix;
  reply_ = {.status = 301,
            .location = Target{Text(variables.target.path).append("/"), variables.target.query}};
  return true;
}

// Where there is no telling what it takes, it takes all that it might, and refuses that.
bool Walk::takes_by_regex(const Scope& location) {
  translation.count_step(location.directive);
  const bool is_caseless = location.match == Scope::Match::kCaselessRegex;
  const Expression& regex = may_restrict(location)
                                ? translation.guarding_regex(location.text, is_caseless)
                                : translation.regex(location.text, is_caseless);
  std::string doubt = regex.inexactness();
  try {
    if (!variables.matches(variables.target.path, regex)) return false;
  } catch (const Unsupported&) {
    doubt = "there is no telling whether it takes a path that a rewrite has made";
  }
  if (doubt.empty()) return true;
  if (may_restrict(location)) {
    translation.report.close(location.directive, doubt);
    reply_ = {.status = Reply::kClosed};
  } else {
    translation.report.warn(location.directive,
                            "is not carried over: " + doubt + "; all that it might take gets 501");
    reply_ = {.status = Reply::kNotCarriedOver};
  }
  return true;
}

}  // namespace waypost::nginx
