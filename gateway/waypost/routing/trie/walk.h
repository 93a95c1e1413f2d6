#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string_view>

#include "waypost/base/text.h"
#include "waypost/routing/conditions.h"
#include "waypost/routing/trie/arena_list.h"
#include "waypost/routing/trie/segment_match.h"
#include "waypost/routing/trie/trie.h"

namespace waypost::routing {

static_assert(RequestPath::kPadding >= TextIndex::kInlineSize);

// With the padding that a TextIndex needs.
[[gnu::noinline]] inline std::string_view lowercase_copy(std::string_view text, Arena& arena) {
  char* copy = arena.allocate(text.size() + TextIndex::kInlineSize);
  std::ranges::transform(text, copy, to_lower);
  return {copy, text.size()};
}

// Walks the trie for one request, and offers the judge each shape that fits the path, in order of
// precedence. It enters no node twice, so backtracking costs at most one pass over the trie.
// Branches of equal rank (two regexes in one place) are walked together, as a set of nodes, so that
// later segments decide between them. Each function returns true once the judge has settled.
template <typename Judge>
class TrieWalk {
 public:
  TrieWalk(const Trie& trie, const Request& request, Judge& judge, Arena& arena)
      : trie_(trie),
        request_(request),
        path_(request.path),
        judge_(judge),
        arena_(arena),
        count_(counted_segments(path_, trie.leniency)),
        folded_(trie.leniency.folding == Folding::kNone ? path_ : folded_path()) {}

  bool run() {
    for (const HostRoots& roots : trie_.named_listeners) {
      if (roots.listener == request_.listener && visit_hosts(roots)) return true;
    }
    return visit_hosts(trie_.any_listener);
  }

 private:
  using Nodes = std::span<const NodeId>;

  [[gnu::noinline]] const RequestPath& folded_path() const {
    return arena_.make_array<RequestPath>(1).front() = path_.folded(trie_.leniency.folding, arena_);
  }

  // The segment as literal text is compared with it.
  std::string_view folded(size_t depth) const { return folded_.segment(depth); }

  bool visit_hosts(const HostRoots& roots) {
    return (roots.longest > 0 && visit_named_hosts(roots)) || descend(roots.any, 0);
  }

  [[gnu::noinline]] bool visit_named_hosts(const HostRoots& roots) {
    // One byte more than any key is enough to tell that a long host is no exact match.
    std::string_view host = without_trailing_dot(request_.host);
    host.remove_prefix(host.size() - std::min(host.size(), roots.longest + 1));
    host = lowercase_copy(host, arena_);
    if (descend(trie_.index.find(roots.exact, host), 0)) return true;
    for (size_t dot = host.find('.', 1); dot != std::string_view::npos;
         dot = host.find('.', dot + 1)) {
      if (descend(trie_.index.find(roots.suffixes, host.substr(dot)), 0)) return true;
    }
    return false;
  }

  // Follows static and plain parameter segments as far as they lead, which settles most requests,
  // then backs up through the choices that it passed.
  [[gnu::always_inline]] bool descend(NodeId id, size_t start) {
    if (id == 0) return false;
    const Node* const nodes = trie_.nodes.data();
    const size_t count = count_;
    size_t depth = start;
    for (; depth < count; ++depth) {
      trail_[depth] = id;
      const Node& node = nodes[id];
      const std::string_view text = folded(depth);
      NodeId next = node.statics.empty() ? 0 : trie_.index.find(node.statics, text);
      if (next == 0 && !text.empty()) next = node.fallback;
      if (next == 0) break;
      id = next;
    }
    if (depth == count && offer_exact(nodes[id])) return true;
    trail_[depth] = id;
    return back_up(start, depth);
  }

  // Kept out of descend(), whose loop needs the registers.
  [[gnu::noinline]] bool back_up(size_t start, size_t deepest) {
    NodeId came_from = 0;
    for (size_t depth = deepest + 1; depth-- > start;) {
      const NodeId id = trail_[depth];
      const Node& node = trie_.nodes[id];
      const Nodes alone(&id, 1);
      if (depth < count_ && !path_.segment(depth).empty()) {
        if (node.filters != 0 && visit_edges(alone, depth)) return true;
        if (node.parameter != came_from && descend(node.parameter, depth + 1)) return true;
      }
      if (node.filters != 0 && offer_framed_wildcards(alone, depth)) return true;
      if ((wildcard_fits(depth) && offer(node.wildcard)) || offer(node.prefix)) return true;
      came_from = id;
    }
    return false;
  }

  bool wildcard_fits(size_t depth) const {
    return depth < count_ || trie_.leniency.ignores_last_slash;
  }

  bool offer(Shape shape) {
    return shape.count != 0 && judge_.offer(trie_.offer_for(shape, request_, arena_));
  }

  bool offer_exact(const Node& node) {
    return judge_.offer_shortcut(trie_.candidates.data() + node.exact.first, node.shortcuts) ||
           offer(node.exact);
  }

  bool visit(Nodes nodes, size_t depth) {
    if (nodes.size() <= 1) return !nodes.empty() && descend(nodes.front(), depth);
    if (depth == count_ ? offer_tied(nodes, &Node::exact) : visit_children(nodes, depth))
      return true;
    return offer_framed_wildcards(nodes, depth) ||
           (wildcard_fits(depth) && offer_tied(nodes, &Node::wildcard)) ||
           offer_tied(nodes, &Node::prefix);
  }

  bool visit_children(Nodes nodes, size_t depth) {
    ArenaList<NodeId> statics;
    ArenaList<NodeId> parameters;
    for (const NodeId id : nodes) {
      const Node& node = trie_.nodes[id];
      const NodeId child = trie_.index.find(node.statics, folded(depth));
      if (child != 0) statics.add(child, arena_);
      if (node.parameter != 0) parameters.add(node.parameter, arena_);
    }
    if (visit(statics.items(), depth + 1)) return true;
    if (path_.segment(depth).empty()) return false;
    return visit_edges(nodes, depth) || visit(parameters.items(), depth + 1);
  }

  bool visit_edges(Nodes nodes, size_t depth) {
    ArenaList<Edge> fitting;
    for (const NodeId id : nodes) {
      for (const EdgeFilter& filter : trie_.filter_lists[trie_.nodes[id].filters]) {
        if (!filter.is_for_wildcards()) add_fitting_edges(filter, depth, fitting);
      }
    }
    const std::span<Edge> edges = fitting.items();
    if (edges.size() == 1) return descend(edges.front().child, depth + 1);
    return by_rank(edges, [&](Nodes tied) { return visit(tied, depth + 1); });
  }

  [[gnu::noinline]] bool offer_framed_wildcards(Nodes nodes, size_t depth) {
    if (depth == count_) return false;
    ArenaList<Edge> fitting;
    for (const NodeId id : nodes) {
      for (const EdgeFilter& filter : trie_.filter_lists[trie_.nodes[id].filters]) {
        if (filter.is_for_wildcards()) add_fitting_wildcards(filter, depth, fitting);
      }
    }
    return by_rank(fitting.items(), [&](Nodes tied) { return offer_tied(tied, &Node::wildcard); });
  }

  // Gives `settles` the children of each rank in turn.
  template <typename Step>
  bool by_rank(std::span<Edge> edges, Step settles) {
    std::ranges::sort(edges, {}, &Edge::rank);
    while (!edges.empty()) {
      ArenaList<NodeId> tied;
      const uint32_t rank = edges.front().rank;
      for (; !edges.empty() && edges.front().rank == rank; edges = edges.subspan(1)) {
        tied.add(edges.front().child, arena_);
      }
      if (settles(tied.items())) return true;
    }
    return false;
  }

  void add_fitting_wildcards(const EdgeFilter& filter, size_t depth, ArenaList<Edge>& fitting) {
    const bool is_tail = filter.part == EdgeFilter::Part::kWildcardTail;
    const std::string_view text = folded(is_tail ? count_ - 1 : depth);
    if (text.size() < filter.length) return;
    const std::string_view key =
        text.substr(is_tail ? text.size() - filter.length : 0, filter.length);
    for (const Edge& edge : trie_.edge_lists[trie_.index.find(filter.map, key)].edges) {
      if (wildcard_matches(*edge.segment, path_, depth, trie_.leniency)) fitting.add(edge, arena_);
    }
  }

  void add_fitting_edges(const EdgeFilter& filter, size_t depth, ArenaList<Edge>& fitting) {
    const Folding folding = trie_.leniency.folding;
    const bool is_whole = filter.part == EdgeFilter::Part::kWhole;
    const std::string_view text =
        is_whole && folding != Folding::kAll ? path_.segment(depth) : folded(depth);
    if (text.size() <= filter.length) return;
    const size_t start = filter.part == EdgeFilter::Part::kTail ? text.size() - filter.length : 0;
    const std::string_view key = is_whole ? text : text.substr(start, filter.length);
    const EdgeList& list = trie_.edge_lists[trie_.index.find(filter.map, key)];
    const auto add_if_fitting = [&](const Edge& edge) {
      if (is_whole || segment_matches(*edge.segment, path_.segment(depth), folding)) {
        fitting.add(edge, arena_);
      }
    };
    if (!list.set) {
      for (const Edge& edge : list.edges) add_if_fitting(edge);
      return;
    }
    for (const uint32_t place : list.set->possible_matches(path_.segment(depth), arena_))
      add_if_fitting(list.edges[place]);
  }

  // Shapes that tie to the end compete as one.
  bool offer_tied(Nodes nodes, Shape Node::*ending) {
    const auto has_candidates = [&](NodeId id) { return (trie_.nodes[id].*ending).count != 0; };
    if (std::ranges::count_if(nodes, has_candidates) == 1)
      return offer(trie_.nodes[*std::ranges::find_if(nodes, has_candidates)].*ending);
    ArenaList<Candidate> merged;
    Offer all;
    for (const NodeId id : nodes) {
      const Offer one = trie_.offer_for(trie_.nodes[id].*ending, request_, arena_);
      all.has_lifecycle = all.has_lifecycle || one.has_lifecycle;
      all.has_version_parameter = all.has_version_parameter || one.has_version_parameter;
      for (const Candidate& candidate : one.candidates) merged.add(candidate, arena_);
    }
    std::ranges::sort(merged.items(), precedes);
    all.candidates = merged.items();
    return judge_.offer(all);
  }

  const Trie& trie_;
  const Request& request_;
  const RequestPath& path_;
  Judge& judge_;
  Arena& arena_;
  size_t count_;
  const RequestPath& folded_;
  // The node at each depth on the way down. Each is written before it is read.
  std::array<NodeId, Pattern::kMaxSegments + 1> trail_;
};

}  // namespace waypost::routing
