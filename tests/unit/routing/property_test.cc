#include <gtest/gtest.h>

#include <algorithm>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "tests/unit/routing/table.h"

namespace waypost::routing {
namespace {

// The reference: it tests every rule by itself, and sorts those that hold by a precedence key.
class BruteForce {
 public:
  BruteForce(const Table& table, TestRequest& request, std::string_view range)
      : options_(table.router().options()), request_(request.get()), range_(range) {
    for (const Rule& rule : table.rules()) {
      Rule any_method = rule;
      any_method.conditions.methods.clear();
      if (matches(rule, request_, options_, request.arena())) holding_.push_back(&rule);
      if (matches(any_method, request_, options_, request.arena())) fits_but_for_method_ = true;
    }
    std::ranges::sort(holding_, {}, [this](const Rule* rule) {
      return std::pair(place_of(*rule), rank_on_shape(*rule));
    });
  }

  // The winner's name, or a status.
  std::string answer() const {
    bool versioned_only = false;
    for (auto first = holding_.begin(); first != holding_.end();) {
      const auto last = std::find_if(first, holding_.end(), [&](const Rule* rule) {
        return place_of(*rule) != place_of(**first);
      });
      if (const Rule* rule = choose({first, last}, versioned_only)) return name_of(*rule);
      versioned_only = true;
      first = last;
    }
    if (versioned_only) return "406";
    return fits_but_for_method_ ? "405" : "404";
  }

  static std::string name_of(const Rule& rule) {
    return default_name(rule) + " " + std::to_string(rule.priority) +
           (rule.version ? " " + rule.version->text() : "");
  }

 private:
  const Rule* choose(std::vector<const Rule*> shape, bool versioned_only) const {
    const auto unversioned =
        std::ranges::find_if(shape, [](const Rule* rule) { return !rule->version; });
    if (!versioned_only && unversioned != shape.end()) {
      const bool has_versions =
          std::ranges::any_of(shape, [](const Rule* rule) { return rule->version.has_value(); });
      if (range_.empty() || !has_versions) return *unversioned;
    }
    std::erase_if(shape, [](const Rule* rule) { return !rule->version; });
    if (shape.empty()) return nullptr;
    std::ranges::stable_sort(
        shape, [](const Rule* a, const Rule* b) { return *a->version > *b->version; });
    const std::string text =
        range_.empty() ? std::to_string(shape.back()->version->numbers()[0]) : range_;
    for (const Rule* rule : shape) {
      if (Range::parse(text)->contains(*rule->version)) return rule;
    }
    return nullptr;
  }

  // Listener, host, then each segment; lower wins.
  std::vector<int> place_of(const Rule& rule) const {
    int host = 0;
    for (const std::string& pattern : rule.conditions.hosts) {
      if (!host_matches(pattern, request_.host)) continue;
      host = std::min(host, pattern[0] == '*' ? -static_cast<int>(pattern.size()) : -1000);
    }
    std::vector<int> place = {rule.conditions.listeners.empty() ? 1 : 0, host};
    size_t count = request_.path.size();
    if (options_.ignore_trailing_slash && request_.path.segment(count - 1).empty()) --count;
    for (const Segment& segment : rule.pattern.segments()) {
      const size_t depth = place.size() - 2;
      if (depth == count && segment.kind != SegmentKind::kWildcard) break;
      size_t literal_bytes = segment.literal.size();
      for (const Capture& capture : segment.captures) literal_bytes += capture.suffix.size();
      const bool is_root = segment.optional && request_.path.segment(depth).empty();
      const bool is_static = is_root || segment.kind == SegmentKind::kStatic;
      place.push_back(
          is_static ? 0 : static_cast<int>(segment.kind) * 100 - static_cast<int>(literal_bytes));
    }
    if (rule.pattern.kind() == PatternKind::kPrefix) place.push_back(1000);
    return place;
  }

  std::tuple<int, int, int, int, int, std::string_view, std::string> rank_on_shape(
      const Rule& rule) const {
    const Conditions& conditions = rule.conditions;
    const bool is_named = std::ranges::count(conditions.methods, request_.method) > 0;
    const int unnamed = conditions.methods.empty() ? 2 : 1;
    return {-rule.priority,
            -static_cast<int>(rule.pattern.regexes().size()),
            is_named ? 0 : unnamed,
            -static_cast<int>(conditions.headers.size()),
            -static_cast<int>(conditions.query.size()),
            rule.pattern.text(),
            default_name(rule)};
  }

  const RouterOptions& options_;
  const Request& request_;
  std::string range_;
  std::vector<const Rule*> holding_;
  bool fits_but_for_method_ = false;
};

// Draws on a small vocabulary, so that rules overlap.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  std::string pick(std::initializer_list<const char*> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::vector<std::string> rules() {
    std::vector<std::string> texts(2 + random_() % 40);
    for (std::string& text : texts) text = rule();
    return texts;
  }

  void shuffle(std::vector<std::string>& texts) { std::ranges::shuffle(texts, random_); }

  std::string request() {
    std::string text;
    for (size_t count = random_() % 4; count > 0; --count) {
      text += pick(
          {"/a", "/a", "/b", "/A", "/1", "/a1", "/a.b", "/%61", "//b", "/a-segment-of-many-bytes"});
    }
    text += text.empty() ? "/" : pick({"", "", "", "/"});
    text += pick({"", "?q=1"});
    text += pick({"", " HEAD", " POST", " PURGE"});
    text += pick({"", " host:a.x.test", " host:B.x.test.", " host:y.test"});
    text += pick({"", " listener:in"});
    return text + pick({"", " header:h=1", " header:h=2 header:g=1"});
  }

 private:
  std::string rule() {
    std::string text;
    for (size_t count = random_() % 3; count > 0; --count) {
      std::string segment =
          pick({"/a", "/b", "/A", "/a-segment-of-many-bytes", "/:@", "/:@", "/:@(a|b)", "/:@(a|1)",
                "/:@([a-z]+)", "/:@(.+)", "/:@(a.*)", "/a:@", "/:@(a)1", "/:@.b", "/:@.:@x"});
      std::ranges::replace(segment, '@', static_cast<char>('p' + count));
      text += segment;
    }
    const std::string ending = pick({"", "", "/", "/*", "/:o?", "/:o(a|1)?", "prefix", "prefix",
                                     "/a*", "/*w.b", "/*w-bytes", "/a*w.:e", "/*w.:e(b|c)"});
    text = ending == "prefix" ? "prefix:" + text + "/" : text + ending;
    if (text.empty()) text = "/";
    text += pick({"", "", "", "", "", " regex:/a.*", " regex:.*[b1]", " regex:.*/ regex:/[^a].*"});
    text += pick({"", "", " GET", " HEAD", " GET,POST", " PURGE"});
    text += pick({"", "", "", "", " host:a.x.test", " host:*.x.test", " host:*.test,a.x.test"});
    text += pick({"", "", "", "", " listener:in"});
    text += pick({"", "", "", " header:h=1", " header:!g", " header:h header:g", " query:q"});
    text += pick({"", "", "", " priority:1"});
    return text + pick({"", "", "", "", " v:1.0.0", " v:1.1.0", " v:2.0.0"});
  }

  std::mt19937 random_;
};

std::string trie_answer(const Table& table, const std::string& request, const std::string& range) {
  const std::string answer = table.ask(request, range);
  if (answer[0] != '#') return answer.substr(0, 3);
  return BruteForce::name_of(table.rules()[std::stoul(answer.substr(1))]);
}

TEST(Router, AgreesWithBruteForceOnRandomTablesInAnyOrder) {
  std::set<std::string> answers;
  for (unsigned seed = 0; seed < 200; ++seed) {
    Generator generator(seed);
    const RouterOptions options{.ignore_case = seed % 3 == 0,
                                .ignore_trailing_slash = seed % 4 == 0};
    std::vector<std::string> rules = generator.rules();
    const Table table(rules, options);
    generator.shuffle(rules);
    const Table shuffled(rules, options);
    for (int i = 0; i < 50; ++i) {
      const std::string text = generator.request();
      const std::string range = generator.pick({"", "", "1", "2", "1.0", "*"});
      TestRequest request(text, range);
      const std::string expected = BruteForce(table, request, range).answer();
      ASSERT_EQ(trie_answer(table, text, range), expected)
          << "seed " << seed << ": " << text << " " << range;
      ASSERT_EQ(trie_answer(shuffled, text, range), expected)
          << "seed " << seed << ": " << text << " " << range;
      answers.insert(expected);
    }
  }
  for (const char* status : {"404", "405", "406"}) EXPECT_TRUE(answers.contains(status));
  EXPECT_GT(answers.size(), 500);
}

}  // namespace
}  // namespace waypost::routing
