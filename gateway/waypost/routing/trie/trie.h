#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/routing/conditions.h"
#include "waypost/routing/index/condition_index.h"
#include "waypost/routing/index/path_regex_index.h"
#include "waypost/routing/index/segment_set.h"
#include "waypost/routing/index/sunset_index.h"
#include "waypost/routing/router.h"
#include "waypost/routing/trie/method_set.h"
#include "waypost/routing/trie/text_index.h"

// The Router's compiled form. Everything refers to everything else by index, and 0 means none.
namespace waypost::routing {

using NodeId = uint32_t;

// In order of precedence.
enum class MethodRank : uint8_t { kNamed, kHeadByGet, kAny };

// A rule at one place in the trie, with what a match needs so that it seldom reads the rule itself.
// Prefetching the winner's settings and counters would save only 1%, at 100,000 routes.
struct Candidate {
  const Rule* rule = nullptr;
  // Where its parameters' names start in Trie::parameter_names.
  uint32_t first_name = 0;
  // The segments that are parameters, if every parameter is a whole segment among the first 32.
  uint32_t parameter_segments = 0;
  uint32_t index = 0;
  // The last tie-break: the rule's place when all are sorted by their text.
  uint32_t text_order = 0;
  MethodSet methods = 0;
  MethodRank method_rank = MethodRank::kAny;
  bool is_prefix : 1 = false;
  // Whether it has `headers`, `query` or a `path_regex`.
  bool has_tests : 1 = false;
  bool has_version : 1 = false;
  bool has_sunset : 1 = false;
  bool has_version_parameter : 1 = false;
  // Whether parameter_segments accounts for all parameters.
  bool binds_simply : 1 = false;
};

// The order of candidates on one shape: highest version first, the unversioned last.
bool precedes(const Candidate& a, const Candidate& b);

// The candidates of one pattern shape, in order.
struct Shape {
  uint32_t first = 0;
  uint32_t count : 30 = 0;
  // Whether any has a version or a sunset.
  uint32_t has_lifecycle : 1 = 0;
  uint32_t has_version_parameter : 1 = 0;
  // Into Trie::crowds.
  uint32_t crowd = 0;
};

// What spares a request a walk over a shape that has many candidates.
struct Crowd {
  Crowd(std::span<const Rule* const> rules, Leniency leniency);

  ConditionIndex conditions;
  // May be null.
  std::unique_ptr<const PathRegexIndex> path_regexes;
  SunsetIndex sunsets;
  // Whether all the patterns have the same text, and no regex.
  bool has_one_pattern;
};

// Those candidates of a shape, or of several that tie, whose conditions may hold. They are in
// order.
struct Offer {
  std::span<const Candidate> candidates;
  // These are of the whole shape, as in Shape and Crowd.
  bool has_lifecycle = false;
  bool has_version_parameter = false;
  bool has_one_pattern = false;
  // Null unless its places are those of `candidates`.
  const SunsetIndex* sunsets = nullptr;
};

// A mixed, enumeration or regex segment, or a wildcard with text around it. The child of the last
// has only a `wildcard` shape.
struct Edge {
  const Segment* segment;
  // Lower goes first. Edges of equal rank tie.
  uint32_t rank;
  NodeId child;
};

// The edges that one key of an EdgeFilter leads to.
struct EdgeList {
  std::vector<Edge> edges;
  // Of their segments. Null if they are few.
  std::unique_ptr<const SegmentSet> set;
};

// Narrows a node's edges to those worth testing, by looking up a part of the request's segment.
struct EdgeFilter {
  // A wildcard's tail is in the request's last segment.
  enum class Part : uint8_t { kWhole, kHead, kTail, kWildcardHead, kWildcardTail };

  bool is_for_wildcards() const { return part >= Part::kWildcardHead; }

  Part part;
  // Of the head or tail. A head of no length finds the edges that have no literal end.
  size_t length;
  // Gives an index into Trie::edge_lists.
  TextIndex::Map map;
};

// One cache line, which a step down the trie reads once.
struct alignas(64) Node {
  TextIndex::Map statics;
  NodeId parameter = 0;
  // Index into Trie::filter_lists.
  uint32_t filters = 0;
  // `parameter`, if it comes straight after the static children.
  NodeId fallback = 0;
  // Into `exact`.
  MethodShortcuts shortcuts;
  Shape exact;
  Shape wildcard;
  Shape prefix;
};
static_assert(sizeof(Node) == 64);

// The roots for one listener, by host.
struct HostRoots {
  std::string listener;
  TextIndex::Map exact;
  // By `.suffix`.
  TextIndex::Map suffixes;
  // Of any key in the two tables.
  size_t longest = 0;
  NodeId any = 0;
};

struct Trie {
  Trie(std::span<const Rule* const> rules, RouterOptions router_options, Leniency path_leniency);

  std::span<const Candidate> candidates_of(Shape shape) const {
    return {candidates.data() + shape.first, shape.count};
  }

  Offer offer_for(Shape shape, const Request& request, Arena& arena) const {
    Offer offer{candidates_of(shape), shape.has_lifecycle != 0, shape.has_version_parameter != 0};
    if (shape.crowd != 0) [[unlikely]] {
      narrow(offer, *crowds[shape.crowd], request, arena);
    }
    return offer;
  }
  static void narrow(Offer& offer, const Crowd& crowd, const Request& request, Arena& arena);

  RouterOptions options;
  // For paths, this counts and `options` do not.
  Leniency leniency;
  TextIndex index;
  MethodTable methods;
  std::vector<Node> nodes{1};
  std::vector<Candidate> candidates;
  // Views of the rules, gathered here to spare a match a cache miss.
  std::vector<std::string_view> parameter_names;
  std::vector<std::vector<EdgeFilter>> filter_lists{1};
  std::vector<EdgeList> edge_lists{1};
  std::vector<std::unique_ptr<const Crowd>> crowds{1};
  std::vector<HostRoots> named_listeners;
  HostRoots any_listener;
  std::vector<Conflict> conflicts;
};

}  // namespace waypost::routing
