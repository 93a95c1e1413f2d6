#include "waypost/routing/index/path_regex_index.h"

#include <algorithm>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include "waypost/routing/trie/arena_list.h"

namespace waypost::routing {

std::unique_ptr<const PathRegexIndex> PathRegexIndex::of(std::span<const Rule* const> rules,
                                                         Leniency leniency) {
  std::unordered_map<const Constraint*, size_t> sharers;
  for (const Rule* rule : rules) {
    for (const PathRegex& regex : rule->pattern.regexes()) ++sharers[&regex.constraint()];
  }
  if (sharers.size() < RegexSet::kWorthwhileSize) return nullptr;

  std::unique_ptr<PathRegexIndex> index(new PathRegexIndex);
  index->leniency_ = leniency;
  std::vector<Capture> rarest;
  const auto count = [&sharers](const PathRegex& regex) { return sharers[&regex.constraint()]; };
  for (uint32_t place = 0; place < rules.size(); ++place) {
    const std::span<const PathRegex> regexes = rules[place]->pattern.regexes();
    (regexes.empty() ? index->without_regex_ : index->with_regex_).push_back(place);
    if (!regexes.empty())
      rarest.push_back({.constraint = &std::ranges::min_element(regexes, {}, count)->constraint()});
  }
  // To the set, the path is one segment with one parameter.
  std::vector<Segment> segments(rarest.size());
  std::vector<const Segment*> members(rarest.size());
  for (size_t i = 0; i < rarest.size(); ++i) {
    segments[i] = {.kind = SegmentKind::kRegex, .captures = {&rarest[i], 1}};
    members[i] = &segments[i];
  }
  index->set_ = std::make_unique<SegmentSet>(
      members, leniency.folding == Folding::kNone ? Folding::kNone : Folding::kAll);
  return index;
}

std::span<const uint32_t> PathRegexIndex::possible_matches(const RequestPath& path,
                                                           Arena& arena) const {
  // Then the regexes see another text too.
  if (leniency_.folding == Folding::kAll && path.has_loose_reading()) {
    const auto all = arena.make_array<uint32_t>(with_regex_.size() + without_regex_.size());
    std::iota(all.begin(), all.end(), 0U);
    return all;
  }
  ArenaList<uint32_t> found;
  const auto search = [&](std::string_view text) {
    for (const uint32_t member : set_->possible_matches(text, arena))
      found.add(with_regex_[member], arena);
  };
  const std::string_view text = path.decoded();
  search(text);
  if (leniency_.ignores_last_slash)
    search(text.ends_with('/') ? text.substr(0, text.size() - 1) : arena.join({text, "/"}));
  std::span<uint32_t> matching = found.items();
  std::ranges::sort(matching);
  matching = {matching.begin(), std::unique(matching.begin(), matching.end())};

  const auto places = arena.make_array<uint32_t>(matching.size() + without_regex_.size());
  std::ranges::merge(matching, without_regex_, places.begin());
  return places;
}

}  // namespace waypost::routing
