#include "waypost/pipeline/chain/filter_chain.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/pipeline/plan/cors.h"
#include "waypost/pipeline/plan/outcome.h"
#include "waypost/plugin/host/selection.h"
#include "waypost/plugin/host/worker_plugin.h"
#include "waypost/routing/query.h"

namespace waypost::pipeline {
namespace {

// Built-in plugins check a value as they make it, and are spared this cost.
template <typename AnyHead>
void check_head(const plugin::Instance& instance, const AnyHead& head,
                const plugin::Shape& before) {
  if (!instance.settings()->is_external) return;
  if (const auto fault = plugin::find_fault(head, before))
    throw std::logic_error(std::string(*fault));
}

plugin::Next next_for(const Verdict& verdict) {
  if (verdict.kind == Verdict::Kind::kPass) return plugin::Next::kContinue;
  return verdict.is_pending() ? plugin::Next::kSuspended : plugin::Next::kAnswered;
}

}  // namespace

FilterChain::FilterChain(upstream::WorkerContext& worker, Request& request, const Bodies& bodies,
                         Callback<const Verdict&> on_verdict)
    : worker_(worker),
      request_(request),
      bodies_(bodies),
      on_verdict_(on_verdict),
      wait_timer_(worker.loop, bind<&FilterChain::on_timeout>(this)) {}

void FilterChain::prepare(const RouteTable& table, Allowance* allowance) {
  const config::PluginSettings* borrowed = request_.plan.borrowed;
  if (plugins().empty() && borrowed == nullptr) return;
  phase_.move_to(Phase::kRequest);
  allowance_ = allowance;
  if (borrowed != nullptr) borrowed_ = table.instance_of(*borrowed);
}

void FilterChain::check_result(plugin::Next next) const {
  plugin::require((next == plugin::Next::kSuspended) == verdict_.is_pending(),
                  "suspend() and kSuspended go together");
  plugin::require(next == next_for(verdict_),
                  "a hook that answers must return the result of refuse() or answer()");
}

template <typename Hook>
void FilterChain::take_request_step(Hook hook) {
  shape_.emplace(request_.head);
  const plugin::Next next = hook();
  check_head(*visits_[current_].instance, request_.head, *shape_);
  check_result(next);
}

template <typename Hook>
void FilterChain::take_response_step(Hook hook) {
  http::ResponseHead& answer = *response_;
  shape_.emplace(answer);
  const std::string_view reason = answer.reason;
  const plugin::Next next = hook();
  if (answer.status != shape_->status && answer.reason == reason) answer.reason = {};
  check_head(*visits_[current_].instance, answer, *shape_);
  check_result(next);
  plugin::reframe(answer, request_.head.method);
  // That ends the call, which could cut off an upload that the client is told has succeeded.
  const bool is_dropped = answer.has_body != shape_->has_body ||
                          (next == plugin::Next::kAnswered && verdict_.status < 300);
  plugin::require(!is_dropped || !request_.head.has_body || has_read_body_,
                  "a hook cannot drop the body of the answer to a request that has one");
}

template <typename Hook>
bool FilterChain::take_step(Hook hook) {
  plugin::Instance& instance = *visits_[current_].instance;
  verdict_ = {};
  awaited_ = nullptr;
  const bool succeeded = instance.on_worker(worker_.id)->call([&](plugin::Plugin& code) {
    const auto bound = [&] { return hook(code); };
    phase_ == Phase::kRequest ? take_request_step(bound) : take_response_step(bound);
  });
  if (!succeeded) {
    verdict_ = {Verdict::Kind::kFail};
  } else if (const std::optional<Interruption>& refusal = body().interruption();
             refusal && refusal->plugin == &instance && refusal->status != 0) {
    // From a filter that it has just added.
    verdict_ = {Verdict::Kind::kRefuse, refusal->status, arena().copy(refusal->failure.detail)};
  }
  if (verdict_.kind == Verdict::Kind::kWait && !may_wait_) verdict_ = {};
  if (verdict_.is_pending()) {
    awaited_ = &instance;
    if (is_waiting()) wait_timer_.expire_after(policy().idle_timeout);
    keep_response_head();
    return false;
  }
  stop_waiting();
  if (security_.is_open() && security_.after_plugin(verdict_)) verdict_ = {};
  if (visits_[current_].is_inquiry && asks_every_inquirer()) {
    has_failed_inquiry_ = request_.consumer.empty();
    verdict_ = {};
  }
  if (verdict_.kind == Verdict::Kind::kPass) return true;
  holder_ = &instance;
  if (visits_[current_].is_inquiry) end_inquiry();
  return false;
}

// The request goes on as one whose caller was not accepted.
void FilterChain::end_inquiry() {
  stop_waiting();
  holder_ = awaited_ = nullptr;
  has_failed_inquiry_ = true;
  verdict_ = {};
}

// Where one credential will do in place of another.
bool FilterChain::asks_every_inquirer() const {
  const auto& operation = request_.route->settings->operation;
  return operation && operation->security.alternatives.size() > 1;
}

bool FilterChain::pass_security() {
  while (plugin::Instance* instance = security_.next_to_try()) {
    if (!enter(*instance, false)) return false;
  }
  next_ += request_.plan.route->security_count;
  const auto [verdict, holder] = security_.conclude(response_fields_);
  verdict_ = verdict;
  holder_ = holder;
  return holder == nullptr;
}

bool FilterChain::enter(plugin::Instance& instance, bool is_inquiry) {
  if (security_.is_open()) security_.before_plugin(instance);
  current_ = entered_++;
  visits_.push_back({&instance, is_inquiry});
  return take_step([&](plugin::Plugin& code) {
    if (!instance.settings()->traits.access.empty()) {
      if (!is_permitted(instance)) return refuse(403, plugin::kNotPermitted);
      if (is_dodged(instance)) return refuse(400, plugin::kAmbiguousPath);
    }
    return code.on_request(*this);
  });
}

Verdict FilterChain::on_request() {
  if (request_.plan.is_left_to_borrowed()) return go_on_after(enter(*borrowed_, false));
  if (request_.route->caches)
    request_.cache = {.is_identified = request_.head.headers.has(http::FieldId::kAuthorization)};
  withheld_.note(plugins(), request_.head.headers);
  security_.begin(plugins());
  return run_request_hooks();
}

Verdict FilterChain::run_request_hooks() {
  if (request_.plan.is_left_to_borrowed()) return {};
  const plugin::Chain& list = plugins();
  while (next_ < list.size() || security_.is_open()) {
    if (security_.is_due(next_)) {
      if (!pass_security()) return verdict_;
      continue;
    }
    plugin::Instance& instance = *list[next_++];
    if (instance.settings()->is_cache || !is_on_branch(next_ - 1) ||
        (request_.plan.is_too_large && instance.settings()->is_handler))
      continue;
    if (instance.settings()->is_handler) withhold_credentials();
    const bool is_inquiry = next_ + request_.route->inquirers > list.size();
    if (is_selected(instance)) {
      if (!enter(instance, is_inquiry)) return verdict_;
    } else if (is_dodged(instance)) {
      verdict_ = {Verdict::Kind::kRefuse, 400, plugin::kAmbiguousPath};
      if (is_inquiry) end_inquiry();
      return verdict_;
    }
  }
  if (request_.route->caches) choose_cache();
  withhold_credentials();
  return {};
}

// After all hooks, so that its place in the list makes no difference; and while the request still
// has its credentials, which `key` may name. Of several, the last is the most particular.
void FilterChain::choose_cache() {
  const RouteCache* chosen = nullptr;
  for (const RouteCache& each : *request_.route->caches) {
    if (is_on_branch(each.place) && is_selected(*plugins()[each.place])) chosen = &each;
  }
  if (chosen == nullptr) return;
  const cache::Settings& settings =
      cache::settings_of(*plugins()[chosen->place]->settings()->options);
  const auto authenticates = [](const Visit& visit) {
    const config::PluginOptions::Traits& traits = visit.instance->settings()->traits;
    return traits.identifies || traits.authenticates;
  };
  const bool is_identified =
      request_.cache.is_identified || !request_.consumer.empty() || !request_.claims.empty() ||
      std::ranges::any_of(visits_, authenticates) || !request_.client_cert("fingerprint").empty();
  // In a Kubernetes route, two branches may differ only by their plugins.
  const size_t branch =
      request_.plan.route->plugin_branches.empty() ? 0 : branch_of(request_, worker_.random);
  request_.cache = {
      .cache = chosen->cache.get(),
      .settings = &settings,
      .is_identified = is_identified,
      .is_keyed_by_consumer = settings.is_keyed_by_consumer && !request_.consumer.empty(),
      .scope = config::digest_of(chosen->scope, branch),
      .key_values =
          cache::key_values(settings, request_.variables(), request_.head.headers, arena())};
}

void FilterChain::withhold_credentials() {
  withheld_.remove_from(request_.head.headers);
  for (const auto& instance : plugins())
    routing::remove_cookies(request_.head.headers, instance->settings()->traits.own_cookies,
                            arena());
}

bool FilterChain::is_on_branch(size_t place) {
  const config::RouteSettings* route = request_.plan.route;
  if (route == nullptr || route->plugin_branches.empty()) return true;
  const size_t common = route->common_plugins().size();
  return place < common || place >= route->plugins.size() ||
         route->plugin_branches[place - common] == branch_of(request_, worker_.random);
}

bool FilterChain::is_selected(const plugin::Instance& instance) {
  const config::PluginSettings& settings = *instance.settings();
  return !settings.is_conditional() ||
         plugin::applies(settings, request_.plan.request, request_.caller(), policy().routing,
                         arena());
}

bool FilterChain::is_permitted(const plugin::Instance& instance) {
  return plugin::permits(*instance.settings(), request_.plan.request, request_.caller(),
                         policy().routing, arena());
}

// The plan has asked this too, but earlier plugins may since have changed the fields, or have
// found out who is calling.
bool FilterChain::is_dodged(const plugin::Instance& instance) {
  const std::optional<routing::ReadingScope>& scope = request_.plan.readings;
  const config::PluginSettings& settings = *instance.settings();
  const auto may_have_changed = [](const config::Selector& selector) {
    return !selector.rule.conditions.headers.empty() || selector.tests_consumer();
  };
  return scope && settings.has_selector(may_have_changed) &&
         plugin::is_dodged(settings, request_.plan.request, request_.caller(), *scope, arena());
}

Verdict FilterChain::on_response(http::ResponseHead& head, bool may_wait, bool is_proxied) {
  if (awaited_ != nullptr) holder_ = std::exchange(awaited_, nullptr);
  stop_waiting();
  response_ = &head;
  may_wait_ = may_wait;
  is_proxied_answer_ = is_proxied;
  has_read_body_ = false;
  if (phase_ == Phase::kRequest) {
    phase_.move_to(Phase::kResponse);
    security_.end();
    add_unreached_witness();
    unanswered_ = visits_.size();
  } else if (const std::optional<size_t> witness = passed_witness()) {
    if (!run_response_hook(*witness)) return verdict_;
  }
  return run_response_hooks();
}

// For an answer that has come before the turn of a plugin that must see every one.
void FilterChain::add_unreached_witness() {
  const plugin::Chain& list = plugins();
  if ((next_ == list.size() && !borrowed_) || request_.plan.is_own_path) return;
  const auto is_witness = [](const Visit& visit) {
    return sees_every_answer(*visit.instance->settings());
  };
  if (std::ranges::any_of(visits_, is_witness)) return;
  const auto found = std::find_if(
      list.begin() + static_cast<ptrdiff_t>(next_), list.end(), [this](const auto& each) {
        return sees_every_answer(*each->settings()) && is_selected(*each);
      });
  if (plugin::Instance* witness = found != list.end() ? found->get() : borrowed_.get())
    visits_.push_back({witness});
}

// For a head that replaces one which such a plugin has seen already.
std::optional<size_t> FilterChain::passed_witness() const {
  for (size_t i = current_ + 1; i < visits_.size(); ++i) {
    if (sees_every_answer(*visits_[i].instance->settings())) return i;
  }
  return std::nullopt;
}

Verdict FilterChain::run_response_hooks() {
  while (unanswered_ > 0) {
    if (!run_response_hook(--unanswered_)) return verdict_;
  }
  return {};
}

bool FilterChain::run_response_hook(size_t visit) {
  current_ = visit;
  return visits_[visit].is_inquiry || take_step([this](plugin::Plugin& code) {
           code.on_response(*this, *response_);
           return next_for(verdict_);
         });
}

// An upstream's head is good only during the call that brings it.
void FilterChain::keep_response_head() {
  if (phase_ != Phase::kResponse || response_ == &kept_response_) return;
  kept_response_ = *response_;
  kept_response_.headers = http::copy_of(response_->headers, arena());
  for (std::string_view* text : {&kept_response_.reason, &kept_response_.upgrade_protocols})
    *text = arena().copy(*text);
  response_ = &kept_response_;
}

Verdict FilterChain::go_on_after(bool has_passed) {
  if (!has_passed) return verdict_;
  return phase_ == Phase::kRequest ? run_request_hooks() : run_response_hooks();
}

Verdict FilterChain::on_whole_body() {
  has_read_body_ = true;
  const std::string_view whole = body().whole();
  // HTTP/1.1 has no room for trailers after a body of stated length.
  if (head().has_body && !is_tunnel() && (head().content_length || !body().has_trailers()))
    head().content_length = whole.size();
  const plugin::BodyStep step = std::exchange(body_step_, nullptr);
  return go_on_after(take_step([&](plugin::Plugin& /*code*/) { return step(*this, whole); }));
}

void FilterChain::on_resumed(const plugin::Step& step) {
  stop_waiting();
  on_verdict_(go_on_after(take_step([&](plugin::Plugin& /*code*/) {
    plugin::require(step != nullptr, "it suspended a request, and never resumed it");
    return step(*this);
  })));
}

void FilterChain::on_timeout() {
  if (visits_[current_].is_inquiry) {
    end_inquiry();
    return on_verdict_({});
  }
  on_verdict_({Verdict::Kind::kTimeOut});
}

void FilterChain::stop_waiting() {
  if (suspension_) std::exchange(suspension_, nullptr)->cancel();
  wait_timer_.cancel();
  if (body_step_) body_step_ = nullptr;
}

void FilterChain::drop_content_fields() {
  response_fields_.remove_if([](const http::Field& field) {
    return starts_with_ignoring_case(field.name, "Content-") ||
           starts_with_ignoring_case(field.name, "grpc-");
  });
}

void FilterChain::clean_trailers(http::Headers& trailers) const {
  if (const config::RouteSettings* route = request_.plan.route;
      route != nullptr && route->operation) {
    for (const auto& plugin : route->operation->scheme_plugins)
      plugin::remove_fields(plugin->traits.owned_fields, trailers);
  }
  for (const auto& instance : plugins()) {
    const config::PluginOptions::Traits& traits = instance->settings()->traits;
    plugin::remove_fields(traits.owned_fields, trailers);
    plugin::remove_fields(traits.withheld_fields, trailers);
    plugin::remove_fields(traits.replaced_fields, trailers);
  }
}

void FilterChain::finish() {
  stop_waiting();
  phase_.move_to(Phase::kDone);
  security_.end();
  response_ = nullptr;
  for (current_ = entered_; current_-- > 0;) {
    verdict_ = {};
    visits_[current_].instance->on_worker(worker_.id)->call([this](plugin::Plugin& code) {
      code.on_done(*this);
    });
  }
  // A filter may refer to its plugin's state.
  bodies_.request.stop();
  bodies_.response.stop();
  stream_.reset();
  visits_.clear();
  reservation_.release();
  response_fields_.clear();
  borrowed_.reset();
  request_.chosen_upstream.reset();
  holder_ = awaited_ = nullptr;
  next_ = entered_ = 0;
  may_wait_ = true;
  has_read_body_ = has_failed_inquiry_ = is_proxied_answer_ = false;
  phase_.move_to(Phase::kIdle);
}

}  // namespace waypost::pipeline
