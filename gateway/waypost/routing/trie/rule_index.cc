#include "waypost/routing/trie/rule_index.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "waypost/routing/trie/walk.h"

namespace waypost::routing {
namespace {

// Takes a Chooser's place in the walk.
class Lister {
 public:
  Lister(const Trie& trie, const Request& request, Arena& arena, const RuleIndex::Visitor& visit)
      : request_(request),
        arena_(arena),
        visit_(visit),
        leniency_(trie.leniency),
        method_(trie.methods.find(request.method)) {}

  void leave_out_exact_fits(Leniency exact, const Rule* taker) {
    exact_ = exact;
    taker_ = taker;
  }

  bool offer(const Offer& shape) const {
    std::span<const Candidate> candidates = shape.candidates;
    if (shape.has_one_pattern && !candidates.empty() && is_left_out(candidates.front()))
      candidates = near_taker(candidates);
    return std::ranges::any_of(candidates, [this](const Candidate& candidate) {
      return holds(candidate) &&
             (candidate.rule == taker_ || (!is_left_out(candidate) && visit_(candidate.index)));
    });
  }

  static bool offer_shortcut(const Candidate* /*shape*/, MethodShortcuts /*shortcuts*/) {
    return false;
  }

 private:
  bool is_left_out(const Candidate& candidate) const {
    return exact_ && pattern_matches(candidate.rule->pattern, request_.path, *exact_);
  }

  // Those of its version.
  std::span<const Candidate> near_taker(std::span<const Candidate> candidates) const {
    if (taker_ == nullptr) return {};
    const auto version = [](const Candidate& one) -> const auto& { return one.rule->version; };
    return std::ranges::equal_range(candidates, taker_->version, std::greater<>(), version);
  }

  bool holds(const Candidate& candidate) const {
    if ((candidate.methods & method_) == 0) return false;
    const bool is_settled = !candidate.has_tests && method_ != method_bit(http::Method::kOther);
    return is_settled ||
           (conditions_hold(candidate.rule->conditions, request_, Repeated::kAnyValue, arena_) &&
            regexes_match(candidate.rule->pattern, request_.path, leniency_));
  }

  const Request& request_;
  Arena& arena_;
  const RuleIndex::Visitor& visit_;
  Leniency leniency_;
  MethodSet method_;
  std::optional<Leniency> exact_;
  const Rule* taker_ = nullptr;
};

}  // namespace

RuleIndex::RuleIndex(std::span<const Rule* const> rules, Leniency leniency)
    : trie_(std::make_shared<Trie>(rules, RouterOptions(), leniency)) {}

void RuleIndex::for_each_fit(const Request& request, Arena& arena, const Visitor& visit) const {
  Lister lister(*trie_, request, arena, visit);
  TrieWalk(*trie_, request, lister, arena).run();
}

void RuleIndex::for_each_loose_fit(const Request& request, Leniency exact, const Rule* taker,
                                   Arena& arena, const Visitor& visit) const {
  Lister lister(*trie_, request, arena, visit);
  lister.leave_out_exact_fits(exact, taker);
  TrieWalk(*trie_, request, lister, arena).run();
}

}  // namespace waypost::routing
