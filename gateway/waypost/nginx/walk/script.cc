// nginx's rewrite module: `set`, `if`, `rewrite`, `return` and `break`.
#include <algorithm>
#include <array>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/http/syntax.h"
#include "waypost/nginx/model/catalog.h"
#include "waypost/nginx/syntax/units.h"
#include "waypost/nginx/walk/walk.h"

namespace waypost::nginx {
namespace {

constexpr auto kRedirects = std::to_array<int>({301, 302, 303, 307, 308});
constexpr int kNoAnswer = 444;

bool starts_as_url(std::string_view text) {
  return http::is_http_url(text) || text.starts_with("$scheme");
}

// Without its brackets.
std::vector<std::string> words_of(const Directive& condition) {
  std::vector<std::string> words = condition.arguments;
  if (!words.front().starts_with('(') || !words.back().ends_with(')'))
    throw Fault(condition.place, R"x(the condition of an "if" stands between "(" and ")")x");
  words.back().pop_back();
  if (words.back().empty()) words.pop_back();
  words.front().erase(0, 1);
  if (words.front().empty()) words.erase(words.begin());
  if (words.empty() || words.size() > 3)
    throw Fault(condition.place, "this condition cannot be read");
  return words;
}

// Whether to leave the block out could let in a request that it keeps out. To send a caller
// elsewhere may be to send it to a login page.
bool may_keep_out(const Directive& condition, const Scope& body) {
  static constexpr auto kOfTheUrl = std::to_array<std::string_view>(
      {"$host", "$http_host", "$uri", "$request_uri", "$request", "$request_filename"});
  const std::vector<std::string> words = words_of(condition);
  const std::string& subject = words.front();
  const bool is_of_a_file = !subject.starts_with('$');
  const Directive* reply = body.own("return");
  if (is_of_a_file && reply != nullptr && reply->argument(0).starts_with('5')) return false;
  if (may_restrict(body)) return true;
  const bool diverts = body.own("root") != nullptr ||
                       std::ranges::any_of(body.directives, is_handler, &Directive::name);
  const bool redirects = reply != nullptr || body.own("rewrite") != nullptr;
  // Without the block, the very files that it is about would be served.
  if (is_of_a_file)
    return (diverts || redirects) && !subject.starts_with('!') &&
           (words.back() == "$request_filename" || words.back() == "$document_root$uri");
  return diverts || (redirects && std::ranges::count(kOfTheUrl, subject) == 0);
}

}  // namespace

bool Walk::run(const Scope& block) {
  const size_t count = block.script.size();
  return count == request.scan(count, [&](size_t place) {
    const Directive* directive = block.script[place];
    translation.count_step(*directive);
    try {
      if (directive->name == "rewrite") return run_rewrite(*directive);
      return run(*directive, block) ? Effect::kSome : Effect::kEndsTheList;
    } catch (const Unsupported& reason) {
      translation.report.warn(*directive, std::string("is not carried over: ") + reason.what() +
                                              "; the requests that need it get 501");
      reply_ = {.status = Reply::kNotCarriedOver};
      return Effect::kEndsTheList;
    }
  });
}

bool Walk::run(const Directive& directive, const Scope& block) {
  if (directive.name == "if") return run_if(directive, block.inner(directive));

  if (directive.name == "set") {
    variables.set(directive);
    return true;
  }
  if (directive.name == "return") {
    run_return(directive);
  } else if (std::exchange(has_new_path_, false)) {
    is_in_location_ = false;
  }
  return false;
}

bool Walk::run_if(const Directive& directive, const Scope& body) {
  try {
    if (!holds(directive, may_restrict(body))) return true;
  } catch (const Unsupported& reason) {
    if (may_keep_out(directive, body)) {
      translation.report.close(directive, reason.what());
      reply_ = {.status = Reply::kClosed};
      return false;
    }
    translation.report.warn(directive,
                            std::string("is not carried over, nor is its block: ") + reason.what());
    for (const Directive* set : body.all_own("set")) variables.spoil(*set);
    return true;
  }
  if (body.location().kind == Scope::Kind::kLocation) scope_ = &body;
  return run(body);
}

bool Walk::holds(const Directive& condition, bool is_guard) {
  const std::vector<std::string> words = words_of(condition);
  if (!words.front().starts_with('$'))
    throw Unsupported("a route cannot test for a file; see `try` in `files`");
  const Text subject = variables.evaluate(words.front());
  if (is_guard && words.front().starts_with("$arg_"))
    translation.report.warn(condition,
                            "is carried over, but tests each value of the field, decoded, and its "
                            "name only in this letter case");
  // nginx takes "0" for false too, which no client is likely to send in a cookie.
  if (words.size() == 1) {
    const bool is_cookie = words.front().starts_with("$cookie_");
    return is_cookie ? !request.is_empty(subject)
                     : request.matches(subject, translation.regex("^(?:[^0]|..+)$", false));
  }

  std::string_view sign = words[1];
  const bool is_negated = sign.starts_with('!');
  if (is_negated) sign.remove_prefix(1);
  if (words.size() != 3 || (sign != "=" && sign != "~" && sign != "~*"))
    throw Fault(condition.place, "this condition cannot be read");
  if (sign == "=") {
    const Text other = request.resolved(variables.evaluate(words[2]));
    if (!other.is_constant()) throw Unsupported("a route cannot compare two variables");
    return is_negated != (other.empty()
                              ? request.is_empty(subject)
                              : request.matches(subject, translation.equal_to(other.start())));
  }
  const Expression& regex = is_guard && subject.has("path")
                                ? translation.guarding_regex(words[2], sign == "~*")
                                : translation.regex(words[2], sign == "~*");
  if (!regex.inexactness().empty()) throw Unsupported(regex.inexactness());
  return is_negated != variables.matches(subject, regex);
}

Effect Walk::run_rewrite(const Directive& directive) {
  const std::string_view flag = directive.argument(2);
  const bool is_redirect = flag == "redirect" || flag == "permanent";
  if (!flag.empty() && flag != "last" && flag != "break" && !is_redirect)
    throw Fault(directive.place,
                R"(a rewrite's flag is "last", "break", "redirect" or "permanent")");
  const Expression& regex = translation.regex(directive.argument(0), false);
  if (!variables.matches(variables.target.path, regex)) return Effect::kNone;
  if (!regex.inexactness().empty()) throw Unsupported(regex.inexactness());

  std::string_view rest = directive.argument(1);
  const bool drops_query = rest.ends_with('?');
  if (drops_query) rest.remove_suffix(1);
  Target next{variables.evaluate(take_until(rest, '?')), {variables.evaluate(rest), false}};
  if (!drops_query) {
    const Query& old = variables.target.query;
    if (!next.query.own.empty() && !old.own.empty()) next.query.own.append("&");
    next.query = {next.query.own.append(old.own), old.keeps_original};
  }
  if (is_redirect || starts_as_url(directive.argument(1))) {
    reply_ = {.status = flag == "permanent" ? 301 : 302,
              .location = std::move(next),
              .directive = &directive};
    return Effect::kEndsTheList;
  }
  variables.target = std::move(next);
  is_internal_ = true;
  has_new_path_ = flag != "break";
  if (flag == "break") is_in_location_ = false;
  return flag.empty() ? Effect::kSome : Effect::kEndsTheList;
}

void Walk::run_return(const Directive& directive) {
  const bool is_bare_url = starts_as_url(directive.argument(0));
  const auto status =
      is_bare_url ? 302 : static_cast<int>(number_in(directive.argument(0), 200, 599));
  Reply reply{.status = status, .directive = &directive};
  const std::string_view text = directive.argument(is_bare_url ? 0 : 1);
  if (status == kNoAnswer) {
    translation.report.close(directive, "Waypost closes no connection without an answer");
    reply.status = Reply::kClosed;
  } else if (std::ranges::count(kRedirects, status) > 0) {
    reply.location = Target::written_as(variables.evaluate(text));
  } else if (!text.empty()) {
    translation.report.attempt(directive, [&] { reply.body = variables.evaluate(text); });
  }
  reply_ = std::move(reply);
}

}  // namespace waypost::nginx
