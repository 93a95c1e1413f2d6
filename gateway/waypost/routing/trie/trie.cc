#include "waypost/routing/trie/trie.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <memory_resource>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "waypost/base/hash.h"
#include "waypost/base/text.h"
#include "waypost/routing/conditions.h"
#include "waypost/routing/trie/conflicts.h"

namespace waypost::routing {
namespace {

constexpr size_t kSimplyBoundSegments = 32;

uint32_t rank_of(const Segment& segment) {
  constexpr uint32_t kMostLiteralBytes = (1U << 28U) - 1;
  return (static_cast<uint32_t>(segment.kind) << 28U) |
         (kMostLiteralBytes - static_cast<uint32_t>(segment.literal_size()));
}

Candidate candidate_for(const Rule& rule, uint32_t index) {
  const Conditions& conditions = rule.conditions;
  Candidate candidate{.rule = &rule, .index = index};
  candidate.is_prefix = rule.pattern.kind() == PatternKind::kPrefix;
  const bool has_regex = !rule.pattern.regexes().empty();
  candidate.has_tests = has_regex || !conditions.headers.empty() || !conditions.query.empty() ||
                        !conditions.sole_method.empty() || !conditions.section.empty();
  candidate.has_version = rule.version.has_value();
  candidate.has_sunset = rule.sunset.has_value();
  candidate.has_version_parameter = rule.version && rule.pattern.has_parameter("version");

  candidate.methods = conditions.methods.empty() ? kEveryMethod : 0;
  for (const std::string& method : conditions.methods) {
    candidate.methods |= method_bit(http::method_from_name(method));
    candidate.method_rank = MethodRank::kNamed;
  }

  candidate.binds_simply = !has_regex;
  const std::span<const Segment> segments = rule.pattern.segments();
  for (size_t i = 0; i < segments.size(); ++i) {
    const Segment& segment = segments[i];
    if (segment.kind == SegmentKind::kStatic) continue;
    if (i >= kSimplyBoundSegments || segment.optional || segment.kind == SegmentKind::kMixed ||
        segment.kind == SegmentKind::kWildcard) {
      candidate.binds_simply = false;
      break;
    }
    candidate.parameter_segments |= 1U << i;
  }
  return candidate;
}

MethodShortcuts shortcuts_for(std::span<const Candidate> shape) {
  MethodShortcuts shortcuts;
  for (uint8_t i = 0; i < static_cast<uint8_t>(http::Method::kOther); ++i) {
    const MethodSet method = method_bit(static_cast<http::Method>(i));
    const auto first = std::ranges::find_if(
        shape, [method](const Candidate& candidate) { return (candidate.methods & method) != 0; });
    if (first != shape.end() && !first->has_tests) shortcuts.set(method, first - shape.begin());
  }
  return shortcuts;
}

std::unique_ptr<const Crowd> crowd_of(std::span<const Candidate> shape, Leniency leniency) {
  std::vector<const Rule*> rules;
  rules.reserve(shape.size());
  for (const Candidate& candidate : shape) rules.push_back(candidate.rule);
  return std::make_unique<Crowd>(rules, leniency);
}

std::unique_ptr<const SegmentSet> set_of(std::span<const Edge> edges, Folding folding) {
  if (edges.size() < RegexSet::kWorthwhileSize) return nullptr;
  std::vector<const Segment*> segments;
  segments.reserve(edges.size());
  for (const Edge& edge : edges) segments.push_back(edge.segment);
  return std::make_unique<SegmentSet>(segments, folding);
}

// Each rule's place when all are sorted by pattern text, then by the text of their conditions.
// Those that tie by their place in the list keep that, and go last.
std::vector<uint32_t> order_by_text(std::span<const Rule* const> rules) {
  using Text = std::pair<std::string_view, uint32_t>;
  std::vector<Text> texts;
  texts.reserve(rules.size());
  std::vector<uint32_t> order(rules.size());
  for (uint32_t index = 0; index < rules.size(); ++index) {
    if (rules[index]->ties_by_place) {
      order[index] = static_cast<uint32_t>(rules.size()) + index;
    } else {
      texts.emplace_back(rules[index]->pattern.text(), index);
    }
  }
  // Most patterns are unique, and never need a name.
  std::vector<std::string> names(rules.size());
  const auto name_of = [&](uint32_t index) -> const std::string& {
    if (names[index].empty()) names[index] = default_name(*rules[index]);
    return names[index];
  };
  std::ranges::stable_sort(texts, [&name_of](const Text& a, const Text& b) {
    const int sign = a.first.compare(b.first);
    return sign != 0 ? sign < 0 : name_of(a.second) < name_of(b.second);
  });
  for (uint32_t place = 0; place < texts.size(); ++place) order[texts[place].second] = place;
  return order;
}

// Grows the trie in hash maps, then lays it out flat.
class TrieBuilder {
 public:
  explicit TrieBuilder(Trie& trie) : trie_(trie) {}

  void build(std::span<const Rule* const> rules) {
    links_.reserve(rules.size() * 2);
    const std::vector<uint32_t> text_order = order_by_text(rules);
    for (uint32_t index = 0; index < rules.size(); ++index) {
      Candidate candidate = candidate_for(*rules[index], index);
      candidate.text_order = text_order[index];
      candidate.first_name = static_cast<uint32_t>(trie_.parameter_names.size());
      for (const Capture& capture : rules[index]->pattern.parameters()) {
        trie_.parameter_names.push_back(capture.name);
      }
      add_rule(candidate);
    }
    lay_out_tables();
    lay_out_shapes();
  }

 private:
  // A drafted map is that of a node's static children; hosts and filters borrow a spare node's.
  struct Link {
    NodeId parent;
    bool is_edge;
    std::string_view text;

    bool operator==(const Link&) const = default;
  };
  struct LinkHash {
    size_t operator()(const Link& link) const {
      return std::hash<std::string_view>()(link.text) ^ mix_bits(link.parent);
    }
  };
  struct HostDraft {
    NodeId exact = 0;
    NodeId suffixes = 0;
    NodeId any = 0;
    size_t longest = 0;
  };
  enum class Ending : uint8_t { kExact, kWildcard, kPrefix };
  struct Placement {
    NodeId node;
    Ending ending;
    Candidate candidate;
  };

  NodeId add_node() {
    trie_.nodes.emplace_back();
    return static_cast<NodeId>(trie_.nodes.size() - 1);
  }

  NodeId node_in(NodeId& place) { return place != 0 ? place : place = add_node(); }

  std::string_view keep(std::string text) { return kept_texts_.emplace_back(std::move(text)); }

  std::string_view fold(std::string_view literal) {
    const Folding folding = trie_.leniency.folding;
    const bool may_change =
        folding != Folding::kNone && (std::ranges::any_of(literal, is_upper) || !is_ascii(literal));
    return may_change ? keep(folded(literal, folding)) : literal;
  }

  // The value for `text` in the map of `owner`, made by `make_value` if it is new.
  template <typename Maker>
  uint32_t table_value(NodeId owner, std::string_view text, Maker make_value) {
    uint32_t& value = links_[{owner, false, text}];
    if (value == 0) {
      value = make_value();
      table_items_.push_back({owner, {text, value}});
    }
    return value;
  }

  NodeId static_child(NodeId parent, std::string_view text) {
    return table_value(parent, text, [this] { return add_node(); });
  }

  void add_rule(const Candidate& candidate) {
    const Conditions& conditions = candidate.rule->conditions;
    if (conditions.listeners.empty()) add_to_listener(any_listener_, candidate);
    for (const std::string& listener : conditions.listeners) {
      add_to_listener(listeners_[listener], candidate);
    }
  }

  void add_to_listener(HostDraft& draft, const Candidate& candidate) {
    const std::vector<std::string>& hosts = candidate.rule->conditions.hosts;
    if (hosts.empty()) add_pattern(node_in(draft.any), candidate);
    for (const std::string_view host : hosts) {
      draft.longest = std::max(draft.longest, host.size());
      add_pattern(host.starts_with('*') ? static_child(node_in(draft.suffixes), host.substr(1))
                                        : static_child(node_in(draft.exact), host),
                  candidate);
    }
  }

  void add_pattern(NodeId root, const Candidate& candidate) {
    for (const PathRegex& regex : candidate.rule->pattern.regexes()) {
      // So that no request has to wait for the compiler.
      if (trie_.leniency.folding != Folding::kNone) regex.constraint().matches_in_any_case("");
    }
    NodeId node = root;
    for (const Segment& segment : counted_segments(candidate.rule->pattern, trie_.leniency)) {
      if (segment.kind == SegmentKind::kWildcard) {
        place(segment.is_framed() ? child_for(node, segment) : node, Ending::kWildcard, candidate);
        return;
      }
      if (segment.optional) {
        // `/:id?` without its parameter is `/`, which has one empty segment.
        const bool needs_slash = node == root && !trie_.leniency.ignores_last_slash;
        place(needs_slash ? static_child(root, "") : node, Ending::kExact, candidate);
      }
      node = child_for(node, segment);
    }
    place(node, candidate.is_prefix ? Ending::kPrefix : Ending::kExact, candidate);
  }

  void place(NodeId node, Ending ending, Candidate candidate) {
    placements_.push_back({node, ending, candidate});
    constexpr MethodSet kGet = method_bit(http::Method::kGet);
    constexpr MethodSet kHead = method_bit(http::Method::kHead);
    if ((candidate.methods & (kGet | kHead)) != kGet) return;
    candidate.methods = kHead;
    candidate.method_rank = MethodRank::kHeadByGet;
    placements_.push_back({node, ending, candidate});
  }

  NodeId child_for(NodeId parent, const Segment& segment) {
    if (segment.kind == SegmentKind::kStatic) return static_child(parent, fold(segment.literal));
    if (segment.kind == SegmentKind::kParameter) {
      NodeId child = trie_.nodes[parent].parameter;
      node_in(child);
      return trie_.nodes[parent].parameter = child;
    }
    NodeId& child = links_[{parent, true, keep(shape_text(segment))}];
    if (child == 0) add_edge(parent, {&segment, rank_of(segment), node_in(child)});
    return child;
  }

  // The same for segments that differ only in their parameters' names.
  std::string shape_text(const Segment& segment) {
    std::string text;
    const auto add = [&text](char tag, std::string_view part) {
      text.append(1, tag).append(Digits(part.size()).view()).append(":").append(part);
    };
    add(segment.kind == SegmentKind::kWildcard ? 'W' : 'L', fold(segment.literal));
    for (const Capture& capture : segment.captures) {
      if (const Constraint* constraint = capture.constraint) {
        if (!constraint->is_enumeration()) add('R', constraint->text());
        for (const std::string& choice : constraint->choices()) add('E', choice);
      }
      add('L', fold(capture.suffix));
    }
    return text;
  }

  void add_edge(NodeId parent, const Edge& edge) {
    const bool folds_constraints = trie_.leniency.folding == Folding::kAll;
    for (const Capture& capture : edge.segment->captures) {
      // So that no request has to wait for the compiler.
      if (folds_constraints && capture.constraint != nullptr)
        capture.constraint->matches_in_any_case("");
    }
    const Capture& last = edge.segment->captures.back();
    using enum EdgeFilter::Part;
    const bool is_wildcard = edge.segment->kind == SegmentKind::kWildcard;
    if (edge.segment->kind == SegmentKind::kEnumeration) {
      for (const std::string& choice : last.constraint->choices()) {
        file_edge(parent, kWhole, folds_constraints ? fold(choice) : choice, edge);
      }
    } else if (last.suffix.size() > edge.segment->literal.size()) {
      file_edge(parent, is_wildcard ? kWildcardTail : kTail, fold(last.suffix), edge);
    } else {
      file_edge(parent, is_wildcard ? kWildcardHead : kHead, fold(edge.segment->literal), edge);
    }
  }

  void file_edge(NodeId parent, EdgeFilter::Part part, std::string_view key, const Edge& edge) {
    const size_t length = part == EdgeFilter::Part::kWhole ? 0 : key.size();
    const uint32_t list = table_value(node_in(filters_[{parent, part, length}]), key, [&] {
      const auto added = static_cast<uint32_t>(trie_.edge_lists.size());
      trie_.edge_lists.emplace_back();
      if (part == EdgeFilter::Part::kHead || part == EdgeFilter::Part::kTail)
        tested_lists_.push_back(added);
      return added;
    });
    // Two choices of one enumeration may fold to the same key.
    std::vector<Edge>& edges = trie_.edge_lists[list].edges;
    if (edges.empty() || edges.back().child != edge.child) edges.push_back(edge);
  }

  void lay_out_tables() {
    std::ranges::stable_sort(table_items_, {}, &OwnedItem::first);
    std::vector<TextIndex::Item> items;
    for (size_t i = 0; i < table_items_.size(); ++i) {
      const NodeId owner = table_items_[i].first;
      items.push_back(table_items_[i].second);
      if (i + 1 < table_items_.size() && table_items_[i + 1].first == owner) continue;
      trie_.nodes[owner].statics = trie_.index.add_map(items);
      items.clear();
    }

    for (const auto& [key, owner] : filters_) {
      const auto& [parent, part, length] = key;
      uint32_t& list = trie_.nodes[parent].filters;
      if (list == 0) {
        list = static_cast<uint32_t>(trie_.filter_lists.size());
        trie_.filter_lists.emplace_back();
      }
      trie_.filter_lists[list].push_back({part, length, trie_.nodes[owner].statics});
    }
    for (const uint32_t place : tested_lists_) {
      EdgeList& list = trie_.edge_lists[place];
      list.set = set_of(list.edges, trie_.leniency.folding);
    }
    for (Node& node : trie_.nodes) node.fallback = node.filters == 0 ? node.parameter : 0;

    trie_.any_listener = roots_of("", any_listener_);
    for (const auto& [name, draft] : listeners_)
      trie_.named_listeners.push_back(roots_of(name, draft));
  }

  HostRoots roots_of(const std::string& listener, const HostDraft& draft) const {
    return {listener, trie_.nodes[draft.exact].statics, trie_.nodes[draft.suffixes].statics,
            draft.longest, draft.any};
  }

  Shape& shape_of(const Placement& placement) {
    Node& node = trie_.nodes[placement.node];
    if (placement.ending == Ending::kExact) return node.exact;
    return placement.ending == Ending::kWildcard ? node.wildcard : node.prefix;
  }

  void lay_out_shapes() {
    std::ranges::stable_sort(placements_, [](const Placement& a, const Placement& b) {
      if (a.node != b.node) return a.node < b.node;
      return a.ending != b.ending ? a.ending < b.ending : precedes(a.candidate, b.candidate);
    });
    trie_.candidates.reserve(placements_.size());
    for (const Placement& placement : placements_) {
      Shape& shape = shape_of(placement);
      if (shape.count == 0) shape.first = static_cast<uint32_t>(trie_.candidates.size());
      ++shape.count;
      const Rule& rule = *placement.candidate.rule;
      if (rule.version || rule.sunset) shape.has_lifecycle = true;
      if (placement.candidate.has_version_parameter) shape.has_version_parameter = true;
      trie_.candidates.push_back(placement.candidate);
    }

    std::vector<Conflict>& conflicts = trie_.conflicts;
    for (Node& node : trie_.nodes) {
      if (node.exact.has_lifecycle == 0)
        node.shortcuts = shortcuts_for(trie_.candidates_of(node.exact));
      for (Shape* shape : {&node.exact, &node.wildcard, &node.prefix}) {
        find_conflicts(trie_.candidates_of(*shape), conflicts);
        if (shape->count < ConditionIndex::kWorthwhileSize) continue;
        shape->crowd = static_cast<uint32_t>(trie_.crowds.size());
        trie_.crowds.push_back(crowd_of(trie_.candidates_of(*shape), trie_.leniency));
      }
    }
    std::ranges::sort(conflicts);
    conflicts.erase(std::unique(conflicts.begin(), conflicts.end()), conflicts.end());
  }

  using OwnedItem = std::pair<NodeId, TextIndex::Item>;

  Trie& trie_;
  std::pmr::monotonic_buffer_resource link_memory_;
  std::pmr::unordered_map<Link, uint32_t, LinkHash> links_{&link_memory_};
  std::deque<std::string> kept_texts_;
  std::vector<OwnedItem> table_items_;
  std::map<std::tuple<NodeId, EdgeFilter::Part, size_t>, NodeId> filters_;
  // The lists of single segments whose key does not settle that an edge fits.
  std::vector<uint32_t> tested_lists_;
  std::map<std::string, HostDraft> listeners_;
  HostDraft any_listener_;
  std::vector<Placement> placements_;
};

}  // namespace

bool precedes(const Candidate& a, const Candidate& b) {
  const Rule& first = *a.rule;
  const Rule& second = *b.rule;
  if (first.version != second.version) return first.version > second.version;
  if (first.priority != second.priority) return first.priority > second.priority;
  if (first.pattern.regexes().size() != second.pattern.regexes().size())
    return first.pattern.regexes().size() > second.pattern.regexes().size();
  if (a.method_rank != b.method_rank) return a.method_rank < b.method_rank;
  const auto field_counts = [](const Rule& rule) {
    return std::pair(rule.conditions.headers.size(), rule.conditions.query.size());
  };
  if (field_counts(first) != field_counts(second))
    return field_counts(first) > field_counts(second);
  return a.text_order < b.text_order;
}

Crowd::Crowd(std::span<const Rule* const> rules, Leniency leniency)
    : conditions(rules),
      path_regexes(PathRegexIndex::of(rules, leniency)),
      sunsets(rules),
      has_one_pattern(std::ranges::all_of(rules, [rules](const Rule* rule) {
        return rule->pattern.text() == rules.front()->pattern.text() &&
               rule->pattern.regexes().empty();
      })) {}

void Trie::narrow(Offer& offer, const Crowd& crowd, const Request& request, Arena& arena) {
  offer.has_one_pattern = crowd.has_one_pattern;
  auto places = crowd.conditions.possible_matches(request, arena);
  if (crowd.path_regexes && (!places || places->size() >= RegexSet::kWorthwhileSize)) {
    const auto by_path = crowd.path_regexes->possible_matches(request.path, arena);
    if (by_path.size() < (places ? places->size() : offer.candidates.size())) places = by_path;
  }
  if (!places) {
    offer.sunsets = &crowd.sunsets;
    return;
  }
  const std::span<Candidate> left = arena.make_array<Candidate>(places->size());
  std::ranges::transform(*places, left.begin(),
                         [&offer](uint32_t place) { return offer.candidates[place]; });
  offer.candidates = left;
}

Trie::Trie(std::span<const Rule* const> rules, RouterOptions router_options, Leniency path_leniency)
    : options(std::move(router_options)), leniency(path_leniency) {
  TrieBuilder(*this).build(rules);
}

}  // namespace waypost::routing
