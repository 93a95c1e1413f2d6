#include "waypost/analysis/examples/paths.h"

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <set>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include "waypost/analysis/examples/examples.h"
#include "waypost/analysis/examples/late_matcher.h"
#include "waypost/analysis/examples/near_paths.h"
#include "waypost/base/arena.h"
#include "waypost/base/text.h"
#include "waypost/routing/conditions.h"
#include "waypost/routing/index/segment_set.h"
#include "waypost/routing/trie/segment_match.h"

namespace waypost::analysis {
namespace {

using routing::Folding;
using routing::Segment;
using routing::SegmentKind;

// How many different overlaps one place in a pattern may start. It keeps the walk linear.
constexpr size_t kMostVisits = 128;
// In a vast table it is fewer, down to kFewestVisits, so as to stay near kVisitsInAll.
constexpr size_t kFewestVisits = 8;
constexpr size_t kVisitsInAll = 500'000;
constexpr size_t kTurnsInAll = 20'000;
constexpr size_t kMostBlends = 2'000;
constexpr size_t kMostVersionsBelow = 32;
// Beyond this many constrained segments in one place, each gets few values and none are combined.
constexpr size_t kMostRivals = 16;
constexpr size_t kFewValues = 3;
constexpr Segment kEmptySegment;

std::string search_key(std::string_view text) { return routing::folded(text, Folding::kLiterals); }

struct Place;
using Places = std::vector<Place*>;

// The places that one head or tail of a segment may lead to.
struct Siblings {
  Places places;
  // Of their segments. Null if they are few.
  std::unique_ptr<const routing::SegmentSet> set;
};
using SiblingsByText = std::map<std::string, Siblings, std::less<>>;

// The place that some patterns reach after the same segments.
struct Place {
  // Of the segment that leads here. Null for the root and for a `rest`.
  const Segment* segment = nullptr;
  bool ignore_case = false;
  // Whether that segment names a version for some route.
  bool holds_version = false;
  bool leads_to_focus = false;
  size_t visits = 0;
  // The patterns that match any path that comes here, and those that have late tests to pass.
  std::vector<const Subject*> ending;
  std::vector<const Subject*> pending;
  std::set<std::string> ranges_below;
  // By shape, so that the order of the file plays no part.
  std::map<std::string, Place*> next;
  // The same places, by text in lower case that a segment must start or end with to reach them.
  SiblingsByText by_head;
  SiblingsByText by_tail;
  // Where any segment leads: for a prefix or a wildcard.
  Place* rest = nullptr;

  // Only the text before the wildcard counts here.
  bool is_wildcard() const { return segment->kind == SegmentKind::kWildcard; }
  void end(const Subject& subject) {
    (has_late_tests(subject.rule().pattern) ? pending : ending).push_back(&subject);
  }
};

class PatternTree {
 public:
  explicit PatternTree(std::span<const Subject> subjects) {
    for (const Subject& subject : subjects) add(subject);
    for (Place& place : places_) {
      for (auto& [text, siblings] : place.by_head) make_set(siblings);
      for (auto& [text, siblings] : place.by_tail) make_set(siblings);
    }
  }

  Place& root() { return places_.front(); }

 private:
  void add(const Subject& subject) {
    const routing::Pattern& pattern = subject.rule().pattern;
    Place* place = &enter(root(), subject);
    for (const Segment& segment : routing::counted_segments(pattern, *subject.options)) {
      if (segment.kind == SegmentKind::kWildcard) {
        if (!segment.literal.empty()) place = &step(*place, segment, subject);
        if (subject.options->ignore_trailing_slash || !segment.literal.empty()) place->end(subject);
        end_below(*place, subject);
        return;
      }
      if (segment.optional) end_at(*place, subject);
      place = &step(*place, segment, subject);
    }
    end_at(*place, subject);
    if (pattern.kind() == routing::PatternKind::kPrefix) end_below(*place, subject);
  }

  void end_at(Place& place, const Subject& subject) {
    place.end(subject);
    if (subject.options->ignore_trailing_slash || &place == &root()) {
      step(place, kEmptySegment, subject).end(subject);
    }
  }

  void end_below(Place& place, const Subject& subject) {
    if (place.rest == nullptr) {
      place.rest = &places_.emplace_back();
      place.rest->rest = place.rest;
    }
    enter(*place.rest, subject).end(subject);
  }

  static Place& enter(Place& place, const Subject& subject) {
    place.leads_to_focus = place.leads_to_focus || subject.in_focus;
    const auto& version = subject.rule().version;
    if (version && place.ranges_below.size() < kMostVersionsBelow) {
      for (std::string& range : ranges_for(*version)) place.ranges_below.insert(std::move(range));
    }
    return place;
  }

  Place& step(Place& from, const Segment& segment, const Subject& subject) {
    const bool ignore_case = subject.options->ignore_case;
    Place*& to = from.next[segment_shape(segment) + (ignore_case ? "\1" : "")];
    if (to == nullptr) {
      to = &places_.emplace_back(Place{.segment = &segment, .ignore_case = ignore_case});
      file(from, *to);
    }
    to->holds_version = to->holds_version ||
                        (subject.rule().version && std::ranges::count(segment.captures, "version",
                                                                      &routing::Capture::name) > 0);
    return enter(*to, subject);
  }

  static void file(Place& from, Place& to) {
    const Segment& segment = *to.segment;
    if (segment.kind == SegmentKind::kEnumeration) {
      for (const std::string& choice : segment.captures.front().constraint->choices()) {
        from.by_head[search_key(choice)].places.push_back(&to);
      }
    } else if (segment.kind != SegmentKind::kWildcard && !segment.captures.empty() &&
               segment.captures.back().suffix.size() > segment.literal.size()) {
      from.by_tail[search_key(segment.captures.back().suffix)].places.push_back(&to);
    } else {
      from.by_head[search_key(segment.literal)].places.push_back(&to);
    }
  }

  static void make_set(Siblings& siblings) {
    if (siblings.places.size() < routing::RegexSet::kWorthwhileSize ||
        std::ranges::any_of(siblings.places, &Place::is_wildcard))
      return;
    std::vector<const Segment*> segments;
    segments.reserve(siblings.places.size());
    for (const Place* place : siblings.places) segments.push_back(place->segment);
    const bool ignore_case = std::ranges::any_of(siblings.places, &Place::ignore_case);
    siblings.set = std::make_unique<routing::SegmentSet>(
        segments, ignore_case ? Folding::kLiterals : Folding::kNone);
  }

  std::deque<Place> places_{1};
};

template <typename Item>
void sort_as_set(std::vector<Item>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

void add_reached(const Place& from, std::string_view value, Places& reached) {
  if (from.rest != nullptr) reached.push_back(from.rest);
  const auto try_place = [&](Place* to) {
    const Folding folding = to->ignore_case ? Folding::kLiterals : Folding::kNone;
    const std::string_view head = to->segment->literal;
    if (to->is_wildcard() ? routing::equals_folded(value.substr(0, head.size()), head, folding)
                          : routing::segment_matches(*to->segment, value, folding))
      reached.push_back(to);
  };
  const auto try_filed = [&](const SiblingsByText& filed, std::string_view key) {
    const auto found = filed.find(key);
    if (found == filed.end()) return;
    const auto& [places, set] = found->second;
    if (!set) {
      std::ranges::for_each(places, try_place);
      return;
    }
    Arena arena;
    for (const uint32_t index : set->possible_matches(value, arena)) try_place(places[index]);
  };
  const std::string folded = search_key(value);
  for (size_t cut = 0; cut <= folded.size() && !from.next.empty(); ++cut) {
    try_filed(from.by_head, std::string_view(folded).substr(0, cut));
    if (!from.by_tail.empty()) try_filed(from.by_tail, std::string_view(folded).substr(cut));
  }
}

class PathWalk {
 public:
  PathWalk(Place& root, std::span<const Subject> subjects, ValueSampler& sampler,
           const PathVisitor& visit)
      : root_(root),
        most_visits_(std::clamp(kVisitsInAll / (subjects.size() + 1), kFewestVisits, kMostVisits)),
        most_turns_(most_turns_for(subjects)),
        sampler_(sampler),
        visit_(visit),
        late_(subjects) {}

  // `range` is the segment of `path` that names a version, if one does.
  void go_on(const Places& places, const std::string& path, size_t depth,
             const std::string& range) {
    for (const std::string& value : values_after(places, depth)) {
      if (value == "." || value == ".." || value.find('\0') != std::string::npos) continue;
      Places reached;
      for (const Place* place : places) add_reached(*place, value, reached);
      sort_as_set(reached);
      if (!is_worth_visiting(reached)) continue;
      const bool names_version = std::ranges::any_of(reached, &Place::holds_version);
      const std::string& next_range = names_version ? value : range;
      if (!seen_.emplace(reached, value.empty(), next_range).second) continue;

      for (Place* place : reached) ++place->visits;
      const std::string next_path = path + path_step(value);
      report(reached, next_path);
      // Two slashes count as one, so nothing follows an empty segment.
      if (!value.empty()) go_on(reached, next_path, depth + 1, next_range);
    }
  }

 private:
  // A version in the path takes a visit for each range.
  bool is_fresh(const Place* place) const {
    return place->visits <= (place->ranges_below.empty() ? most_visits_ : kMostVisits);
  }

  bool is_worth_visiting(const Places& places) const {
    return std::ranges::any_of(places, &Place::leads_to_focus) &&
           std::ranges::any_of(places, [this](const Place* place) { return is_fresh(place); });
  }

  // Each such turn holds some paths against all the others.
  static size_t most_turns_for(std::span<const Subject> subjects) {
    const auto count = static_cast<size_t>(std::ranges::count_if(
        subjects, [](const Subject& subject) { return has_late_tests(subject.rule().pattern); }));
    return std::clamp<size_t>(kTurnsInAll / (count * count + 1), 1, kMostVisits);
  }

  // `places` are those that the path leads to.
  std::vector<const Subject*> matches_of(const routing::RequestPath& path, const Places& places) {
    std::vector<const Subject*> subjects = late_.matches_of(path, arena_);
    for (const Place* place : places)
      subjects.insert(subjects.end(), place->ending.begin(), place->ending.end());
    sort_as_set(subjects);
    return subjects;
  }

  void report(const Places& places, const std::string& path) {
    arena_.reset();
    const auto matching = matches_of(routing::RequestPath::parse(path, arena_), places);
    if (std::ranges::any_of(matching, &Subject::in_focus)) visit_(path, matching);

    std::vector<const Subject*> pending;
    for (const Place* place : places) {
      // After that many visits, all of its patterns have had their turns.
      if (place->visits <= most_turns_)
        pending.insert(pending.end(), place->pending.begin(), place->pending.end());
    }
    sort_as_set(pending);
    for (const Subject* subject : pending) {
      if (++turns_[subject] > most_turns_) continue;
      const routing::Pattern& pattern = subject->rule().pattern;
      Texts near = paths_near(path, pattern, *subject->options, sampler_);
      if (most_turns_ == 1) near.resize(std::min(near.size(), kFewValues));
      for (const std::string& other : near) report_if_new(other);
      if (!near.empty() && pending.size() <= kMostRivals) report_overlaps(*subject, near, pending);
    }
  }

  // Paths that may pass the late tests of two patterns, as `/a/1.js` does `/a/.*` and `.*\.js`.
  void report_overlaps(const Subject& subject, const Texts& own_paths, Subjects rivals) {
    for (const Subject* rival : rivals) {
      if (rival == &subject || blended_.size() == kMostBlends ||
          !blended_.emplace(&subject, rival).second)
        continue;
      for (const std::string& own : {own_paths.front(), own_paths.back()}) {
        for (const std::string& path :
             paths_near(own, rival->rule().pattern, *rival->options, sampler_))
          report_if_new(path);
      }
    }
  }

  // For a path that the walk has not come by.
  void report_if_new(const std::string& text) {
    arena_.reset();
    const auto path = routing::RequestPath::parse(text, arena_);
    Places places = {&root_};
    for (size_t i = 0; i < path.size(); ++i) {
      Places reached;
      for (const Place* place : places) add_reached(*place, path.segment(i), reached);
      sort_as_set(reached);
      places = std::move(reached);
    }
    const auto matching = matches_of(path, places);
    if (std::ranges::any_of(matching, &Subject::in_focus) && casts_.insert(matching).second)
      visit_(text, matching);
  }

  // Arbitrary values go first, so that a pattern is seen alone before it is seen in overlaps.
  Texts values_after(const Places& places, size_t depth) {
    Texts values = arbitrary_values(depth);
    Places constrained;
    Texts literals{""};
    for (const Place* place : places) {
      if (!is_fresh(place)) continue;
      for (const auto& [shape, next] : place->next) {
        if (next->holds_version) add_versions(*next->segment, places, depth, values);
        if (next->segment->kind == SegmentKind::kStatic) {
          literals.emplace_back(next->segment->literal);
          if (next->ignore_case) add_other_cases(literals);
        } else if (next->is_wildcard()) {
          literals.emplace_back(next->segment->literal);
          literals.push_back(literals.back() + "x");
        } else if (next->segment->kind != SegmentKind::kParameter) {
          constrained.push_back(next);
        }
      }
    }
    Texts samples = sample_constrained(constrained, depth);
    values.insert(values.end(), samples.begin(), samples.end());
    sort_as_set(literals);
    values.insert(values.end(), literals.rbegin(), literals.rend());
    return values;
  }

  static void add_other_cases(Texts& values) {
    const std::string last = values.back();
    values.push_back(uppercase(last));
    values.push_back(search_key(last));
  }

  void add_versions(const Segment& segment, const Places& places, size_t depth, Texts& values) {
    std::set<std::string> ranges{std::string(kUnservedRange)};
    for (const Place* place : places) {
      ranges.insert(place->ranges_below.begin(), place->ranges_below.end());
    }
    for (const std::string& range : ranges) {
      Texts parts;
      for (const routing::Capture& capture : segment.captures) {
        const Segment alone{.captures = {&capture, 1}};
        std::string part = sampler_.for_segment(alone, depth, 1).front();
        part.resize(part.size() - capture.suffix.size());
        parts.push_back(capture.name == "version" ? range : part);
      }
      values.push_back(fill_segment(segment, parts));
    }
  }

  Texts sample_constrained(Places constrained, size_t depth) {
    std::ranges::sort(constrained, {},
                      [](const Place* place) { return segment_shape(*place->segment); });
    const bool are_rivals = constrained.size() > 1 && constrained.size() <= kMostRivals;
    Texts values;
    for (const Place* place : constrained) {
      const bool take_all = are_rivals || place->segment->kind == SegmentKind::kEnumeration;
      Texts own = sampler_.for_segment(*place->segment, depth, take_all ? SIZE_MAX : kFewValues);
      values.insert(values.end(), own.begin(), own.end());
      if (!place->ignore_case) continue;
      values.push_back(own.front());
      add_other_cases(values);
    }
    if (!are_rivals) return values;
    for (const Place* first : constrained) {
      for (const Place* second : constrained) {
        if (first != second) add_blends(*first->segment, *second->segment, depth, values);
      }
    }
    return values;
  }

  // Values that may fit both, as `v1.json` fits `v:n` and `:id.json`.
  void add_blends(const Segment& first, const Segment& second, size_t depth, Texts& values) {
    for (const std::string& inner : sampler_.for_segment(second, depth, kFewValues)) {
      values.push_back(sampler_.for_segment(first, depth, 1).front() + inner);
      values.push_back(fill_segment(first, Texts(first.captures.size(), inner)));
    }
  }

  Place& root_;
  size_t most_visits_;
  size_t most_turns_;
  ValueSampler& sampler_;
  const PathVisitor& visit_;
  LateMatcher late_;
  std::set<std::tuple<Places, bool, std::string>> seen_;
  // For the patterns with late tests.
  std::unordered_map<const Subject*, size_t> turns_;
  std::set<std::pair<const Subject*, const Subject*>> blended_;
  std::set<std::vector<const Subject*>> casts_;
  Arena arena_;
};

}  // namespace

void for_each_example_path(std::span<const Subject> subjects, ValueSampler& sampler,
                           const PathVisitor& visit) {
  PatternTree tree(subjects);
  PathWalk(tree.root(), subjects, sampler, visit).go_on({&tree.root()}, "", 0, "");
}

}  // namespace waypost::analysis
