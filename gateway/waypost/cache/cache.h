#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "waypost/cache/flight.h"
#include "waypost/cache/store/store.h"

namespace waypost::cache {

// What a cache has for a request.
struct Found {
  // With the request's own values of the fields that the URL's answers are known to vary by.
  Key key;
  bool is_variant = false;
  // An answer or a note about one. May be null.
  Shared<Entry> entry;
};

// Whether a request that must go to the upstream may share the trip.
enum class Company : uint8_t {
  kAlone,
  // It would take another's answer, but its own is unlikely to serve others.
  kJoins,
  kShares,
};

// Which answers are to go.
struct Purge {
  enum class By : uint8_t { kUrl, kPrefix, kTag };

  bool matches_url(std::string_view url) const;

  By by = By::kUrl;
  // A tag, or a Key::url(). Without a host, that stands for any.
  std::string text;
};

// One [plugin.NAME] of type "cache" while it runs: its store, and the answers that are on their way
// there. All workers share it, and it outlasts any reload that leaves its size alone.
class Cache : public std::enable_shared_from_this<Cache>, Pinned {
 public:
  class Ticket;

  struct Boarding {
    // The store has changed since the request looked, so it should look again.
    bool is_outdated = false;
    // For a request that is to call the upstream itself. Null if it has joined another's flight.
    std::unique_ptr<Ticket> ticket;
  };

  Cache(std::string name, size_t size, std::shared_ptr<telemetry::CacheStats> stats);

  Found find(const Key& key, const http::Headers& request, Arena& arena, Instant now);
  // `seat` is null for a request that will not wait for the answer.
  Boarding board(const Found& found, Company company, Instant now, Flight::Seat* seat);
  // It also keeps what is on its way from being stored. Says how many stored answers went.
  size_t purge(const Purge& purge);
  size_t purge_url(std::string_view url);

  const std::string& name() const { return name_; }
  Store& store() { return store_; }
  telemetry::CacheStats& stats() const { return *stats_; }

 private:
  // The hash of the URL, whether requests may join, and the hash of the key.
  using Place = std::tuple<uint64_t, bool, uint64_t>;
  using Tickets = std::multimap<Place, Ticket*>;

  Ticket* find_open(const Place& place, const Key& key, Instant now) const;

  std::string name_;
  std::shared_ptr<telemetry::CacheStats> stats_;
  Store store_;
  // Guards the tickets. It is held while one stores its answer, so that no purge falls between.
  std::mutex mutex_;
  Tickets tickets_;
};

// The right to store one answer, which a purge takes away. Used by one thread.
class Cache::Ticket : Pinned {
 public:
  // Only a Cache makes one, under its lock.
  Ticket(Cache& cache, const Key& key, const Place& place, Instant now);
  ~Ticket();

  Cache& cache() const { return *cache_; }
  const std::shared_ptr<Flight>& flight() const { return flight_; }

  // The head has come, so from now on only requests of its variant may join. The answer's text must
  // outlast the ticket's end. `key` is the request's, before any variant.
  void open(const Key& key, const Entry::Content& answer, std::string_view varying, Instant now);
  void note_progress(Instant now);
  // Each of these three ends it. The first gives the reason if the answer was not stored.
  std::string_view store(const Entry::Content& answer);
  // Leaves a note, so that later requests do not wait for each other. It takes the place of no
  // answer but `outdated`, which may be null.
  void leave_note(Entry::Kind kind, const Entry* outdated, Instant now);
  void give_up();

 private:
  friend class Cache;

  Key key() const { return {key_, url_size_, hash_}; }
  // These two are under the lock.
  void end();
  void note_purged_tag(const std::string& tag);

  std::shared_ptr<Cache> cache_;
  std::shared_ptr<Flight> flight_ = std::make_shared<Flight>();
  std::atomic<Instant> open_until_;
  Instant fresh_until_ = kNever;

  // The cache's lock guards the rest. Only this ticket's thread changes the key.
  std::string key_;
  size_t url_size_;
  uint64_t hash_;
  // Nothing once it has ended.
  std::optional<Tickets::iterator> place_;
  // Empty until the head has come. Until then, nobody knows which tags the answer has.
  std::string_view packed_head_;
  std::vector<std::string> purged_tags_;
};

}  // namespace waypost::cache
