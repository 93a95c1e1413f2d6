#include "waypost/analysis/standing.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/routing/conditions.h"

namespace waypost::analysis {
namespace {

// Either side of the values of routing::SegmentKind.
constexpr int kEndOfPath = -1;
constexpr int kRestOfPrefix = static_cast<int>(routing::SegmentKind::kWildcard) + 1;

// Higher goes first.
int method_standing(const routing::Conditions& conditions, const routing::Request* request) {
  const std::vector<std::string>& methods = conditions.methods;
  if (methods.empty()) return 0;
  const bool is_implied = request != nullptr && std::ranges::count(methods, request->method) == 0;
  return is_implied ? 1 : 2;
}

}  // namespace

size_t host_standing(const routing::Conditions& conditions, const routing::Request* request) {
  size_t best = 0;
  for (const std::string& host : conditions.hosts) {
    if (request == nullptr || routing::host_matches(host, request->host))
      best = std::max(best, host.starts_with('*') ? host.size() : SIZE_MAX);
  }
  return best;
}

Standing::Standing(const routing::Rule& rule, const routing::RouterOptions& options,
                   const routing::Request* request)
    : rule_(&rule),
      host_(host_standing(rule.conditions, request)),
      method_(method_standing(rule.conditions, request)) {
  for (const routing::Segment& segment : routing::counted_segments(rule.pattern, options)) {
    if (segment.optional && request != nullptr) {
      if (routing::counted_segments(request->path, options) <= path_.size()) break;
      if (request->path.decoded() == "/") {
        path_.emplace_back(static_cast<int>(routing::SegmentKind::kStatic), 0, "");
        break;
      }
    }
    auto& [kind, literal_bytes, text] = path_.emplace_back(static_cast<int>(segment.kind), 0, "");
    if (segment.kind == routing::SegmentKind::kStatic) {
      text = routing::folded(segment.literal, routing::Leniency(options).folding);
      continue;
    }
    literal_bytes = -static_cast<std::ptrdiff_t>(segment.literal_size());
  }
  const bool is_prefix = rule.pattern.kind() == routing::PatternKind::kPrefix;
  path_.emplace_back(is_prefix ? kRestOfPrefix : kEndOfPath, 0, "");
}

Criterion Standing::first_difference(const Standing& other) const {
  const routing::Conditions& ours = rule_->conditions;
  const routing::Conditions& theirs = other.rule_->conditions;
  if (ours.listeners.empty() != theirs.listeners.empty()) return Criterion::kListener;
  if (host_ != other.host_) return Criterion::kHost;
  if (path_ != other.path_) return Criterion::kPath;
  if (rule_->version != other.rule_->version) return Criterion::kVersion;
  if (rule_->priority != other.rule_->priority) return Criterion::kPriority;
  if (rule_->pattern.regexes().size() != other.rule_->pattern.regexes().size())
    return Criterion::kPathRegex;
  if (method_ != other.method_) return Criterion::kMethod;
  if (ours.headers.size() != theirs.headers.size()) return Criterion::kHeaders;
  return ours.query.size() != theirs.query.size() ? Criterion::kQuery : Criterion::kText;
}

bool Standing::goes_before(const Standing& other) const {
  const routing::Rule& ours = *rule_;
  const routing::Rule& theirs = *other.rule_;
  switch (first_difference(other)) {
    case Criterion::kListener:
      return !ours.conditions.listeners.empty();
    case Criterion::kHost:
      return host_ > other.host_;
    case Criterion::kPath:
      return path_ < other.path_;
    case Criterion::kVersion:
      return ours.version > theirs.version;
    case Criterion::kPriority:
      return ours.priority > theirs.priority;
    case Criterion::kPathRegex:
      return ours.pattern.regexes().size() > theirs.pattern.regexes().size();
    case Criterion::kMethod:
      return method_ > other.method_;
    case Criterion::kHeaders:
      return ours.conditions.headers.size() > theirs.conditions.headers.size();
    case Criterion::kQuery:
      return ours.conditions.query.size() > theirs.conditions.query.size();
    case Criterion::kText:
      break;
  }
  if (ours.pattern.text() != theirs.pattern.text())
    return ours.pattern.text() < theirs.pattern.text();
  return routing::default_name(ours) < routing::default_name(theirs);
}

std::vector<const config::RouteSettings*> routes_by_precedence(const config::Settings& settings) {
  std::vector<std::pair<Standing, const config::RouteSettings*>> ranked;
  ranked.reserve(settings.routes.size());
  for (const auto& route : settings.routes)
    ranked.emplace_back(Standing(route->rule, settings.router.options()), route.get());
  std::ranges::sort(ranked,
                    [](const auto& a, const auto& b) { return a.first.goes_before(b.first); });
  std::vector<const config::RouteSettings*> routes;
  routes.reserve(ranked.size());
  for (const auto& entry : ranked) routes.push_back(entry.second);
  return routes;
}

}  // namespace waypost::analysis
