// Each of the input's first lines is tried as a version and as a range.

#include "waypost/routing/semver.h"

#include <algorithm>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "require.h"
#include "targets.h"
#include "url_text.h"

namespace waypost::fuzz {
namespace {

using routing::Range;
using routing::Version;

constexpr size_t kMostLines = 5;

// Semantic Versioning's precedence as a key to sort by, which makes it a total order.
auto precedence_of(const Version& version) {
  std::vector<std::tuple<bool, size_t, std::string_view>> identifiers;
  for (const std::string_view identifier : split(version.prerelease(), '.')) {
    const bool is_number = std::ranges::all_of(identifier, is_digit);
    identifiers.emplace_back(!is_number, is_number ? identifier.size() : 0, identifier);
  }
  return std::tuple(version.numbers(), version.prerelease().empty(), identifiers);
}

void check_version_text(const Version& version) {
  const auto [major, minor, patch] = version.numbers();
  std::string text =
      std::to_string(major) + '.' + std::to_string(minor) + '.' + std::to_string(patch);
  if (!version.prerelease().empty()) text.append("-").append(version.prerelease());
  require_same(text, split(version.text(), '+').front(), "a version's parts make up its text");
  const Result<Version> again = Version::parse(version.text());
  require(again && *again == version && again->text() == version.text(),
          "a version's text reads back the same");
}

// Says nothing of a range that is too long to be read.
void require_verdict(const std::string& text, const Version& version, bool is_contained) {
  if (text.size() > Range::kMaxLength) return;
  const std::optional<Range> range = Range::parse(text);
  require(range && range->contains(version) == is_contained, "a range holds what it says",
          text + " with " + version.text());
}

void check_versions(const Version& a, const Version& b) {
  require((a <=> b) == (precedence_of(a) <=> precedence_of(b)), "versions are in order");
  const bool is_eligible =
      b.prerelease().empty() || (!a.prerelease().empty() && a.numbers() == b.numbers());
  require_verdict(a.text(), b, b == a);
  require_verdict(">" + a.text(), b, is_eligible && b > a);
  require_verdict(">=" + a.text(), b, is_eligible && b >= a);
  require_verdict("<" + a.text(), b, is_eligible && b < a);
  require_verdict("<=" + a.text(), b, is_eligible && b <= a);
  const bool is_same_major = a.numbers()[0] == b.numbers()[0];
  require_verdict("~" + a.text(), b,
                  is_eligible && b >= a && is_same_major && a.numbers()[1] == b.numbers()[1]);
  if (a.numbers()[0] > 0)
    require_verdict("^" + a.text(), b, is_eligible && b >= a && is_same_major);
}

void check_ranges(const std::string& first, const std::string& second, const Version& version) {
  const std::optional<Range> a = Range::parse(first);
  const std::optional<Range> b = Range::parse(second);
  if (!a || !b) return;
  require_verdict(first + " || " + second, version, a->contains(version) || b->contains(version));
  // Alternatives and hyphen ranges do not join, and either side may let a pre-release in.
  const std::string both = first + ' ' + second;
  if (both.find_first_of("|-") == std::string::npos)
    require_verdict(both, version, a->contains(version) && b->contains(version));
}

}  // namespace

void fuzz_semver(std::string_view input) {
  std::vector<Version> versions;
  std::vector<std::string> ranges;
  for (size_t i = 0; i < kMostLines && !input.empty(); ++i) {
    const std::string_view line = take_until(input, '\n');
    if (const Result<Version> version = Version::parse(line)) versions.push_back(*version);
    if (Range::parse(line)) ranges.emplace_back(line);
  }
  for (const Version& version : versions) {
    check_version_text(version);
    for (const Version& other : versions) check_versions(version, other);
    for (size_t i = 1; i < ranges.size(); ++i) check_ranges(ranges[i - 1], ranges[i], version);
  }
}

}  // namespace waypost::fuzz
