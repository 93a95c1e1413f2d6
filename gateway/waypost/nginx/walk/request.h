// The importer does what nginx would do, for a request of which little is known. Where a test could
// go either way it goes both, one run after another, and each run becomes a route. The runs in
// which a test holds come first, so that with priorities no route needs to say what does not hold.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "waypost/nginx/regex/expression.h"
#include "waypost/nginx/table/toml.h"
#include "waypost/nginx/walk/choices.h"
#include "waypost/nginx/walk/text.h"

namespace waypost::nginx {

// The paths that have the same exact or longest prefix location.
struct Region {
  std::string text;
  bool is_exact = false;

  auto operator<=>(const Region&) const = default;
};

// Where a request arrives. Each of these takes note when it is asked, since what does not depend on
// it need not be worked out again for another.
class Arrival {
 public:
  // `host` is empty where it may be any of many.
  Arrival(uint16_t port, bool has_tls, std::string host)
      : port_(port), has_tls_(has_tls), host_(std::move(host)) {}

  uint16_t port();
  bool has_tls();
  const std::string& host();

  // Whether another would have given the same answers so far.
  bool answers_alike(uint16_t port, bool has_tls, const std::string& host) const;

  // Those that an unknown host was taken not to be.
  std::set<std::string> doubted_hosts;

 private:
  uint16_t port_;
  bool has_tls_;
  std::string host_;
  bool was_listener_asked_ = false;
  bool was_host_asked_ = false;
};

// What one item of a list does to a run.
enum class Effect : uint8_t { kNone, kSome, kEndsTheList };

// What the groups of an expression take, from 1 on. Nothing where no variable can stand for it.
using Captures = std::vector<std::optional<Text>>;

// One run's request. Its functions throw Unsupported for a test that no route can make.
class Request {
 public:
  Request(const Region& region, Arrival& arrival, Choices& choices)
      : region_(&region), arrival_(&arrival), choices_(&choices) {}

  // A copy for which no test holds that could go either way.
  Request for_probing() const;

  const Region& region() const { return *region_; }
  Arrival& arrival() const { return *arrival_; }

  // `captures` is changed only by a match of an expression that has groups.
  bool matches(const Text& text, const Expression& expression, Captures* captures = nullptr);
  bool is_empty(const Text& text);
  bool has_method_among(const std::set<std::string>& methods);
  // Visits items in their order, and returns the one that ends the list, or else `count`. In a long
  // list it passes over those that earlier runs have done with, or the time would be quadratic.
  size_t scan(size_t count, const std::function<Effect(size_t)>& visit);
  // With whatever is known of its variables filled in.
  Text resolved(const Text& text) const;
  // A path, less its first bytes.
  Text without_start(const Text& path, size_t size) const;

  // As the string of a template. Its parameters become part of the conditions.
  std::string spelling(const Text& text);
  bool has_spelt(const std::string& variable) const { return used_variables_.contains(variable); }
  // The keys of a route for the tests that have held.
  toml::Fields conditions() const;

 private:
  struct PathTest {
    // The expression is for what follows this.
    std::string lead;
    Expression expression;
    bool holds = false;
    // It holds for the whole region, and is needed only for its groups.
    bool is_sure = false;
    std::map<size_t, std::string> names;
  };
  struct FieldTest {
    // The condition, in TOML. Empty for none.
    std::string condition;
    std::optional<std::string> value;
    std::optional<Expression> expression;
    // Those that have been found not to hold.
    std::set<std::string> excluded;
  };

  bool choose() { return choices_ != nullptr && choices_->choose(); }
  Expression after_method(const Expression& expression);
  bool variable_matches(const Text::Piece& piece, const Expression& expression, Captures& captures);
  bool path_matches(const std::string& lead, const Expression& expression, Captures& captures);
  void name_groups(PathTest& test);
  bool field_matches(const std::string& variable, const Expression& expression);
  bool cookie_matches(const std::string& name, const Expression& expression);

  const Region* region_;
  Arrival* arrival_;
  Choices* choices_;
  // Empty for any.
  std::set<std::string> methods_;
  std::set<std::string> other_methods_;
  std::vector<PathTest> paths_;
  std::map<std::pair<std::string, std::string>, size_t> path_places_;
  // By variable.
  std::map<std::string, FieldTest> fields_;
  std::set<std::string> group_names_ = {"rest", "version"};
  std::set<std::string> used_variables_;
};

}  // namespace waypost::nginx
