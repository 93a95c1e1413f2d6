#pragma once

#include <cstdint>
#include <initializer_list>
#include <list>
#include <map>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/base/pinned.h"

#include "waypost/nginx/syntax/directive.h"

namespace waypost::nginx {

using Directives = std::vector<const Directive*>;

// A block that has settings of its own, and inherits the rest.
class Scope : Pinned {
 public:
  // kHttp also has what stands outside `http`.
  enum class Kind : uint8_t { kHttp, kServer, kLocation, kIf, kLimitExcept };
  // How a location takes requests.
  enum class Match : uint8_t { kPrefix, kFinalPrefix, kExact, kRegex, kCaselessRegex, kNamed };
  using Locations = std::map<std::string, const Scope*, std::less<>>;

  // The directives must outlive it. Throws a Fault.
  explicit Scope(const Directive& top);
  Scope(Kind own_kind, const Directive& opener, const Scope& outer);

  // The last of this block's own, or null; and all of them.
  const Directive* own(std::string_view name) const;
  std::span<const Directive* const> all_own(std::string_view name) const;
  // The same from the nearest block that has any, as nginx inherits them.
  const Directive* find(std::string_view name) const;
  std::span<const Directive* const> find_all(std::string_view name) const;
  // The nearest block that has one of these, or null.
  const Scope* nearest_with(std::initializer_list<std::string_view> names) const;
  // The first argument of find(), or empty.
  std::string_view value(std::string_view name) const;
  bool is_on(std::string_view name) const { return value(name) == "on"; }

  // This one, or the one that this `if` or `limit_except` is in.
  const Scope& location() const { return kind > Kind::kLocation ? *parent : *this; }
  bool is_regex() const { return match == Match::kRegex || match == Match::kCaselessRegex; }
  // What passes its requests on, such as a `proxy_pass`, or null. A location inherits none.
  const Directive* handler() const;
  const Scope& inner(const Directive& opener) const { return *by_directive_.at(&opener); }

  Kind kind = Kind::kHttp;
  const Directive& directive;
  const Scope* parent = nullptr;
  // All of its own, in order; those of the rewrite module; and those that restrict access in a way
  // that a table cannot.
  Directives directives;
  Directives script;
  Directives barriers;
  std::list<Scope> children;

  // For a location.
  Match match = Match::kPrefix;
  std::string text;

  // Those directly in it. The last are in order.
  Locations exact;
  Locations prefixes;
  Locations named;
  std::vector<const Scope*> regexes;

 private:
  void add_all(const std::vector<Directive>& block);
  void read_match();
  void file_location(const Scope& added);

  std::map<std::string_view, Directives> by_name_;
  std::map<const Directive*, const Scope*> by_directive_;
};

// In this block, and in any within it.
Directives all_named(const Scope& scope, std::string_view name);

// Whether it is a location with a `proxy_pass` or the like of its own. It may be null.
bool passes_on(const Scope* location);

}  // namespace waypost::nginx
