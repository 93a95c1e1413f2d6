#include "waypost/nginx/walk/request.h"

#include <algorithm>
#include <array>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/http/syntax.h"
#include "waypost/nginx/syntax/directive.h"

namespace waypost::nginx {
namespace {

constexpr auto kKnownMethods = std::to_array<std::string_view>(
    {"GET",   "HEAD",   "POST",   "PUT",    "DELETE", "PATCH",    "OPTIONS",
     "TRACE", "TRACK",  "MKCOL",  "COPY",   "MOVE",   "PROPFIND", "PROPPATCH",
     "LOCK",  "UNLOCK", "REPORT", "SEARCH", "PURGE",  "DEBUG"});

const Expression& any_but_empty() {
  static const Expression expression = Expression::from_pcre("^.+$", false);
  return expression;
}

std::string regex_condition(const std::string& spelling) {
  return toml::table({{"regex", toml::string(spelling)}});
}

}  // namespace

uint16_t Arrival::port() {
  was_listener_asked_ = true;
  return port_;
}

bool Arrival::has_tls() {
  was_listener_asked_ = true;
  return has_tls_;
}

const std::string& Arrival::host() {
  was_host_asked_ = true;
  return host_;
}

bool Arrival::answers_alike(uint16_t port, bool has_tls, const std::string& host) const {
  return (!was_listener_asked_ || (port == port_ && has_tls == has_tls_)) &&
         (!was_host_asked_ || host == host_);
}

Request Request::for_probing() const {
  Request copy = *this;
  copy.choices_ = nullptr;
  return copy;
}

Text Request::resolved(const Text& text) const {
  Text known;
  for (const Text::Piece& piece : text.pieces()) {
    const auto field = fields_.find(piece.variable);
    if (piece.variable.empty()) {
      known.append(piece.literal);
    } else if (piece.variable == "scheme") {
      known.append(arrival_->has_tls() ? "https" : "http");
    } else if (piece.variable == "host" && !arrival_->host().empty()) {
      known.append(arrival_->host());
    } else if (piece.follows && region_->is_exact) {
      known.append(std::string_view(region_->text).substr(piece.follows->size()));
    } else if (field != fields_.end() && field->second.value) {
      known.append(*field->second.value);
    } else {
      known.append(Text::variable(piece.variable, piece.follows));
    }
  }
  return known;
}

Text Request::without_start(const Text& path, size_t size) const {
  if (path.start().size() >= size) return path.trimmed(size);
  if (path.pieces().front().variable != "path" || region_->text.size() < size)
    throw Unsupported("it takes the location off a path that a rewrite has made of variables");
  Text rest(std::string_view(region_->text).substr(size));
  if (!region_->is_exact) rest.append(Text::variable("param.rest", region_->text));
  return rest.append(path.without_first());
}

bool Request::matches(const Text& text, const Expression& expression, Captures* captures) {
  const Text whole = resolved(text);
  Text rest = whole;
  Captures taken(expression.group_names().size());
  bool holds = false;
  if (rest.is_constant()) {
    const auto groups = expression.match(rest.start());
    holds = groups.has_value();
    for (size_t i = 0; holds && i < taken.size(); ++i) taken[i] = Text((*groups)[i + 1]);
  } else {
    Expression left = expression.before(std::string(rest.end()));
    rest = rest.trimmed(0, rest.end().size());
    while (!rest.empty() && (!rest.start().empty() || rest.pieces().front().variable == "method")) {
      left = rest.start().empty() ? after_method(left)
                                  : Expression(left.after(std::string(rest.start())));
      rest = rest.without_first();
    }
    if (rest.empty() || left.is_nothing()) {
      holds = left.match("").has_value();
    } else if (rest.pieces().size() == 1) {
      holds = variable_matches(rest.pieces().front(), left, taken);
    } else if (left.is_everything()) {
      holds = true;
    } else {
      throw Unsupported("it tests text that is made of several variables");
    }
  }
  // A last group that starts in known text takes all from there on.
  for (size_t i = 0; holds && i < taken.size(); ++i) {
    const std::optional<std::string> before = expression.text_before_tail(i + 1);
    if (!taken[i] && before && whole.start().starts_with(*before))
      taken[i] = whole.trimmed(before->size());
  }
  if (holds && captures != nullptr && !taken.empty()) *captures = std::move(taken);
  return holds;
}

size_t Request::scan(size_t count, const std::function<Effect(size_t)>& visit) {
  // What is passed over is forgotten, which at worst gives a route that never wins.
  constexpr size_t kAlwaysVisited = 64;
  size_t item = 0;
  for (; item < count && (item < kAlwaysVisited || choices_ == nullptr); ++item) {
    if (visit(item) == Effect::kEndsTheList) return item;
  }
  if (item == count) return count;

  const Choices::Bookmark mark = choices_->bookmark(item);
  const Request before = *this;
  for (item = choices_->item_at(mark); item < count; ++item) {
    const Effect effect = visit(item);
    if (effect == Effect::kEndsTheList) return item;
    const bool has_learnt = choices_->has_chosen_since(mark);
    // This run must know no more than the next, which will start after the item.
    if (effect == Effect::kNone && item == choices_->item_at(mark) && choices_->advance(mark) &&
        has_learnt)
      *this = before;
  }
  return count;
}

bool Request::is_empty(const Text& text) { return !matches(text, any_but_empty()); }

// The methods that leave the same of an expression are tested together.
Expression Request::after_method(const Expression& expression) {
  const Expression& after_others = expression.after("OTHER");
  std::vector<std::string> names(kKnownMethods.begin(), kKnownMethods.end());
  if (const auto only = expression.only_text(); only && http::is_token(*only))
    names.push_back(uppercase(*only));
  for (const std::string& name : names) {
    const Expression& left = expression.after(name);
    if (left == after_others) continue;
    std::set<std::string> alike;
    std::ranges::copy_if(names, std::inserter(alike, alike.end()),
                         [&](const std::string& other) { return expression.after(other) == left; });
    if (has_method_among(alike)) return left;
  }
  return after_others;
}

bool Request::has_method_among(const std::set<std::string>& methods) {
  const auto is_possible = [this](const std::string& method) {
    return (methods_.empty() || methods_.contains(method)) && !other_methods_.contains(method);
  };
  std::set<std::string> common;
  std::ranges::copy_if(methods, std::inserter(common, common.end()), is_possible);
  if (common.empty()) return false;
  if (std::cmp_equal(std::ranges::count_if(methods_, is_possible), common.size())) return true;
  // A route for GET takes HEAD too, unless one for HEAD goes before it.
  if (common.contains("GET") && !common.contains("HEAD") && has_method_among({"HEAD"}))
    return false;
  const bool holds = choose();
  if (holds) {
    methods_ = common;
  } else {
    other_methods_.merge(common);
  }
  return holds;
}

bool Request::variable_matches(const Text::Piece& piece, const Expression& expression,
                               Captures& captures) {
  std::string_view name = piece.variable;
  if (piece.follows) return path_matches(*piece.follows, expression, captures);
  if (expression.is_everything()) return true;
  const std::string_view family = take_until(name, '.');
  if (family == "uri" && expression.ignores_query()) {
    Captures without_query = captures;
    return matches(Text::path(), expression, &without_query);
  }
  if ((family == "header" && name != "host") || (family == "query" && !name.empty()))
    return field_matches(piece.variable, expression);
  if (family == "cookie") return cookie_matches(std::string(name), expression);
  if (const auto host = expression.only_text(); host && family == "host") {
    arrival_->doubted_hosts.insert(lowercase(*host));
    return false;
  }
  throw Unsupported("a route cannot make this test of ${" + piece.variable + '}');
}

bool Request::path_matches(const std::string& lead, const Expression& expression,
                           Captures& captures) {
  const auto [place, is_new] =
      path_places_.try_emplace({lead, expression.spelling()}, paths_.size());
  if (is_new) {
    const std::string& known = region_->text;
    const bool is_narrowed = known.size() > lead.size() && expression.can_be_split();
    const Expression& left = is_narrowed ? expression.after(known.substr(lead.size())) : expression;
    PathTest& test = paths_.emplace_back(PathTest{lead, expression, false, left.is_everything()});
    test.holds = test.is_sure || (!left.is_nothing() && choose());
    if (test.holds) name_groups(test);
  }
  const PathTest& test = paths_[place->second];
  for (const auto& [number, name] : test.names) {
    const std::optional<std::string> before = expression.text_before_tail(number);
    captures.at(number - 1) =
        Text::variable("param." + name, before ? std::optional(lead + *before) : std::nullopt);
  }
  return test.holds;
}

void Request::name_groups(PathTest& test) {
  for (size_t number = 1; number <= test.expression.group_names().size(); ++number) {
    if (!test.expression.has_group(number)) continue;
    std::string name = test.expression.group_names()[number - 1];
    if (name.empty()) name = "p" + std::to_string(number);
    while (!group_names_.insert(name).second) name += '_';
    test.names[number] = name;
  }
}

// To nginx, a field that is absent is empty.
bool Request::field_matches(const std::string& variable, const Expression& expression) {
  FieldTest& field = fields_[variable];
  if (field.excluded.contains(expression.spelling())) return false;
  if (field.expression == expression) return true;
  if (field.condition.empty() && expression.match("") && field.excluded.insert("").second &&
      choose()) {
    field = {"false", ""};
    return true;
  }
  const std::optional<std::string> only =
      expression.is_caseless() ? std::nullopt : expression.only_text();
  if (field.expression && only && !field.expression->match(*only)) return false;
  if (field.expression && !only && (field.expression != any_but_empty() || expression.match("")))
    throw Unsupported("a route cannot hold two regular expressions against one field");

  if (!choose()) {
    field.excluded.insert(expression.spelling());
    if (expression == any_but_empty()) field.value = "";
    return false;
  }
  const bool is_plain = only && http::is_exact_field_value(*only);
  field = {is_plain ? toml::string(*only) : regex_condition(expression.spelling()), only,
           expression};
  return true;
}

bool Request::cookie_matches(const std::string& name, const Expression& expression) {
  const std::optional<std::string> only = expression.only_text();
  if (expression != any_but_empty() && only.value_or("").empty())
    throw Unsupported("a route can test a cookie only for one value, or for any");
  const std::string value = only ? "(?:" + expression.spelling() + ')' : "[^;]+";
  const std::string whole =
      "^(?:.*; *)?" + Expression::equal_to(name).spelling() + '=' + value + "(?:;.*)?$";
  const Expression cookies = Expression::from_pcre(whole, false);
  if (!cookies.inexactness().empty())
    throw Unsupported("a route cannot test a cookie in any letter case");
  return field_matches("header.cookie", cookies);
}

std::string Request::spelling(const Text& text) {
  std::string spelt;
  for (const Text::Piece& piece : text.pieces()) {
    if (piece.variable == Text::kQueryMark)
      throw Unsupported("$is_args can stand only before a last $args");
    if (!piece.variable.empty() && spelt.ends_with('$'))
      throw Unsupported("it has a dollar before a variable");
    spelt += piece.variable.empty() ? toml::without_variables(piece.literal)
                                    : "${" + piece.variable + '}';
    used_variables_.insert(piece.variable);
  }
  return toml::template_string(spelt);
}

toml::Fields Request::conditions() const {
  toml::Fields keys;
  std::vector<std::string> regexes;
  for (const PathTest& test : paths_) {
    std::map<size_t, std::string> names = test.names;
    std::erase_if(names, [this](const auto& one) {
      return !used_variables_.contains("param." + one.second);
    });
    if (!test.holds || (test.is_sure && names.empty())) continue;
    const std::string own = test.expression.spelling(names);
    regexes.push_back(toml::string(
        test.lead.empty() ? own : Expression::equal_to(test.lead).spelling() + "(?:" + own + ')'));
  }
  if (!regexes.empty()) keys.set("path_regex", toml::one_or_list(regexes));

  std::vector<std::string> methods(methods_.begin(), methods_.end());
  if (methods_.contains("GET")) std::erase(methods, "HEAD");
  if (!methods.empty()) keys.set("methods", toml::one_or_list(toml::strings(methods)));

  for (const auto& [family, key] : {std::pair("header.", "headers"), {"query.", "query"}}) {
    toml::Fields tests;
    for (const auto& [variable, field] : fields_) {
      if (variable.starts_with(family) && !field.condition.empty())
        tests.set(variable.substr(variable.find('.') + 1), field.condition);
    }
    if (!tests.empty()) keys.set(key, toml::table(tests));
  }
  return keys;
}

}  // namespace waypost::nginx
