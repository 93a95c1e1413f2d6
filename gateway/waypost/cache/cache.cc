#include "waypost/cache/cache.h"

#include <algorithm>
#include <utility>

namespace waypost::cache {
namespace {

// Nobody joins a flight that has made no progress for this long, so one call that hangs does not
// hold up a URL for all.
constexpr Duration kPatienceWithFlight = std::chrono::seconds(10);
constexpr Duration kNoteLifetime = std::chrono::minutes(2);
// For one answer whose head has yet to come. With more it is not stored.
constexpr size_t kMostPurgedTags = 256;

}  // namespace

bool Purge::matches_url(std::string_view url) const {
  if (text.starts_with('/')) url.remove_prefix(std::min(url.find('/'), url.size()));
  return by == By::kPrefix ? url.starts_with(text) : url == text;
}

Cache::Cache(std::string name, size_t size, std::shared_ptr<telemetry::CacheStats> stats)
    : name_(std::move(name)), stats_(std::move(stats)), store_(size, *stats_) {}

Found Cache::find(const Key& key, const http::Headers& request, Arena& arena, Instant now) {
  Found found{.key = key, .entry = store_.find(key)};
  if (found.entry && found.entry->kind == Entry::Kind::kVariants) {
    found.key = variant_key(key, found.entry->text(), request, arena);
    found.is_variant = true;
    found.entry = store_.find(found.key);
  }
  if (found.entry && !found.entry->is_answer() && found.entry->facts.terms.is_spent(now)) {
    store_.remove(found.key, *found.entry);
    found.entry = {};
  }
  return found;
}

Cache::Ticket* Cache::find_open(const Place& place, const Key& key, Instant now) const {
  for (auto [each, end] = tickets_.equal_range(place); each != end; ++each) {
    if (each->second->key_ == key.text && now < each->second->open_until_.load())
      return each->second;
  }
  return nullptr;
}

Cache::Boarding Cache::board(const Found& found, Company company, Instant now, Flight::Seat* seat) {
  const Key& key = found.key;
  const uint64_t url_hash = hash_of(key.url());
  // Before the lock, since a ticket that is destroyed takes it.
  Boarding boarding;
  const std::lock_guard lock(mutex_);
  Ticket* ticket =
      company == Company::kAlone ? nullptr : find_open({url_hash, true, key.hash}, key, now);
  if (ticket == nullptr) {
    if (company == Company::kShares && store_.peek(key).get() != found.entry.get())
      return {.is_outdated = true};
    boarding.ticket = std::make_unique<Ticket>(
        *this, key, Place{url_hash, company == Company::kShares, key.hash}, now);
    ticket = boarding.ticket.get();
  }
  if (seat != nullptr) seat->take(ticket->flight_);
  return boarding;
}

size_t Cache::purge_url(std::string_view url) {
  const uint64_t hash = hash_of(url);
  const std::lock_guard lock(mutex_);
  for (auto each = tickets_.lower_bound({hash, false, 0});
       each != tickets_.end() && std::get<0>(each->first) == hash;)
    (each++)->second->end();
  return store_.purge_url(url);
}

size_t Cache::purge(const Purge& purge) {
  if (purge.by == Purge::By::kUrl && !purge.text.starts_with('/')) return purge_url(purge.text);
  const bool is_by_tag = purge.by == Purge::By::kTag;
  {
    const std::lock_guard lock(mutex_);
    for (auto each = tickets_.begin(); each != tickets_.end();) {
      Ticket& ticket = *(each++)->second;
      if (is_by_tag) {
        ticket.note_purged_tag(purge.text);
      } else if (purge.matches_url(ticket.key().url())) {
        ticket.end();
      }
    }
  }
  return store_.purge_if([&](const Entry& entry) {
    return is_by_tag ? entry.is_answer() && has_tag(entry.text(), purge.text)
                     : purge.matches_url(entry.url());
  });
}

Cache::Ticket::Ticket(Cache& cache, const Key& key, const Place& place, Instant now)
    : cache_(cache.shared_from_this()),
      open_until_(now + kPatienceWithFlight),
      key_(key.text),
      url_size_(key.url_size),
      hash_(key.hash),
      place_(cache.tickets_.emplace(place, this)) {}

Cache::Ticket::~Ticket() {
  give_up();
  // Whoever still waits must try for themselves.
  flight_->fail({.cause = http::Cause::kOutOfResources, .may_have_been_processed = true});
}

void Cache::Ticket::end() {
  if (place_) cache_->tickets_.erase(*std::exchange(place_, std::nullopt));
}

void Cache::Ticket::give_up() {
  const std::lock_guard lock(cache_->mutex_);
  end();
}

void Cache::Ticket::note_purged_tag(const std::string& tag) {
  if (packed_head_.empty() ? purged_tags_.size() == kMostPurgedTags : has_tag(packed_head_, tag))
    return end();
  if (!packed_head_.empty()) return;
  purged_tags_.push_back(tag);
  // A request that comes after the purge must not get what may prove to be purged.
  open_until_ = Instant::min();
}

void Cache::Ticket::note_progress(Instant now) {
  open_until_ = std::min(now + kPatienceWithFlight, fresh_until_);
}

void Cache::Ticket::open(const Key& key, const Entry::Content& answer, std::string_view varying,
                         Instant now) {
  const Terms& terms = answer.facts.terms;
  fresh_until_ = terms.born_at + terms.lifetime + terms.while_revalidating;
  const std::lock_guard lock(cache_->mutex_);
  note_progress(now);
  packed_head_ = answer.text;
  for (const std::string& tag : std::exchange(purged_tags_, {})) note_purged_tag(tag);
  if (!place_) return flight_->note_unstored(reason::kPurged);

  Store& store = cache_->store_;
  const Shared<Entry> known = store.peek(key);
  const bool lists_variants = known && known->kind == Entry::Kind::kVariants;
  if (varying.empty()) {
    if (lists_variants) store.remove(key, *known);
  } else if (!lists_variants || known->text() != varying) {
    store.put({Entry::Kind::kVariants,
               key,
               varying,
               {.terms = {.has_validator = true}, .requested_at = kNever}});
  }
  const uint64_t url_hash = std::get<0>((*place_)->first);
  end();
  key_ = answer.key.text;
  hash_ = answer.key.hash;
  place_ = cache_->tickets_.emplace(Place{url_hash, true, hash_}, this);
}

std::string_view Cache::Ticket::store(const Entry::Content& answer) {
  const std::lock_guard lock(cache_->mutex_);
  if (!place_) return reason::kPurged;
  end();
  return cache_->store_.put(answer, flight_->has_had_company()) ? "" : reason::kNoRoom;
}

void Cache::Ticket::leave_note(Entry::Kind kind, const Entry* outdated, Instant now) {
  const std::lock_guard lock(cache_->mutex_);
  if (!place_) return;
  end();
  Store& store = cache_->store_;
  if (outdated != nullptr) store.remove(key(), *outdated);
  if (const Shared<Entry> known = store.peek(key())) {
    if (known->kind != Entry::Kind::kUnstorable && known->kind != Entry::Kind::kPersonal) return;
    // A note that is past half its time is renewed, so that a busy URL never goes without.
    const bool says_more = kind != known->kind && kind != Entry::Kind::kPersonal;
    if (!says_more && known->facts.terms.age(now) < kNoteLifetime / 2) return;
  }
  store.put({.kind = kind, .key = key(), .facts = {.terms = {now, kNoteLifetime}}});
}

}  // namespace waypost::cache
