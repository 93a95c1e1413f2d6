#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/base/arena.h"
#include "waypost/routing/request.h"
#include "waypost/routing/rule.h"

namespace waypost::routing {

struct RouterOptions {
  // Applies to a pattern's literal text. Constraints and parameter values keep their case.
  bool ignore_case = false;
  bool ignore_trailing_slash = false;
  // Empty turns either off.
  std::string version_header = "Accept-Version";
  std::string version_query;
  // A text that Range::parse accepts, or a date. Empty, or for versions of the other kind, it is
  // the oldest live date, or the newest release of the lowest live major. "*" suits both kinds.
  std::string default_range;
  // Of a media type in Accept, which counts after the header. Empty for none.
  std::string media_parameter;
  // The router leaves this to whoever knows the caller's claims.
  std::string version_claim;
};

enum class Outcome : uint8_t {
  kMatched,
  kNotFound,          // 404
  kMethodNotAllowed,  // 405, or 204 for OPTIONS
  kNoSuchVersion,     // 406
  kMalformedRange,    // 400
  kGone,              // 410
};

// A request's fate. Its views are of the request, the arena and the chosen Rule, never the Router.
struct Match {
  Outcome outcome = Outcome::kNotFound;
  // Whether versioned rules had a say in the answer, so that the version header belongs in Vary.
  bool varies_by_version = false;
  // For kMatched and kGone: the rule's place in the list that the Router was given.
  uint32_t rule = 0;
  // For kMatched and kGone, in the pattern's order. An optional one that is absent is left out.
  std::span<const Parameter> parameters;
  // For a prefix rule: path.forward() in two parts. `prefix` has no trailing slash, so it is empty
  // for the prefix `/`; `rest` is empty or starts with a slash.
  std::string_view prefix;
  std::string_view rest;
  // For kMethodNotAllowed: the value of Allow.
  std::string_view allow;
  // For kNoSuchVersion: the live versions, lowest first.
  std::span<const std::string_view> available;
  // For kMatched: whether the request itself has said which version it wants.
  bool names_version = false;
  // For kMalformedRange and kNoSuchVersion: whether the versions are dates.
  bool wants_date = false;
};

// Two rules that nothing tells apart, or a date and a semantic version on one pattern, by their
// places in the list; first < second.
struct Conflict {
  uint32_t first;
  uint32_t second;

  auto operator<=>(const Conflict&) const = default;
};

struct Trie;

// Finds the rule for a request. Immutable, so any number of threads may use one. It borrows the
// rules, which must outlive it and stay where they are; the list of pointers need not.
class Router {
 public:
  explicit Router(std::span<const Rule* const> rules, const RouterOptions& options = {});

  // Takes memory from the arena alone, but for what RE2 needs where a regex is not a simple one.
  Match match(const Request& request, Arena& arena) const;

  // Sorted. A table with any should be refused.
  const std::vector<Conflict>& conflicts() const;
  const RouterOptions& options() const;

 private:
  std::shared_ptr<const Trie> trie_;
};

// How a condition reads a header or query field that is repeated.
enum class Repeated : uint8_t { kAnyValue, kAllValues };

// Whether one rule's pattern and conditions hold. Its version and sunset play no part.
bool matches(const Rule& rule, const Request& request, const RouterOptions& options, Arena& arena,
             Repeated repeated = Repeated::kAnyValue);

}  // namespace waypost::routing
