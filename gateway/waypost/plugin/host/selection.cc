#include "waypost/plugin/host/selection.h"

#include <algorithm>

#include "waypost/base/text.h"
#include "waypost/http/syntax.h"
#include "waypost/routing/claims.h"

namespace waypost::plugin {
namespace {

using config::Selector;
using Selectors = std::vector<Selector>;

// Holds one request against selectors. `Fits` says whether a pattern takes its path.
template <typename Fits>
class Selection {
 public:
  Selection(const routing::Request& request, const Caller& caller, Fits fits, Arena& arena)
      : request_(request), caller_(caller), fits_(fits), arena_(arena) {}

  bool applies(const config::PluginSettings& plugin) const {
    return (plugin.only_if.empty() || may_meet(plugin.only_if)) && !surely_meets(plugin.unless);
  }

  bool permits(const config::AccessRules& rules) const {
    return (rules.allow.empty() || surely_meets(rules.allow)) && !may_meet(rules.deny);
  }

  bool may_refuse(const config::PluginSettings& plugin) const {
    return applies(plugin) && (plugin.traits.access.empty() || !permits(plugin.traits.access));
  }

  // A field that is repeated must have no other value, and one that is not known does not count.
  bool surely_meets(const Selectors& selectors) const {
    return std::ranges::any_of(selectors, [this](const Selector& selector) {
      return (!request_.preflight || selector.rule.conditions.headers.empty()) &&
             holds(selector.rule, routing::Repeated::kAllValues) && is_caller(selector, false);
    });
  }

 private:
  bool may_meet(const Selectors& selectors) const {
    return std::ranges::any_of(selectors, [this](const Selector& selector) {
      return holds(selector.rule, routing::Repeated::kAnyValue) && is_caller(selector, true);
    });
  }

  bool holds(const routing::Rule& rule, routing::Repeated repeated) const {
    return fits_(rule.pattern) &&
           routing::conditions_hold(rule.conditions, request_, repeated, arena_);
  }

  bool is_caller(const Selector& selector, bool if_unknown) const {
    const auto has_address = [&](const net::IpNetwork& block) {
      return caller_.address != nullptr ? block.contains(*caller_.address) : if_unknown;
    };
    if (!selector.clients.empty() && std::ranges::none_of(selector.clients, has_address))
      return false;
    if (!selector.tests_consumer()) return true;
    if (caller_.identity == nullptr) return if_unknown;
    const auto has_claim = [this](const routing::FieldCondition& test) {
      return routing::claim_holds(test, caller_.identity->claim(test.name));
    };
    return (selector.consumers.empty() ||
            std::ranges::count(selector.consumers, caller_.consumer) > 0) &&
           std::ranges::all_of(selector.claims, has_claim);
  }

  const routing::Request& request_;
  const Caller& caller_;
  Fits fits_;
  Arena& arena_;
};

auto exact_selection(const routing::Request& request, const Caller& caller,
                     routing::Leniency leniency, Arena& arena) {
  const auto fits = [&request, leniency](const routing::Pattern& pattern) {
    return routing::pattern_matches(pattern, request.path, leniency);
  };
  return Selection(request, caller, fits, arena);
}

// A looser spelling takes no exemption away, so only an `if` or a `deny` can make the difference.
bool spelling_matters(const config::PluginSettings& plugin, const routing::RequestPath& path,
                      const routing::ReadingScope& scope) {
  const auto fits_only_loosely = [&](const Selector& selector) {
    return routing::pattern_matches(selector.rule.pattern, path, routing::kLeniencies.back()) &&
           !routing::pattern_matches(selector.rule.pattern, path, scope.exact);
  };
  return scope.has_spellings && (std::ranges::any_of(plugin.only_if, fits_only_loosely) ||
                                 std::ranges::any_of(plugin.traits.access.deny, fits_only_loosely));
}

bool separators_matter(const config::PluginSettings& plugin, const routing::Request& request,
                       const Caller& caller, const routing::ReadingScope& scope, Arena& arena) {
  if (!scope.has_other_separators(request.path)) return false;
  const auto names_them = [&](const routing::Pattern& pattern) {
    return routing::pattern_matches(pattern, request.path, scope.exact) &&
           routing::names_separators(pattern, request.path);
  };
  const Selection by_name(request, caller, names_them, arena);
  const config::AccessRules& access = plugin.traits.access;
  return !by_name.surely_meets(plugin.unless) &&
         (!access.deny.empty() || !by_name.surely_meets(access.allow));
}

}  // namespace

bool applies(const config::PluginSettings& plugin, const routing::Request& request,
             const Caller& caller, const routing::RouterOptions& options, Arena& arena) {
  return exact_selection(request, caller, options, arena).applies(plugin);
}

bool permits(const config::PluginSettings& plugin, const routing::Request& request,
             const Caller& caller, const routing::RouterOptions& options, Arena& arena) {
  return exact_selection(request, caller, options, arena).permits(plugin.traits.access);
}

bool may_refuse(const config::PluginSettings& plugin, const routing::Reading& reading,
                const Caller& caller, Arena& arena) {
  const auto fits = [&reading](const routing::Pattern& pattern) { return reading.fits(pattern); };
  return Selection(reading.request(), caller, fits, arena).may_refuse(plugin);
}

bool is_dodged(const config::PluginSettings& plugin, const routing::Request& request,
               const Caller& caller, const routing::ReadingScope& scope, Arena& arena) {
  if (!plugin.is_guard()) return false;
  const bool by_spelling = spelling_matters(plugin, request.path, scope);
  const bool by_separators = separators_matter(plugin, request, caller, scope, arena);
  if ((!by_spelling && !by_separators) ||
      exact_selection(request, caller, scope.exact, arena).may_refuse(plugin))
    return false;
  const auto may_refuse_a_spelling = [&](const routing::Request& other, Arena& space) {
    return std::ranges::any_of(scope.leniencies(), [&](routing::Leniency leniency) {
      return may_refuse(plugin, routing::Reading(other, scope, leniency), caller, space);
    });
  };
  return (by_spelling && may_refuse_a_spelling(request, arena)) ||
         (by_separators && routing::any_separator_reading(request, may_refuse_a_spelling));
}

void remove_fields(const std::vector<std::string>& names, http::Headers& fields) {
  for (const std::string& name : names) {
    const auto is_named = [&name](const http::Field& field) {
      return http::is_spelling_of(field.name, name);
    };
    if (std::ranges::any_of(fields, is_named)) fields.remove_if(is_named);
  }
}

}  // namespace waypost::plugin
