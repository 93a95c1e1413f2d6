#include "waypost/analysis/diff/traffic/judge.h"

#include <algorithm>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "waypost/base/escape.h"
#include "waypost/base/text.h"
#include "waypost/config/secrets/path_mask.h"

namespace waypost::analysis {
namespace {

using FieldState = LoggedField::State;

const Guesses kNoGuesses;

// How well a prediction for the old table agrees with what the log says happened.
int credit_of(const Explanation& before, const LoggedRequest& logged) {
  if (!logged.route) return 0;
  const std::string_view route =
      before.route != nullptr ? std::string_view(before.route->name) : "";
  const bool has_same_route = route == *logged.route && before.version == logged.version;
  const bool has_same_answer =
      (!before.status || *before.status == logged.status) &&
      (logged.plugin.empty() || std::ranges::count(before.plugins, logged.plugin) > 0);
  return (has_same_route ? 2 : 0) + (has_same_answer ? 1 : 0);
}

// The targets may differ, since a guess can be a part of them.
bool have_same_destination(const Explanation& a, const Explanation& b) {
  return std::tie(a.route, a.upstream, a.status, a.plugins) ==
         std::tie(b.route, b.upstream, b.status, b.plugins);
}

std::string label_of(const Guesses& way) {
  std::set<std::string> labels;
  for (const Guess& guess : way) labels.insert(guess.question->label());
  return fmt::format("{}", fmt::join(labels, " and "));
}

// Where the clients of a listener of the old table arrive under the new one. Null for nowhere.
const config::ListenerSettings* successor_of(const config::ListenerSettings& old,
                                             const TablePair& tables) {
  if (const config::ListenerSettings* namesake = listener_named(tables.after, old.name))
    return namesake;
  const auto& listeners = tables.after.listeners;
  const auto is_new = [&](const auto& each) {
    return listener_named(tables.before, each.name) == nullptr;
  };
  for (const config::ListenerSettings& each : listeners) {
    if (each.address == old.address && (old.address.port() != 0 || is_new(each))) return &each;
  }
  return &old == tables.before.listeners.data() && is_new(listeners.front()) ? listeners.data()
                                                                             : nullptr;
}

}  // namespace

Judge::Judge(const TablePair& tables, const Doubts& doubts, WallTime now, Tally& tally)
    : tables_(tables),
      doubts_(doubts),
      tally_(tally),
      old_table_(tables.before),
      new_table_(tables.after),
      version_header_(lowercase(tables.before.router.options().version_header)),
      sample_{.now = now, .caller = SampleCaller(), .evidence = Evidence()} {}

void Judge::judge(LoggedRequest& logged, uint64_t place) {
  if (!restore_path(logged)) {
    ++undecided_[logged.is_target_cut ? "the end of a long path" : "a secret in the path"];
    return;
  }
  add_version_fields(logged);
  arena_.reset();
  const std::vector<Guesses> ways = doubts_.ways_to_fill(logged, path_, arena_);
  const Guesses* way = ways.empty() ? &kNoGuesses : choose_way(logged, ways);
  if (way == nullptr) return;
  const Hearing hearing = hear(logged, *way);
  if (!hearing.is_change()) return;
  write_kind(logged.method, hearing.before, hearing.after, kind_);
  tally_.add(kind_, logged.consumer, place, [this, &hearing] { return example_of(hearing); });
}

// Waypost's log has variables in place of the secrets that patterns hold.
bool Judge::restore_path(const LoggedRequest& logged) {
  path_ = logged.target;
  const auto has_variable = [this] {
    return path_.find("${env.") != std::string::npos || path_.find("${file.") != std::string::npos;
  };
  if (logged.has_whole_query || !has_variable()) return !logged.is_target_cut;
  for (const config::Settings* table : {&tables_.before, &tables_.after}) {
    if (table->path_mask) path_ = table->path_mask->restore(path_);
  }
  // Where no table has a secret, the client itself has sent that text.
  return !logged.is_target_cut && (!has_variable() || logged.route == "");
}

// The log is taken to have been written where versions were asked for as in the old table.
void Judge::add_version_fields(LoggedRequest& logged) const {
  if (!logged.requested_version) return;
  const routing::RouterOptions& before = tables_.before.router.options();
  const routing::RouterOptions& after = tables_.after.router.options();
  std::string_view range = *logged.requested_version;
  const bool has_two_places = !version_header_.empty() && !before.version_query.empty();
  if (has_two_places && !range.empty() &&
      !(equals_ignoring_case(version_header_, after.version_header) &&
        before.version_query == after.version_query))
    return;
  for (const auto& [name, is_in_query] :
       {std::pair<std::string_view, bool>(version_header_, false), {before.version_query, true}}) {
    if (name.empty()) continue;
    if (const LoggedField* tested = logged.find(name, is_in_query)) {
      if (tested->state == FieldState::kValue && trim(tested->value) == range) range = {};
      continue;
    }
    logged.fields.push_back(
        {name, is_in_query, range.empty() ? FieldState::kAbsent : FieldState::kValue, range});
    range = {};
  }
}

// Of the ways that best agree with the log, either none may show a change, or all must lead to the
// same place.
const Guesses* Judge::choose_way(const LoggedRequest& logged, const std::vector<Guesses>& ways) {
  const Guesses* chosen = nullptr;
  int best_credit = -1;
  std::optional<Explanation> destination;
  const Guesses* dissenter = ways.size() > Doubts::kMostWays ? ways.data() : nullptr;
  const bool may_agree = dissenter == nullptr;
  for (size_t i = 0; may_agree && i <= ways.size() && (dissenter == nullptr || logged.route); ++i) {
    const Guesses& way = i == 0 ? kNoGuesses : ways[i - 1];
    const Hearing hearing = hear(logged, way);
    const int credit = credit_of(hearing.before, logged);
    if (credit > best_credit) {
      best_credit = credit;
      chosen = &way;
      dissenter = nullptr;
      destination = hearing.is_change() ? std::optional(hearing.after) : std::nullopt;
    } else if (credit == best_credit && dissenter == nullptr) {
      const bool agrees = hearing.is_change()
                              ? destination && have_same_destination(*destination, hearing.after)
                              : !destination;
      if (!agrees) dissenter = &way;
    }
  }
  if (dissenter == nullptr) return chosen;
  ++undecided_[label_of(*dissenter)];
  return nullptr;
}

void Judge::add_field(std::string_view name, bool is_in_query, std::string_view value) {
  if (!is_in_query) {
    sample_.headers.emplace_back(name, value);
    return;
  }
  std::string& url = sample_.url;
  url += url.find('?') == std::string::npos ? '?' : '&';
  append_percent_encoded(url, name);
  url += '=';
  append_percent_encoded(url, value);
}

void Judge::assume(const Question& question, const std::string& answer, std::string_view& host) {
  using enum Question::About;
  if (question.about == kHost) {
    host = answer;
  } else if (question.about == kListener) {
    listener_ = answer;
  } else if (question.about == kConsumer) {
    sample_.caller->consumer = answer;
  } else if (question.about == kClaim) {
    sample_.caller->claims.push_back({question.name, answer});
  } else {
    add_field(question.name, question.about == kQuery, answer);
  }
}

void Judge::build(const LoggedRequest& logged, const Guesses& guesses) {
  sample_.method = logged.method;
  sample_.url = path_;
  sample_.headers.clear();
  sample_.client = net::IpAddress::parse(logged.client).value_or(net::IpAddress::loopback());
  sample_.is_secure = logged.is_secure;
  sample_.evidence->is_consumer_proven = logged.route && !logged.consumer.empty();
  sample_.evidence->refused_by = logged.status >= 400 ? logged.plugin : "";
  sample_.caller->consumer = logged.consumer;
  sample_.caller->claims.clear();
  listener_ = logged.listener.value_or("");
  std::string_view host = logged.host.value_or("");

  for (const auto& [question, answer] : guesses) {
    if (*answer) assume(*question, **answer, host);
  }
  for (const LoggedField& field : logged.fields) {
    if (field.state == FieldState::kAbsent ||
        (!field.is_in_query && !doubts_.is_asked_for(field.name)))
      continue;
    if (field.name == "host" && !field.is_in_query) {
      if (field.state == FieldState::kValue) host = field.value;
    } else if (field.state == FieldState::kValue) {
      add_field(field.name, field.is_in_query, field.value);
    } else if (std::ranges::none_of(guesses, [&](const Guess& guess) {
                 return *guess.answer && guess.question->name == field.name;
               })) {
      add_field(field.name, field.is_in_query, "withheld");
    }
  }
  if (!host.empty()) sample_.headers.emplace_back("Host", host);
}

Judge::Hearing Judge::hear(const LoggedRequest& logged, const Guesses& guesses) {
  static const Explanation kUnheard{.detail = "no listener takes the connection"};
  build(logged, guesses);
  const config::ListenerSettings* old = listener_named(tables_.before, listener_);
  const config::ListenerSettings* successor = listener_named(tables_.after, listener_);
  if (old == nullptr) old = tables_.before.listeners.data();
  if (successor == nullptr) successor = successor_of(*old, tables_);
  if (successor == nullptr && old->name != listener_) successor = tables_.after.listeners.data();

  sample_.listener = old->name;
  const Explanation& before = old_table_.explain(sample_, NearMisses::kOff, VersionList::kOff);
  // The old table does not know the consumer that the log vouches for, so its name says nothing.
  if (before.refusal == 401 && std::exchange(sample_.evidence->is_consumer_proven, false))
    old_table_.explain(sample_, NearMisses::kOff, VersionList::kOff);
  if (successor == nullptr) return {before, kUnheard};
  sample_.listener = successor->name;
  return {before, new_table_.explain(sample_, NearMisses::kOff, VersionList::kOff)};
}

// Without what `explain` would assume anyway.
Change Judge::example_of(const Hearing& hearing) const {
  Change change{sample_, hearing.before, hearing.after};
  change.is_taken_by_new_route = tables_.is_taken_by_new_route(change);
  SampleRequest& request = change.request;
  if (request.listener == tables_.after.listeners.front().name) request.listener.clear();
  if (!doubts_.tests_hosts())
    std::erase_if(request.headers, [](const auto& field) { return field.first == "Host"; });
  const auto tests_clients = [](const auto& plugin) {
    return plugin->has_selector([](const config::Selector& each) { return !each.clients.empty(); });
  };
  const auto tests_consumer = [](const auto& plugin) {
    return plugin->has_selector(&config::Selector::tests_consumer);
  };
  const auto any_plugin = [this](const auto& test) {
    return std::ranges::any_of(tables_.before.plugins, test) ||
           std::ranges::any_of(tables_.after.plugins, test);
  };
  if (!any_plugin(tests_clients) && change.before.refusal != 403 && change.after.refusal != 403)
    request.client = net::IpAddress::loopback();
  if (!any_plugin(tests_consumer)) request.caller->consumer.clear();
  return change;
}

}  // namespace waypost::analysis
