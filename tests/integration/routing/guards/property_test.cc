// The guard rule against a model. A loose backend is played by the same table, loaded with
// ignore_case and ignore_trailing_slash and given the path with its separators rewritten.

#include <map>
#include <random>
#include <regex>
#include <set>

#include "plugins/built_in.h"
#include "tests/support/fixture.h"
#include "waypost/actions/built_in.h"
#include "waypost/analysis/explain/explain.h"
#include "waypost/config/loader.h"

namespace waypost::test {
namespace {

using GuardNames = std::set<std::string>;

// A table spells each of its patterns in one way, since the model cannot tell two spellings apart.
// In a regex, `~` marks where a backend that ignores case there too has its flag.
class GuardScenario {
 public:
  explicit GuardScenario(unsigned seed) : random_(seed) {}

  std::string plugins() {
    std::string text = pick({"", "", "", "[server]\nplugins = 'g2'\n"});
    for (const char* name : {"g0", "g1", "g2"}) {
      text += std::string("[plugin.") + name + "]\ntype = 'rate_limit'\nlimit = 1000000\n";
      if (random_() % 3 == 0) text += "if = { " + pattern(", ") + " }\n";
      if (random_() % 4 == 0) text += "unless = { " + pattern(", ") + " }\n";
    }
    return text;
  }

  std::string route(size_t number) {
    const std::string head = "[[route]]\nname = 'r" + std::to_string(number) + "'\n";
    if (number == 0) return head + "prefix = '/'\nupstream = 'echo'\n";
    std::string text = head + pattern("\n") + '\n';
    text += pick({"", "", "", "methods = 'POST'\n", "hosts = 'a.test'\n"});
    text += pick({"", "plugins = 'g0'\n", "plugins = 'g1'\n", "plugins = ['g0', 'g1']\n"});
    return text + (random_() % 5 == 0 ? "respond = { status = 403 }\n" : "upstream = 'echo'\n");
  }

  analysis::SampleRequest request() {
    analysis::SampleRequest sample{.method = pick({"GET", "POST"})};
    for (size_t depth = 1 + random_() % 3; depth > 0; --depth) {
      sample.url += sample.url.empty() ? "/" : pick({"/", "/", "/", "/", "/", "%2F", "%5c"});
      sample.url += pick({"admin", "admin", "ADMIN", "Api", "api", "caf%C3%A9", "CAF%C3%89", "x"});
      sample.url += pick({"", "", "", "", "", "", "", ";v=1", ".js", ".JS"});
    }
    sample.url += pick({"", "", "/"});
    sample.headers = {{"Host", pick({"a.test", "b.test"})}};
    return sample;
  }

 private:
  // `separator` goes between two keys.
  std::string pattern(const std::string& separator) {
    const bool is_prefix = random_() % 2 == 0;
    std::string texts = pattern_text(is_prefix);
    if (random_() % 5 == 0) texts = '[' + texts + ", " + pattern_text(is_prefix) + ']';
    std::string keys = (is_prefix ? "prefix = " : "path = ") + texts;
    if (random_() % 4 != 0) return keys;
    return (random_() % 2 == 0 ? keys + separator : "") +
           "path_regex = " + pick({R"('.*\.js')", "'/admin/.*'", "'.*/Api'", "'/[a-z]+/x/'"});
  }

  std::string pattern_text(bool is_prefix) {
    const bool has_wildcard = !is_prefix && random_() % 3 == 0;
    std::string text;
    for (size_t depth = (has_wildcard ? 0 : 1) + random_() % 2; depth > 0; --depth) {
      const std::string name = ":p" + std::to_string(depth);
      text +=
          '/' + pick({"admin", "admin", "Api", "café", name, name + "(~a[a-z]+)", name + ".js"});
    }
    if (has_wildcard) {
      text += pick({"/*", "/adm*", "/café*", "/*w.js", "/Api*w.:e(~j[a-z])"});
    } else if (!is_prefix) {
      text += endings_.try_emplace(text, pick({"", "", "/"})).first->second;
    }
    return "'" + text + "'";
  }

  std::string pick(std::initializer_list<std::string> choices) {
    return std::data(choices)[random_() % choices.size()];
  }

  std::mt19937 random_;
  std::map<std::string, std::string> endings_;
};

std::set<std::string> separator_readings(const std::string& path) {
  static const std::regex kSuffix(";[^/]*");
  std::set<std::string> readings;
  for (const char* slash : {"%2F", "/"}) {
    for (const char* backslash : {"%5c", "/"}) {
      const auto split = [&](const std::string& text) {
        return replaced(replaced(text, "%2F", slash), "%5c", backslash);
      };
      readings.insert({split(path), std::regex_replace(split(path), kSuffix, ""),
                       split(std::regex_replace(path, kSuffix, "")),
                       split(path.substr(0, path.find(';')))});
    }
  }
  return readings;
}

struct GuardRule : GatewayTest {
  using Table = std::shared_ptr<const config::Settings>;

  Table load(const std::string& table) const {
    return config::load_text(gateway.completed(table), "t.toml",
                             {.action_types = actions::built_in_types(),
                              .plugin_types = plugins::built_in_types()})
        .settings;
  }

  // Leaves out each route that would tie with an earlier one.
  std::string random_table(GuardScenario& scenario) const {
    std::string table = scenario.plugins();
    for (size_t i = 0; i < 7; ++i) {
      const std::string route = scenario.route(i);
      if (load(replaced(table + route, "~", ""))) table += route;
    }
    return table;
  }

  // The exact one is the first.
  std::vector<Table> backends(const std::string& table) const {
    std::vector<Table> all;
    for (const auto& [ignores_case, flag] :
         {std::pair("false", ""), std::pair("true", ""), std::pair("true", "(?i)")}) {
      for (const char* ignores_slash : {"false", "true"}) {
        all.push_back(load(replaced(table, "~", flag) + "[routing]\nignore_case = " + ignores_case +
                           "\nignore_trailing_slash = " + ignores_slash + '\n'));
      }
    }
    return all;
  }

  // By the router alone, so that the rule under test has no say.
  static GuardNames guards_met(const config::Settings& table, const analysis::SampleRequest& sample,
                               const std::string& path) {
    Arena arena;
    const routing::Request request{.method = sample.method,
                                   .host = sample.headers[0].second,
                                   .path = routing::RequestPath::parse(path, arena)};
    const config::RouteSettings& route = *table.routes[table.router.match(request, arena).rule];
    const auto holds = [&](const config::Selector& selector) {
      return routing::matches(selector.rule, request, table.router.options(), arena);
    };
    GuardNames met;
    if (route.action->fixed_status()) met.insert("block");
    for (const auto& plugin : route.plugins) {
      if ((plugin->only_if.empty() || std::ranges::any_of(plugin->only_if, holds)) &&
          std::ranges::none_of(plugin->unless, holds))
        met.insert(plugin->name);
    }
    return met;
  }

  static int right_status(const std::vector<Table>& backends,
                          const analysis::SampleRequest& sample) {
    const GuardNames exact = guards_met(*backends[0], sample, sample.url);
    if (exact.contains("block")) return 403;
    for (const std::string& path : separator_readings(sample.url)) {
      for (const Table& backend : backends) {
        if (!std::ranges::includes(exact, guards_met(*backend, sample, path))) return 400;
      }
    }
    return 200;
  }
};

TEST_F(GuardRule, ARequestIsProxiedJustIfNoLooseReadingMeetsAGuardThatItSkips) {
  start_proxy_to("echo");
  Connection client = gateway.connect();
  std::map<int, int> statuses;
  for (unsigned seed = 1; seed <= 60; ++seed) {
    GuardScenario scenario(seed);
    const std::string table = random_table(scenario);
    const std::vector<Table> models = backends(table);
    ASSERT_EQ(gateway.reload(replaced(table, "~", "")).status, 200) << table;
    for (int i = 0; i < 80; ++i) {
      const analysis::SampleRequest sample = scenario.request();
      const int expected = right_status(models, sample);
      if (expected == 403) continue;
      const std::string url = "http://" + sample.headers[0].second + sample.url;
      ASSERT_EQ(client.ask(sample.method, url).status, expected)
          << sample.method << ' ' << url << '\n'
          << table;
      ASSERT_EQ(explain(*models[0], sample, analysis::NearMisses::kOff).status.value_or(200),
                expected);
      ++statuses[expected];
    }
  }
  EXPECT_GT(statuses[200], 1000);
  EXPECT_GT(statuses[400], 500);
}

}  // namespace
}  // namespace waypost::test
