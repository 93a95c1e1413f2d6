#include "waypost/actions/proxy/cached/fetch.h"

#include <utility>

#include "waypost/actions/proxy/cached/request_key.h"
#include "waypost/http/date.h"
#include "waypost/http/status.h"

namespace waypost::actions {
namespace {

// With no reader, nobody would ever leave an answer that is endless, or never comes.
constexpr Duration kLongestWithoutReader = std::chrono::seconds(60);

// Whether the answer says that the resource is no longer what was stored. Other errors may be the
// request's own fault, and no client is to clear the cache by them.
bool outdates_stored(int status) { return status < 400 || status == 404 || status == 410; }

cache::Entry::Kind note_for(std::string_view reason) {
  if (reason == cache::reason::kCredentials || reason == cache::reason::kCookie)
    return cache::Entry::Kind::kPersonal;
  return cache::Entry::Kind::kUnstorable;
}

}  // namespace

Fetch& Fetch::start(const pipeline::Responder::Context& context, Order order,
                    upstream::CallHandler* leader) {
  auto& fetch = static_cast<Fetch&>(
      context.background.jobs.adopt(std::make_unique<Fetch>(context, std::move(order), leader)));
  if (leader == nullptr) fetch.detach();
  if (fetch.phase_ != kOver) fetch.call();
  return fetch;
}

void Fetch::call() {
  call_.start(*cluster_, terms_, request_, hash_);
  call_.send_end(http::no_trailers());
}

Fetch::Fetch(const pipeline::Responder::Context& context, Order order,
             upstream::CallHandler* leader)
    : worker_(context.worker),
      background_(context.background),
      leader_(leader),
      ticket_(std::move(order.ticket)),
      proxy_(context.request.plan.route->action, &pipeline::action_of<Proxy>(context.request)),
      cluster_(order.destination.cluster),
      defaults_(context.request.cache.settings->defaults),
      max_object_(context.request.cache.settings->max_object),
      request_(http::copy_of(context.request.head, arena_)),
      sent_{request_, arena_.copy(context.request.origin.scheme),
            arena_.copy(context.request.plan.removed_prefix())},
      terms_{order.destination.terms.timeouts, order.destination.terms.retry,
             arena_.copy(order.destination.terms.host)},
      hash_(hash_of(cluster_->settings().hash_on, context.request)),
      client_(context.request.origin.client),
      requester_(requester_of(context.request)),
      key_{arena_.copy(order.key.text), order.key.url_size, order.key.hash},
      company_(order.company),
      stale_(std::move(order.stale)),
      expects_too_large_(order.expects_too_large),
      veto_(order.veto),
      share_(background_.shares, worker_.id),
      call_(worker_, *this),
      timer_(worker_.loop, bind<&Fetch::on_left_alone_too_long>(this)),
      waker_(worker_.loop, flight_task_) {
  request_.headers.remove(http::FieldId::kExpect);
  if (order.asks_for_whole) ask_for_whole();
  flight().set_writer(waker_.handle());
}

void Fetch::ask_for_whole() {
  request_.method = http::Method::kGet;
  request_.method_name = http::method_name(request_.method);
  for (const std::string_view name : {"If-None-Match", "If-Modified-Since", "Range", "If-Range"})
    request_.headers.remove(name);
  if (!stale_) return;
  http::ResponseHead stored;
  cache::unpack_head(stale_->text(), stored);
  cache::add_validators(stored.headers, request_.headers);
}

void Fetch::on_response(http::ResponseHead& head) {
  if (head.is_interim()) {
    if (leader_ != nullptr && !is_leader_paused_) leader_->on_response(head);
    return;
  }
  map_for_client(*proxy_, sent_, *call_.member(), head.headers, arena_);
  if (!head.headers.has(http::FieldId::kDate))
    head.headers.add(http::FieldId::kDate, arena_.copy(http::current_date()));
  if (head.status == 304 && stale_ && stale_->facts.terms.has_validator) return renew(head);

  const cache::Judgement judgement = judge(head);
  if (!judgement.reason.empty()) return pass(head, judgement.reason);
  intake_.emplace(ticket_->cache().store(), head.content_length, max_object_);
  if (!intake_->body()) return pass(head, cache::reason::kNoRoom);
  answer_.body = intake_->body();
  length_ = head.has_body ? head.content_length : 0;
  begin_storing(head, judgement, head.status);
}

cache::Judgement Fetch::judge(const http::ResponseHead& head) const {
  cache::Judgement judgement =
      cache::judge(head, {requester_, call_.started_at(), now(), wall_time()}, defaults_);
  if (judgement.reason.empty()) judgement.reason = own_refusal(head);
  if (!veto_.empty()) judgement.reason = veto_;
  return judgement;
}

std::string_view Fetch::own_refusal(const http::ResponseHead& head) const {
  if (cache::is_error(head.status) && stale_ &&
      cache::may_replace_error(stale_->facts.terms, {}, now()))
    return cache::reason::kError;
  const bool is_too_large =
      head.content_length ? *head.content_length > max_object_ : expects_too_large_;
  return is_too_large && head.has_body ? cache::reason::kTooLarge : "";
}

void Fetch::renew(const http::ResponseHead& not_modified) {
  http::ResponseHead head;
  head.status = stale_->facts.status;
  head.content_length = length_ = stale_->body->size();
  cache::unpack_head(stale_->text(), head);
  if (!cache::confirms(not_modified.headers, head.headers)) {
    call_.close();
    stale_ = {};
    length_.reset();
    ask_for_whole();
    return call();
  }
  cache::update_fields(not_modified.headers, head.headers);
  answer_.body = stale_->body;
  const cache::Judgement judgement = judge(head);
  if (!judgement.reason.empty()) refuse(judgement.reason, head.status);
  begin_storing(head, judgement, not_modified.status);
}

void Fetch::begin_storing(http::ResponseHead& head, const cache::Judgement& judgement, int status) {
  phase_.move_to(kStoring);
  const std::optional<std::string_view> id = head.headers.find(http::FieldId::kXRequestId);
  const cache::Terms& terms = judgement.terms;
  answer_.facts = {.terms = terms,
                   .requested_at = call_.started_at(),
                   .source = source_of(cluster_->settings(), *call_.member()),
                   .status = head.status,
                   .echoes_request_id = id.has_value(),
                   .came_with_age = head.headers.find("Age").has_value()};
  cache::Flight::Head shared{.facts = answer_.facts,
                             .packed = cache::pack_head(head),
                             .varying = cache::varying_fields(head.headers),
                             .length = length_,
                             .is_shared = judgement.reason.empty()};
  answer_.key = cache::variant_key(key_, shared.varying, request_.headers, arena_);
  answer_.text = arena_.copy(shared.packed);
  shared.key = answer_.key.text;
  ticket_->open(key_, answer_, shared.varying, now());
  flight().begin(std::move(shared), answer_.body, status);
}

void Fetch::pass(http::ResponseHead& head, std::string_view reason) {
  intake_.reset();
  refuse(reason, head.status);
  flight().keep_unshared(head.status);
  if (leader_ == nullptr) return end();
  phase_.move_to(kPassing);
  call_.set_paused(is_leader_paused_);
  leader_->on_response(head);
}

void Fetch::refuse(std::string_view reason, int status) {
  flight().note_unstored(reason);
  // These say nothing of what the next request would get.
  if (!veto_.empty() || status == 206 || status == 304 || status >= 500) return ticket_->give_up();
  ticket_->leave_note(note_for(reason), outdates_stored(status) ? stale_.get() : nullptr, now());
}

void Fetch::on_response_data(std::string_view data) {
  if (phase_ == kPassing) return leader_->on_response_data(data);
  if (phase_ == kStoring) {
    const cache::Body& body = *answer_.body;
    const bool is_too_large = body.size() + data.size() > max_object_;
    if (!is_too_large) intake_->append(data);
    ticket_->note_progress(now());
    // The last bytes go once the answer is stored, so that its reader's next request finds it.
    if (body.size() != length_) flight().note_stored(body.size());
    if (data.empty()) return;
    begin_relaying(is_too_large ? cache::reason::kTooLarge : cache::reason::kNoRoom);
  }
  flight().relay(data);
  on_flight_changed();
}

void Fetch::begin_relaying(std::string_view reason) {
  phase_.move_to(kRelaying);
  flight().note_unstored(reason);
  const bool is_too_large = reason == cache::reason::kTooLarge;
  ticket_->leave_note(
      is_too_large ? cache::Entry::Kind::kTooLarge : cache::Entry::Kind::kUnstorable, stale_.get(),
      now());
  answer_.body = {};
  intake_.reset();
}

void Fetch::on_response_end(const http::Headers& trailers) {
  if (phase_ == kPassing) return leader_->on_response_end(trailers);
  uint64_t stored = 0;
  if (phase_ == kStoring) {
    if (intake_) answer_.body->shrink();
    intake_.reset();
    stored = answer_.body->size();
    flight().note_unstored(trailers.empty() ? ticket_->store(answer_) : cache::reason::kTrailers);
  }
  ticket_->give_up();
  flight().complete(stored, trailers);
  end();
}

void Fetch::on_call_failed(const http::Failure& failure) {
  if (phase_ == kOver) return;
  if (phase_ == kPassing) return leader_->on_call_failed(failure);
  ticket_->give_up();
  flight().fail(failure);
  end();
}

void Fetch::set_paused(bool paused) {
  is_leader_paused_ = paused;
  if (phase_ == kPassing) call_.set_paused(paused);
}

void Fetch::leave() {
  leader_ = nullptr;
  if (phase_ == kPassing || phase_ == kOver) return end();
  call_.forget_client();
  detach();
}

// It holds a descriptor that no request accounts for any more.
void Fetch::detach() {
  const config::UpstreamSettings& upstream = cluster_->settings();
  has_share_ = share_.take(upstream.name, client_, {.onward = upstream.http2 ? 0U : 1U});
  timer_.expire_after(kLongestWithoutReader);
  on_flight_changed();
}

void Fetch::on_flight_changed() {
  if (phase_ == kOver || phase_ == kPassing) return;
  const bool is_of_use =
      phase_ == kStoring || (phase_ == kAwaitingHead && company_ == cache::Company::kShares);
  if (leader_ == nullptr && flight().reader_count() == 0 && !(is_of_use && has_share_))
    return on_call_failed({.cause = http::Cause::kOverloaded, .may_have_been_processed = true});
  if (phase_ != kRelaying) return;
  is_window_full_ = !flight().make_room(worker_.loop);
  call_.set_paused(is_window_full_);
}

void Fetch::on_left_alone_too_long() {
  if (flight().reader_count() > 0) return timer_.expire_after(kLongestWithoutReader);
  on_call_failed({.cause = http::Cause::kOverloaded, .may_have_been_processed = true});
}

void Fetch::end() {
  if (call_.is_open()) {
    describe_call(call_, record_, now());
    record_.server = arena_.copy(record_.server);
    call_.close();
  }
  phase_.move_to(kOver);
  share_.give_back();
  timer_.cancel();
  intake_.reset();
  answer_.body = {};
  stale_ = {};
  if (leader_ == nullptr) background_.jobs.retire(*this);
}

void Fetch::describe(telemetry::AccessRecord& record, Instant now) const {
  if (call_.is_open()) return describe_call(call_, record, now);
  record = record_;
}

}  // namespace waypost::actions
