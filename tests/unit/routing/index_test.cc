#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "tests/unit/routing/table.h"
#include "waypost/routing/index/segment_set.h"
#include "waypost/routing/readings.h"
#include "waypost/routing/trie/chooser.h"
#include "waypost/routing/trie/rule_index.h"
#include "waypost/routing/trie/segment_match.h"
#include "waypost/routing/trie/walk.h"

namespace waypost::routing {
namespace {

class Dice {
 public:
  explicit Dice(unsigned seed) : random_(seed) {}

  // Each `#` of the choice becomes a digit.
  std::string pick(std::initializer_list<const char*> choices) {
    std::string text = choices.begin()[random_() % choices.size()];
    for (char& c : text) c = c == '#' ? static_cast<char>('0' + random_() % 5) : c;
    return text;
  }

 private:
  std::mt19937 random_;
};

// Many rules on few shapes. The seed says what mostly tells them apart.
std::vector<std::string> crowded_rules(unsigned seed, Dice& dice) {
  std::vector<std::string> rules(90);
  for (std::string& rule : rules) {
    rule = seed % 4 == 0 ? dice.pick({"/:p([a-z]+##?)", "/:p(.*#)", "/a:p(#+)", "/:p(a#)-:q"})
                         : dice.pick({"/a1", "/a1", "/a1", "/a:version", "/:p(a.)", "/:p(.1)"});
    if (seed % 2 == 1) {
      rule += dice.pick({"", " regex:/a[#-4]", " regex:.*[^A#]/", " regex:/A#|/a1/ regex:/.*",
                         " regex:^/(?P<n>[^A])[1#]$"});
    }
    rule += dice.pick({"", "", " GET", " POST,PURGE"});
    if (seed % 4 != 1) {
      rule += dice.pick({" header:h=#", " header:h=#,#", " header:h~#.?#?", " header:g#",
                         " query:q=#", " query:q=# header:h=1", " header:!g1 query:r"});
    }
    if (seed % 4 != 2) rule += dice.pick({"", " v:#.#.0", " v:#.#.0", " v:#.0.0-rc.#"});
    if (seed % 4 != 2) rule += dice.pick({"", " sunset:#", " sunset:#"});
  }
  return rules;
}

std::string crowded_request(Dice& dice) {
  std::string text = dice.pick({"/a1", "/a1", "/a1", "/a#", "/A1", "/b##", "/a#-x", "/a1/"});
  text += dice.pick({"", "?q=#", "?%71=%3#&q=#&r"});
  text += dice.pick({"", "", " HEAD", " POST", " PURGE", " PUT"});
  text += dice.pick({"", " header:h=#", " header:H=# header:h=##", " header:G#=x"});
  text += dice.pick({"", " now:#", " now:#"});
  return text + dice.pick({"", "", "", "", "", " preflight"});
}

std::string any_range(Dice& dice) {
  return dice.pick({"", "", "", "#", "#.#", "^#.#", "<#", "#||#.#||#", ">=#.0.0-rc.#", "9", "?"});
}

std::vector<const Rule*> rules_of(const Table& table) {
  std::vector<const Rule*> rules;
  rules.reserve(table.rules().size());
  for (const Rule& rule : table.rules()) rules.push_back(&rule);
  return rules;
}

// Returns how many there were.
size_t remove_indexes(Trie& trie) {
  size_t count = trie.crowds.size() - 1;
  for (Node& node : trie.nodes) node.exact.crowd = node.wildcard.crowd = node.prefix.crowd = 0;
  for (EdgeList& list : trie.edge_lists) count += std::exchange(list.set, nullptr) ? 1 : 0;
  return count;
}

std::string whole_answer(const Match& match) {
  std::string text = std::to_string(static_cast<int>(match.outcome)) + " #" +
                     std::to_string(match.rule) + (match.varies_by_version ? " varies " : " ");
  text += match.allow;
  for (const std::string_view version : match.available) text.append(" ").append(version);
  for (const Parameter& parameter : match.parameters) text.append(" ").append(parameter.value);
  return text;
}

TEST(Indexes, ChangeNoAnswer) {
  const std::function<bool(uint32_t)> answers_preflight = [](uint32_t rule) {
    return rule % 5 == 0;
  };
  std::set<Outcome> outcomes;
  for (unsigned seed = 0; seed < 8; ++seed) {
    Dice dice(seed);
    const RouterOptions options{.ignore_case = seed % 3 == 0, .ignore_trailing_slash = seed > 4};
    const Table table(crowded_rules(seed, dice), options);
    Trie plain(rules_of(table), options, options);
    ASSERT_GT(remove_indexes(plain), 0) << "seed " << seed;
    for (int i = 0; i < 120; ++i) {
      const std::string text = crowded_request(dice);
      const std::string range = any_range(dice);
      TestRequest sent(text, range);
      Request request = sent.get();
      request.answers_preflight = &answers_preflight;
      Chooser chooser(plain, request, sent.arena());
      TrieWalk(plain, request, chooser, sent.arena()).run();
      const Match match = table.router().match(request, sent.arena());
      ASSERT_EQ(whole_answer(match), whole_answer(chooser.result()))
          << "seed " << seed << ": " << text << " " << range;
      outcomes.insert(match.outcome);
    }
  }
  EXPECT_EQ(outcomes.size(), 6);
}

TEST(Indexes, HideNoLooseFitFromTheGuards) {
  size_t fits = 0;
  for (unsigned seed = 0; seed < 4; ++seed) {
    Dice dice(seed);
    const Table table(crowded_rules(seed, dice), {});
    const RuleIndex index(rules_of(table), kLeniencies.back());
    for (int i = 0; i < 40; ++i) {
      TestRequest sent(crowded_request(dice), any_range(dice));
      const Request& request = sent.get();
      const Match match = table.router().match(request, sent.arena());
      const Rule* taker = match.outcome == Outcome::kMatched ? &table.rules()[match.rule] : nullptr;
      std::set<const Rule*> holding;
      for (const Rule& rule : table.rules()) {
        if (pattern_matches(rule.pattern, request.path, kLeniencies.back()) &&
            conditions_hold(rule.conditions, request, Repeated::kAnyValue, sent.arena()))
          holding.insert(&rule);
      }
      std::set<const Rule*> listed;
      std::vector<uint32_t> expected;
      index.for_each_fit(request, sent.arena(), [&](uint32_t place) {
        const Rule& rule = table.rules()[place];
        listed.insert(&rule);
        if (!listed.contains(taker) && !pattern_matches(rule.pattern, request.path, {}))
          expected.push_back(place);
        return false;
      });
      std::vector<uint32_t> loose;
      index.for_each_loose_fit(request, {}, taker, sent.arena(), [&loose](uint32_t place) {
        loose.push_back(place);
        return false;
      });
      ASSERT_EQ(listed, holding) << "seed " << seed << ", request " << i;
      ASSERT_EQ(loose, expected) << "seed " << seed << ", request " << i;
      fits += loose.size();
    }
  }
  EXPECT_GT(fits, 0);
}

// What versions.md says, for rules that differ in their versions and sunsets alone.
std::string answer_by_the_manual(const std::vector<Rule>& rules, const std::string& range,
                                 WallTime now) {
  std::vector<const Rule*> fitting;
  for (const Rule& rule : rules) {
    if (Range::parse(range.empty() ? "*" : range)->contains(*rule.version))
      fitting.push_back(&rule);
  }
  std::ranges::sort(fitting, std::greater(), &Rule::version);
  const Rule* chosen = nullptr;
  for (const Rule* rule : fitting) {
    if (rule->sunset && *rule->sunset <= now) continue;
    if (chosen == nullptr ||
        (range.empty() && rule->version->numbers()[0] < chosen->version->numbers()[0]))
      chosen = rule;
  }
  if (chosen != nullptr) return "#" + std::to_string(chosen - rules.data());
  return fitting.empty() ? "406" : "410 #" + std::to_string(fitting.front() - rules.data());
}

TEST(Indexes, FindTheVersionThatALookAtEachWould) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    Dice dice(seed);
    std::set<std::string> versions;
    while (versions.size() < 30) versions.insert(dice.pick({"#.#.0", "#.#.0", "#.0.0-rc.#"}));
    std::vector<std::string> rules;
    rules.reserve(versions.size());
    for (const std::string& version : versions)
      rules.push_back("/a v:" + version + dice.pick({" sunset:#", seed % 2 ? "" : " sunset:#"}));
    const Table table(rules, {});
    for (int i = 0; i < 60; ++i) {
      const std::string range = any_range(dice);
      const std::string now = dice.pick({"#"});
      if (range == "?") continue;
      const std::string answer = table.ask("/a now:" + now, range);
      ASSERT_EQ(answer.starts_with("406") ? "406" : answer,
                answer_by_the_manual(table.rules(), range, time_from(now)))
          << "seed " << seed << ": " << range << " at " << now;
    }
  }
}

TEST(SegmentSet, RulesOutNoSegmentThatFits) {
  std::vector<Pattern> patterns;
  std::vector<const Segment*> segments;
  for (const char* text : {"/:p([^a]+)", "/:p([^a]+1)", "/:p(^a1$)", "/a:p(^1)", R"(/a:p(\b1))",
                           "/:p(a$)-:q(^b)", R"(/:p(\p{^Lu}+))", R"(/:p([\P{Lu}]+))", "/:p(a|b)1",
                           "/A:p", "/:p((?i)a.)", "/:p(é+)", "/:p(é1)", "/É:p", R"(/:p(\Qa\E1))",
                           "/:p((?P<n>a))-:q((?P<n>b))", "/:p(\u212A|x)1", "/\u212A:p"}) {
    patterns.push_back(must(Pattern::parse(text, PatternKind::kPath)));
    segments.push_back(&patterns.back().segments().front());
  }
  Arena arena;
  for (const Folding folding : {Folding::kNone, Folding::kLiterals, Folding::kAll}) {
    const SegmentSet set(segments, folding);
    for (const char* value :
         {"a", "A", "aA", "a1", "A1", "B1", "a-b", "A-B", "é", "É1", "é1", "k1"}) {
      const auto possible = set.possible_matches(value, arena);
      for (uint32_t place = 0; place < segments.size(); ++place) {
        if (!segment_matches(*segments[place], value, folding)) continue;
        EXPECT_EQ(std::ranges::count(possible, place), 1) << patterns[place].text() << " " << value;
      }
    }
  }
}

TEST(RegexSet, MissesNothingWhenItsMemoryRunsOut) {
  // The automaton must remember the last dozen bytes, which takes thousands of states.
  std::vector<std::string> texts;
  for (int i = 5; i < 13; ++i) texts.push_back(".*a.{" + std::to_string(i) + "}");
  for (const int64_t memory : {100, 40'000}) {
    const RegexSet set(texts, memory);
    Dice dice(1);
    Arena arena;
    EXPECT_EQ(set.possible_matches("b", arena).empty(), memory > 100);
    for (int i = 0; i < 60; ++i) {
      std::string value;
      while (value.size() < 40) value += dice.pick({"a", "b"});
      const auto possible = set.possible_matches(value, arena);
      for (uint32_t place = 0; place < texts.size(); ++place) {
        if (value[value.size() - 6 - place] != 'a') continue;
        ASSERT_EQ(std::ranges::count(possible, place), 1) << value;
      }
    }
  }
}

}  // namespace
}  // namespace waypost::routing
