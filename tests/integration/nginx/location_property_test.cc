// Random sets of locations, against nginx. `--gtest_random_seed=N` tries others.
#include <algorithm>
#include <random>
#include <set>

#include "tests/integration/nginx/twins.h"
#include "tests/support/text.h"

namespace waypost::test {
namespace {

class LocationMaker {
 public:
  explicit LocationMaker(unsigned seed) : random_(seed) {}

  std::string server(const std::string& host) {
    paths_ = {"/"};
    const std::string from = replaced(path(""), ".", "\\.");
    const std::string rewrite =
        one_in(4) ? "rewrite ^" + from + "/(.*)$ " + path("") + "/$1 last;\n" : "";
    return "server { listen @listen@; server_name " + host + ";\n" + rewrite + block("", 0) + "}\n";
  }

  // Those of the last server's locations, and near misses.
  std::set<std::string> probes() {
    std::set<std::string> all;
    for (std::string path : paths_) {
      all.insert({path, path + "x", path + pick({".png", ".PNG", "/b.png", "?q=1"}),
                  path.substr(0, std::max<size_t>(path.size() - 1, 1))});
      if (path.ends_with('/')) path.pop_back();
      all.insert({path + '/', path + '/' + word(), path + '/' + word() + '/' + word()});
    }
    std::erase_if(all,
                  [](const std::string& path) { return path.find("//") != std::string::npos; });
    return all;
  }

 private:
  bool one_in(unsigned count) { return random_() % count == 0; }
  std::string pick(const std::vector<std::string>& choices) {
    return choices[random_() % choices.size()];
  }
  std::string word() { return pick({"a", "ab", "b", "A", "a.png", "12"}); }

  std::string path(const std::string& start) {
    std::string text = start + (start.ends_with('/') ? "" : "/") + word();
    if (one_in(3)) text += '/' + word();
    paths_.insert(text);
    return text;
  }

  std::string regex() {
    const std::string own = path("");
    return pick({"^" + own, "^" + own + "$", "^" + own + "/", own + "$", R"(\.png$)",
                 "^/(a|b)/[0-9]+", "/b", "^/a.*b$", "^/(?!a/|ab).*png", "(^|/)A", "^" + own + "/?$",
                 R"(^/\w{1,2}/(?!12$))"});
  }

  std::string content(bool may_have_path) {
    const std::string mark = "add_header X-One " + std::to_string(++count_) + " always; ";
    switch (random_() % 8) {
      case 0:
        return mark + "deny all;";
      case 1:
        return mark + "return 200 here;";
      case 2:
        return mark + "rewrite ^/a(.*)$ /z$1 break; proxy_pass http://@b@;";
      case 3:
      case 4:
        return mark + "proxy_pass http://@b@" + (may_have_path ? pick({"/", "/v/", "/v"}) : "") +
               ';';
      default:
        return mark + "proxy_pass http://@a@;";
    }
  }

  static std::string location(const std::string& modifier, const std::string& text,
                              const std::string& body) {
    return "location " + modifier + " \"" + text + "\" { " + body + " }\n";
  }

  std::string block(const std::string& outer, int depth) {
    std::string text;
    std::set<std::string> taken;
    for (auto count = depth == 0 ? 3 + random_() % 6 : 1 + random_() % 2; count > 0; --count) {
      const std::string modifier = pick({"", "", "", "^~", "=", "~", "~*"});
      if (modifier.starts_with('~')) {
        const std::string inner =
            one_in(5) ? " location ~ \"" + regex() + "\" { " + content(false) + " }" : "";
        text += location(modifier, regex(), content(false) + inner);
        continue;
      }
      const std::string own = depth == 0 && one_in(6) ? "/" : path(outer) + (one_in(2) ? "/" : "");
      if (!taken.insert((modifier == "=" ? "=" : "") + own).second) continue;
      paths_.insert(own);

      const std::string inner =
          modifier != "=" && depth < 2 && one_in(3) ? '\n' + block(own, depth + 1) : "";

      text += location(modifier, own, content(true) + inner);
    }
    return text;
  }

  std::mt19937 random_;
  size_t count_ = 0;
  std::set<std::string> paths_;
};

TEST_F(NginxTwins, ChooseTheSameOfRandomLocations) {
  constexpr int kServers = 25;
  LocationMaker maker(static_cast<unsigned>(GTEST_FLAG_GET(random_seed)));
  std::vector<std::pair<std::string, std::vector<Ask>>> servers;
  std::string all;
  for (int i = 0; i < kServers; ++i) {
    const std::string host = "s" + std::to_string(i) + ".test";
    auto& [text, asks] = servers.emplace_back(maker.server(host), std::vector<Ask>());
    for (const std::string& path : maker.probes()) asks.push_back({path, {"Host: " + host}});
    all += text;
  }
  start(all);
  for (const auto& [text, asks] : servers) {
    SCOPED_TRACE(text);
    expect_alike(asks);
    if (HasFailure()) break;
  }
}

}  // namespace
}  // namespace waypost::test
