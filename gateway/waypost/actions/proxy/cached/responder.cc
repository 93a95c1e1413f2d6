#include "waypost/actions/proxy/cached/responder.h"

#include <algorithm>
#include <utility>

#include "waypost/actions/proxy/cached/request_key.h"
#include "waypost/actions/proxy/cached/selection.h"
#include "waypost/base/text.h"

namespace waypost::actions {
namespace {

using cache::Company;
using telemetry::CacheResult;

// A request looks again when a flight proves to be of another variant, say. After this many looks
// it waits for nobody.
constexpr unsigned kMostRounds = 4;

// Whether another request would only meet the same, and lose as much time.
bool is_any_requests_fate(const http::Failure& failure) {
  return !failure.may_have_been_processed || http::traits_of(failure.cause).status == 504;
}

}  // namespace

CachingResponder::CachingResponder(const Context& context)
    : context_(context),
      request_(context.request),
      outcome_(request_.cache.outcome),
      waker_(context.worker.loop, advance_task_),
      playback_(context.worker.loop, advance_task_, seat_, outcome_) {}

void CachingResponder::start(pipeline::ResponseSink& sink) {
  sink_ = &sink;
  phase_.move_to(kLookingUp);
  fetch_record_ = nullptr;
  const std::optional<Destination> destination = destination_of(request_, context_.worker.random);
  if (!destination) return sink.on_refusal(pipeline::kUnsafeValue);
  destination_.emplace(*destination);
  key_ = cache_key_of(request_, *destination_);
  requester_ = requester_of(request_);
  directives_ = cache::request_directives(request_.head.headers);
  arrived_at_ = now();
  rounds_ = 0;
  look_up(Company::kShares);
}

void CachingResponder::look_up(Company most) {
  phase_.move_to(kLookingUp);
  seat_.leave();
  for (;;) {
    outcome_ = {};
    const cache::Found found = cache().find(key_, request_.head.headers, request_.arena, now());
    if (serve_if_usable(found)) return;
    outcome_ = {.result = CacheResult::kMiss, .forwarded = cause_of_miss(found)};
    if (directives_.only_if_cached)
      return sink_->on_refusal({504, "The request takes only a stored answer, and there is none."});
    if (++rounds_ > kMostRounds) most = Company::kAlone;
    if (forward(found, std::min(most, company_for(found)))) return;
  }
}

bool CachingResponder::serve_if_usable(const cache::Found& found) {
  const cache::Entry* entry = found.entry.get();
  const bool suits = entry != nullptr && entry->is_answer() &&
                     entry->facts.terms.suits(requester_) &&
                     is_listed(entry->facts.source, upstream());
  entry_ = suits ? found.entry : cache::Shared<cache::Entry>();
  if (!suits) return false;
  const cache::Usability usability = cache::usability(entry->facts.terms, directives_, arrived_at_);
  if (usability == cache::Usability::kRefused || usability == cache::Usability::kNeedsValidation)
    return false;
  if (usability == cache::Usability::kStaleWhileRevalidating) refresh(found);
  serve_stored(usability == cache::Usability::kFresh ? CacheResult::kHit : CacheResult::kStale);
  return true;
}

std::string_view CachingResponder::cause_of_miss(const cache::Found& found) const {
  if (entry_)
    return entry_->facts.terms.staleness(arrived_at_) < Duration::zero() ? "request" : "stale";
  if (found.entry && found.entry->is_answer()) return "miss";
  return found.is_variant ? "vary-miss" : "uri-miss";
}

Company CachingResponder::company_for(const cache::Found& found) const {
  if (directives_.no_cache || directives_.no_store || directives_.max_age == Duration::zero())
    return Company::kAlone;
  if (entry_)
    return entry_->facts.terms.lifetime > Duration::zero() ? Company::kShares : Company::kAlone;
  if (const cache::Entry* entry = found.entry.get()) {
    if (entry->is_answer()) {
      if (!entry->facts.terms.suits(requester_)) return Company::kAlone;
    } else if (entry->kind != cache::Entry::Kind::kPersonal || requester_.has_credentials ||
               requester_.has_cookies) {
      return Company::kJoins;
    }
  }
  // The whole may be far too large to wait for.
  const http::RequestHead& head = request_.head;
  return head.method == http::Method::kHead || head.headers.find("Range") ? Company::kJoins
                                                                          : Company::kShares;
}

bool CachingResponder::forward(const cache::Found& found, Company company) {
  cache::Cache::Boarding boarding = cache().board(found, company, now(), &seat_);
  if (boarding.is_outdated) return false;
  phase_.move_to(kWaiting);
  if (const auto failure =
          context_.admission.take_share(upstream().name, boarding.ticket && !upstream().http2)) {
    fail(*failure);
    return true;
  }
  if (boarding.ticket) lead(found, company, std::move(boarding.ticket));
  advance();
  return true;
}

void CachingResponder::lead(const cache::Found& found, Company company,
                            std::unique_ptr<cache::Cache::Ticket> ticket) {
  std::vector<upstream::Mirror*> mirrors;
  start_mirrors(context_, mirrors);
  for (upstream::Mirror* mirror : mirrors) mirror->send_end(http::no_trailers());

  has_asked_for_whole_ = entry_ || company == Company::kShares;
  std::string_view veto;
  if (!has_asked_for_whole_ && request_.head.method == http::Method::kHead)
    veto = cache::reason::kMethod;
  if (directives_.no_store) veto = cache::reason::kRequestNoStore;
  fetch_ = &Fetch::start(
      context_,
      {.destination = *destination_,
       .key = key_,
       .ticket = std::move(ticket),
       .company = company,
       .stale = entry_,
       .asks_for_whole = has_asked_for_whole_,
       .expects_too_large = found.entry && found.entry->kind == cache::Entry::Kind::kTooLarge,
       .veto = veto},
      this);
}

// With nobody waiting, unless that is under way already.
void CachingResponder::refresh(const cache::Found& found) {
  if (directives_.no_store) return;
  if (auto ticket = cache().board(found, Company::kShares, now(), nullptr).ticket) {
    Fetch::start(context_,
                 {.destination = *destination_,
                  .key = key_,
                  .ticket = std::move(ticket),
                  .stale = found.entry},
                 nullptr);
  }
}

// Else an answer that clients only ever take ranges of would never be stored.
void CachingResponder::fetch_whole_of(const http::ResponseHead& partial) {
  std::string_view length = partial.headers.find("Content-Range").value_or("");
  take_until(length, '/');
  if (parse_decimal(length).value_or(UINT64_MAX) > request_.cache.settings->max_object) return;
  const cache::Found found = cache().find(key_, request_.head.headers, request_.arena, now());
  if (!found.entry) refresh(found);
}

void CachingResponder::advance() {
  // The sink may close this while it still reads from them.
  const cache::Shared<cache::Entry> entry = entry_;
  const std::shared_ptr<cache::Flight> flight = seat_.flight();
  if (phase_ == kPlaying) return playback_.advance();
  if (phase_ != kWaiting) return;
  const cache::Flight::Progress progress = seat_.look(std::nullopt);
  if (progress.phase == cache::Flight::Phase::kAwaitingHead) return;
  outcome_.forwarded_status = progress.status;
  outcome_.reason = progress.reason;
  if (fetch_ == nullptr) return follow(progress);
  if (progress.phase == cache::Flight::Phase::kFailed) return fail(flight->failure());
  outcome_.result = progress.status == 304 ? CacheResult::kRevalidated : CacheResult::kMiss;
  take(progress);
}

// Another request's flight has come to something.
void CachingResponder::follow(const cache::Flight::Progress& progress) {
  if (progress.phase == cache::Flight::Phase::kFailed) {
    const http::Failure& failure = seat_.flight()->failure();
    if (is_any_requests_fate(failure)) return fail(failure);
    if (!serve_stale_for_error()) look_up(Company::kAlone);
    return;
  }
  const cache::Flight::Head* head = progress.head;
  if (head == nullptr || !head->is_shared) {
    if (cache::is_error(progress.status) && serve_stale_for_error()) return;
    // The note that the flight has left keeps those apart whom it concerns.
    const bool was_personal =
        progress.reason == cache::reason::kCredentials || progress.reason == cache::reason::kCookie;
    return look_up(was_personal ? Company::kShares : Company::kAlone);
  }
  const cache::Terms& terms = head->facts.terms;
  if (cache::variant_key(key_, head->varying, request_.head.headers, request_.arena).text !=
      head->key)
    return look_up(Company::kShares);
  if (!terms.suits(requester_) || !is_listed(head->facts.source, upstream()))
    return look_up(Company::kAlone);
  const cache::Usability usability = cache::usability(terms, directives_, arrived_at_);
  if (usability == cache::Usability::kRefused) return look_up(Company::kAlone);
  if (usability == cache::Usability::kNeedsValidation)
    return look_up(terms.lifetime > Duration::zero() ? Company::kShares : Company::kAlone);
  outcome_.result = CacheResult::kCollapsed;
  take(progress);
}

void CachingResponder::take(const cache::Flight::Progress& progress) {
  entry_ = {};
  const cache::Flight::Head& head = *progress.head;
  serve(head.facts, head.packed, head.length, nullptr);
}

void CachingResponder::fail(const http::Failure& failure) {
  outcome_.reason = cache::reason::kError;
  if (!serve_stale_for_error()) sink_->on_responder_failed(failure);
}

bool CachingResponder::serve_stale_for_error() {
  if (!entry_ || entry_->is_purged ||
      !cache::may_replace_error(entry_->facts.terms, directives_, now()))
    return false;
  const cache::Shared<cache::Entry> entry = entry_;
  seat_.leave();
  leave_fetch();
  outcome_.reason = cache::reason::kError;
  serve_stored(CacheResult::kStale);
  return true;
}

void CachingResponder::serve_stored(CacheResult result) {
  outcome_.result = result;
  outcome_.time_to_live = -entry_->facts.terms.staleness(now());
  serve(entry_->facts, entry_->text(), entry_->body->size(), entry_->body.get());
}

void CachingResponder::serve(const cache::Facts& facts, std::string_view packed,
                             std::optional<uint64_t> length, const cache::Body* stored) {
  phase_.move_to(kPlaying);
  Arena& arena = request_.arena;
  http::clear(head_);
  head_.status = facts.status;
  cache::unpack_head(packed, head_);
  // Age says that the answer was not made for this request.
  if (fetch_ == nullptr || facts.came_with_age) {
    const auto age = std::chrono::floor<std::chrono::seconds>(facts.terms.age(now()));
    head_.headers.add({"Age", arena.copy(Digits(static_cast<uint64_t>(age.count())).view())});
  }
  if (facts.echoes_request_id)
    head_.headers.add(http::FieldId::kXRequestId, request_.origin.request_id);
  Playback::Part part = select_for(request_.head, length, head_, arena);
  if (const auto problem = interception_of(head_, pipeline::action_of<Proxy>(request_), arena))
    return sink_->on_refusal(*problem);
  if (stored != nullptr && !part.end) part.end = length;
  playback_.begin(*sink_, stored, part);
  sink_->on_response(head_);
  playback_.advance();
}

void CachingResponder::on_response(http::ResponseHead& head) {
  if (head.is_interim()) return sink_->on_response(head);
  outcome_.forwarded_status = head.status;
  outcome_.reason = seat_.flight()->reason();
  if (cache::is_error(head.status) && serve_stale_for_error()) return;
  phase_.move_to(kPassing);
  seat_.leave();
  entry_ = {};
  if (outcome_.reason == cache::reason::kPartial) fetch_whole_of(head);
  if (const auto problem =
          interception_of(head, pipeline::action_of<Proxy>(request_), request_.arena))
    return sink_->on_refusal(*problem);
  if (!has_asked_for_whole_) return sink_->on_response(head);

  // The upstream has not seen the request's own conditions, nor that it is a HEAD.
  const std::optional<uint64_t> length = head.content_length;
  const bool has_body = head.has_body;
  const int status = head.status;
  const Playback::Part part = select_for(request_.head, std::nullopt, head, request_.arena);
  if (head.status == status) head.content_length = length;
  head.has_body &= has_body;
  sink_->on_response(head);
  if (part.end && has_body && phase_ == kPassing) {
    leave_fetch();
    sink_->on_response_end(http::no_trailers());
  }
}

void CachingResponder::set_paused(bool paused) {
  playback_.set_paused(paused);
  if (fetch_ != nullptr) fetch_->set_paused(paused);
}

void CachingResponder::leave_fetch() {
  if (fetch_ == nullptr) return;
  telemetry::AccessRecord& record = request_.arena.make_array<telemetry::AccessRecord>(1).front();
  fetch_->describe(record, now());
  record.server = request_.arena.copy(record.server);
  fetch_record_ = &record;
  std::exchange(fetch_, nullptr)->leave();
}

void CachingResponder::close() {
  phase_.move_to(kClosed);
  playback_.stop();
  advance_task_.unlink();
  entry_ = {};
  seat_.leave();
  if (fetch_ != nullptr) std::exchange(fetch_, nullptr)->leave();
}

std::string_view CachingResponder::phase_name() const {
  if (fetch_ != nullptr) return fetch_->phase_name();
  return phase_ == kWaiting ? "response_head" : "";
}

void CachingResponder::describe(telemetry::AccessRecord& record, Instant now) const {
  if (fetch_ != nullptr) fetch_->describe(record, now);
  if (fetch_record_ != nullptr) record = *fetch_record_;
}

}  // namespace waypost::actions
