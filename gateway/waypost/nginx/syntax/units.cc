#include "waypost/nginx/syntax/units.h"

#include <algorithm>
#include <array>
#include <span>

#include "waypost/base/text.h"
#include "waypost/config/wording.h"
#include "waypost/nginx/syntax/directive.h"

namespace waypost::nginx {
namespace {

struct Unit {
  std::string_view name;
  uint64_t worth;
};

constexpr uint64_t kDay = 86'400'000;
// Those that a table has too come first, from the least up.
constexpr size_t kTimeUnitsOfATable = 4;
constexpr auto kTimeUnits = std::to_array<Unit>({{"ms", 1},
                                                 {"s", 1000},
                                                 {"m", 60'000},
                                                 {"h", 3'600'000},
                                                 {"d", kDay},
                                                 {"w", 7 * kDay},
                                                 {"M", 30 * kDay},
                                                 {"y", 365 * kDay},
                                                 {"", 1000}});
constexpr auto kSizeUnits =
    std::to_array<Unit>({{"", 1}, {"k", 1U << 10U}, {"m", 1U << 20U}, {"g", 1U << 30U}});
constexpr auto kSizeUnitsOfATable =
    std::to_array<Unit>({{"B", 1}, {"KiB", 1U << 10U}, {"MiB", 1U << 20U}, {"GiB", 1U << 30U}});

uint64_t amount_in(std::string_view text, std::span<const Unit> units, uint64_t most,
                   std::string_view what) {
  static constexpr ByteSet kDigits(is_digit);
  static constexpr ByteSet kLetters(is_alpha);
  uint64_t sum = 0;
  std::string_view rest = text;
  do {
    const std::string_view digits = rest.substr(0, kDigits.span(rest));
    rest.remove_prefix(digits.size());
    const auto unit = std::ranges::find(units, rest.substr(0, kLetters.span(rest)), &Unit::name);
    const uint64_t count = parse_decimal(digits).value_or(UINT64_MAX);
    if (unit == units.end() || count > (most - sum) / unit->worth)
      throw Unsupported(config::quote(text) + " is not " + std::string(what));
    sum += count * unit->worth;
    rest = trim(rest.substr(unit->name.size()));
  } while (!rest.empty());
  return sum;
}

std::string spelling_in(uint64_t amount, std::span<const Unit> units) {
  const Unit& unit = *std::find_if(units.rbegin(), units.rend(),
                                   [amount](const Unit& one) { return amount % one.worth == 0; });
  return std::to_string(amount / unit.worth).append(unit.name);
}

}  // namespace

uint64_t milliseconds_in(std::string_view text) {
  return amount_in(text, kTimeUnits, 36'500 * kDay, "a time of up to 100 years");
}

uint64_t bytes_in(std::string_view text) {
  return amount_in(lowercase(text), kSizeUnits, uint64_t{1} << 60U, "a size");
}

uint64_t number_in(std::string_view text, uint64_t least, uint64_t most) {
  const std::optional<uint64_t> number = parse_decimal(text);
  if (number && *number >= least && *number <= most) return *number;
  throw Unsupported(config::quote(text) + " is not a number from " + std::to_string(least) +
                    " to " + std::to_string(most));
}

std::string duration_spelling(uint64_t milliseconds) {
  return spelling_in(milliseconds, std::span(kTimeUnits).first(kTimeUnitsOfATable));
}

std::string size_spelling(uint64_t bytes) { return spelling_in(bytes, kSizeUnitsOfATable); }

}  // namespace waypost::nginx
