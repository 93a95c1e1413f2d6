#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "waypost/base/result.h"
#include "waypost/config/keys.h"
#include "waypost/config/sections/listeners.h"
#include "waypost/routing/rule.h"

namespace waypost::config {

// One method's name, in any letter case.
Result<std::string> parse_method(std::string_view text);

using Patterns = std::span<const routing::Pattern>;

// `path`, `prefix` and `path_regex`, which the readers of routes and of selectors each read in
// their own way.
const Keys<Patterns>& pattern_keys();
std::vector<routing::PathRegex> read_path_regexes(const Value& list);
// Nothing after an error, which is reported at `where`.
std::optional<routing::Pattern> narrowed(const routing::Pattern& pattern,
                                         const std::vector<routing::PathRegex>& regexes,
                                         const Value& where);

enum class FieldSource : uint8_t { kHeader, kQuery, kClaim };

Shape field_tests_shape(FieldSource source);
uint64_t field_tests_digest(const std::vector<routing::FieldCondition>& tests);
std::vector<routing::FieldCondition> read_claim_tests(const Value& section);

const Keys<routing::Conditions, ListenerCatalog>& condition_keys();

// The hosts are sorted.
routing::Conditions read_conditions(Table& table, ListenerCatalog& listeners);

}  // namespace waypost::config
