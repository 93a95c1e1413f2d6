#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "waypost/base/containers/intrusive_list.h"
#include "waypost/cache/rules/key.h"
#include "waypost/cache/rules/stored_head.h"
#include "waypost/cache/store/body.h"

namespace waypost::cache {

// What is known for one key. Its texts follow it in its extent.
struct Entry : Pooled, ListNode<Entry> {
  enum class Kind : uint8_t {
    kAnswer,
    // The answers differ by the request fields that text() lists, and have keys of their own.
    kVariants,
    // The last answer could not be stored, so there is no use in waiting for another's.
    kUnstorable,
    // The same, but only for requests with credentials or cookies.
    kPersonal,
    // The same, which showed only once `max_object` of it had come.
    kTooLarge,
  };

  struct Content {
    size_t size() const { return sizeof(Entry) + key.text.size() + text.size(); }

    Kind kind = Kind::kAnswer;
    Key key;
    // Of an answer, its packed head.
    std::string_view text;
    Facts facts;
    // Null but for an answer.
    Shared<Body> body;
  };

  Entry(Pool& from, Pool::Extent place, const Content& content)
      : Pooled(from, place),
        hash(content.key.hash),
        key_size(static_cast<uint32_t>(content.key.text.size())),
        url_size(static_cast<uint32_t>(content.key.url_size)),
        text_size(static_cast<uint32_t>(content.text.size())),
        kind(content.kind),
        body(content.body),
        facts(content.facts) {
    char* tail = place.data() + sizeof(Entry);
    content.text.copy(tail + content.key.text.copy(tail, key_size), text_size);
  }

  std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), key_size}; }
  std::string_view url() const { return key().substr(0, url_size); }
  std::string_view text() const { return {key().end(), text_size}; }
  bool is_answer() const { return kind == Kind::kAnswer; }
  // The memory that it takes.
  size_t cost() const { return extent_size + (body ? body->cost() : 0); }

  // The Index's.
  Entry* next_by_key = nullptr;
  Entry* next_by_url = nullptr;
  Entry** link_by_url = nullptr;

  const uint64_t hash;
  const uint32_t key_size;
  const uint32_t url_size;
  const uint32_t text_size;
  const Kind kind;
  // The Queues'.
  std::atomic<uint8_t> uses{0};
  bool is_in_main = false;
  // For a request that still holds it.
  std::atomic<bool> is_purged{false};

  const Shared<Body> body;
  const Facts facts;
};

}  // namespace waypost::cache
