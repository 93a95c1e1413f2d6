#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "waypost/config/settings.h"

// The order in which the router tries routes, spelt out so that it can be listed and explained.
namespace waypost::analysis {

// How closely the conditions name the request's host, or with no request any. Higher goes first.
size_t host_standing(const routing::Conditions& conditions, const routing::Request* request);

// The steps of precedence, first to last.
enum class Criterion : uint8_t {
  kListener,
  kHost,
  kPath,
  kVersion,
  kPriority,
  kPathRegex,
  kMethod,
  kHeaders,
  kQuery,
  kText
};

// One route's place in that order. It borrows the rule.
class Standing {
 public:
  // A route with several hosts or an optional segment has several places. `request`, which the
  // route must fit, picks one; without it, the best host and the whole pattern count.
  Standing(const routing::Rule& rule, const routing::RouterOptions& options,
           const routing::Request* request = nullptr);

  // The first step that tells the two apart.
  Criterion first_difference(const Standing& other) const;
  bool goes_before(const Standing& other) const;

 private:
  // A kind, literal bytes (negated), and a static segment's text. Lower goes first.
  using Step = std::tuple<int, std::ptrdiff_t, std::string>;

  const routing::Rule* rule_;
  size_t host_ = 0;
  std::vector<Step> path_;
  int method_ = 0;
};

std::vector<const config::RouteSettings*> routes_by_precedence(const config::Settings& settings);

}  // namespace waypost::analysis
