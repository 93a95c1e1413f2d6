#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "waypost/base/arena.h"
#include "waypost/http/headers.h"

namespace waypost::cache {

// Two requests can share an answer only if their keys are the same.
struct Key {
  // What a purge or a write names: the host in lower case, the path and the query.
  std::string_view url() const { return text.substr(0, url_size); }

  std::string_view text;
  size_t url_size = 0;
  uint64_t hash = 0;
};

// No client can aim at a result.
uint64_t hash_of(std::string_view text);

// For a key, all that a backend could take for the field or the cookie of this name: each line,
// however it is spelt.
std::string_view field_values(std::string_view name, const http::Headers& request, Arena& arena);
std::string_view cookie_values(std::string_view name, const http::Headers& request, Arena& arena);

// As in Key::url(), with one spelling for each escape of the path. `query` has no question mark.
std::string_view url_of(std::string_view host, std::string_view path, std::string_view query,
                        Arena& arena);

// Puts a key together in an arena. Parts never run into each other.
class KeyBuilder {
 public:
  KeyBuilder(std::string_view url, Arena& arena) : KeyBuilder({url, url.size()}, arena) {}
  KeyBuilder(const Key& start, Arena& arena);

  void add(std::string_view part);
  void add(uint64_t number);
  // The fields that backends read in place of a request's own method, scheme, host or path. Few say
  // so in Vary.
  void add_overriding_fields(const http::Headers& request);
  Key finish() const { return {text_.view(), url_size_, hash_of(text_.view())}; }

 private:
  ArenaText text_;
  size_t url_size_;
};

// The request fields that an answer depends on, as a list. Empty for none.
std::string varying_fields(const http::Headers& response);
// The key of the one among those answers that suits the request.
Key variant_key(const Key& key, std::string_view varying, const http::Headers& request,
                Arena& arena);

}  // namespace waypost::cache
