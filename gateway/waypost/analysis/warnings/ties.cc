#include "waypost/analysis/warnings/ties.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "waypost/analysis/examples/examples.h"
#include "waypost/analysis/examples/routed_sample.h"
#include "waypost/analysis/standing.h"
#include "waypost/analysis/warnings/whole_route.h"
#include "waypost/base/arena.h"
#include "waypost/routing/conditions.h"

namespace waypost::analysis {
namespace {

// Of the routes that rank the same on one path, how many each request is held against.
constexpr size_t kMostPeers = 256;

// The kind and the literal bytes of each segment that takes part in matching `path`.
auto path_rank(const Subject& subject, std::string_view path) {
  if (path == "/" || (subject.options->ignore_trailing_slash && path.ends_with('/')))
    path.remove_suffix(1);
  const auto depth = static_cast<size_t>(std::ranges::count(path, '/'));
  std::vector<std::pair<routing::SegmentKind, size_t>> rank;
  for (const auto& segment : routing::counted_segments(subject.rule().pattern, *subject.options)) {
    if (segment.optional && rank.size() == depth) break;
    rank.emplace_back(segment.kind, segment.literal_size());
  }
  return rank;
}

// All that ranks a route, whatever else the request holds.
auto rank_on_path(const Subject& subject, std::string_view path) {
  const routing::Rule& rule = subject.rule();
  const routing::Conditions& conditions = rule.conditions;
  return std::tuple(path_rank(subject, path), rule.pattern.kind(), rule.version, rule.priority,
                    rule.pattern.regexes().size(), conditions.listeners.empty(),
                    conditions.hosts.empty(), conditions.methods.empty(), conditions.headers.size(),
                    conditions.query.size());
}

// How closely a rule that matches the request names its host and method.
std::pair<size_t, bool> rank_for_request(const routing::Rule& rule,
                                         const routing::Request& request) {
  return {host_standing(rule.conditions, &request),
          std::ranges::count(rule.conditions.methods, request.method) > 0};
}

// False for the usual run of routes on one path, one for each method.
bool may_share_a_request(Subjects peers) {
  std::set<std::string_view> methods;
  for (const Subject* peer : peers) {
    const Texts& own = peer->rule().conditions.methods;
    if (own.empty()) return peers.size() > 1;
    for (const std::string& method : own) {
      if (!methods.insert(method).second) return true;
    }
  }
  return false;
}

class TieSearch {
 public:
  TieSearch(const config::Settings& settings, ValueSampler& sampler)
      : settings_(settings), sampler_(sampler), requests_(sampler, each_listener(settings)) {}

  std::vector<Tie> run() && {
    std::vector<Subject> subjects;
    subjects.reserve(settings_.routes.size());
    for (const auto& route : settings_.routes) {
      subjects.push_back({route.get(), &settings_.router.options()});
    }
    for_each_example_path(subjects, sampler_, [this](const std::string& path, Subjects matching) {
      if (matching.size() > 1) search_at(path, matching);
    });
    return std::move(ties_);
  }

 private:
  void search_at(const std::string& path, Subjects matching) {
    std::map<decltype(rank_on_path(Subject(), "")), std::vector<const Subject*>> ranks;
    for (const Subject* subject : matching) ranks[rank_on_path(*subject, path)].push_back(subject);
    for (const auto& rank : ranks) {
      const Subjects peers = rank.second;
      if (!may_share_a_request(peers)) continue;
      requests_.for_each(path, peers, [&](const SampleRequest& sample) { test(sample, peers); });
    }
  }

  void test(const SampleRequest& sample, Subjects peers) {
    arena_.reset();
    const RoutedSample routed(settings_, sample, arena_);
    const routing::Request& request = routed.request();
    const config::RouteSettings* winner = routed.winner();
    peers = peers.first(std::min(peers.size(), kMostPeers));
    if (std::ranges::count(peers, winner, &Subject::route) == 0) return;

    for (const Subject* peer : peers) {
      const routing::Rule& rule = peer->rule();
      if (!peer->route->is_same_route(*winner) &&
          routing::matches(rule, request, *peer->options, arena_) &&
          rank_for_request(rule, request) == rank_for_request(winner->rule, request) &&
          pairs_.emplace(whole_route(*winner), whole_route(*peer->route)).second) {
        ties_.push_back({winner, peer->route, sample});
      }
    }
  }

  const config::Settings& settings_;
  ValueSampler& sampler_;
  RequestMaker requests_;
  Arena arena_;
  std::set<std::pair<WholeRoute, WholeRoute>> pairs_;
  std::vector<Tie> ties_;
};

}  // namespace

std::vector<Tie> find_ties(const config::Settings& settings, ValueSampler& sampler) {
  return TieSearch(settings, sampler).run();
}

}  // namespace waypost::analysis
