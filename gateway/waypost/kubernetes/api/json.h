#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

// Reads the API server's JSON. What is absent or of another type counts as empty.
namespace waypost::kubernetes {

using Json = nlohmann::json;

inline Json parse_json(std::string_view text) {
  Json json = Json::parse(text, nullptr, false);
  if (json.is_discarded()) json = nullptr;
  return json;
}

inline std::string dump(const Json& json) {
  return json.is_null() ? "" : json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Null if there is none, which is an empty list too.
inline const Json& at(const Json& json, std::string_view key) {
  static const Json null;
  const auto found = json.find(key);
  return found != json.end() ? *found : null;
}

template <typename... More>
const Json& at(const Json& json, std::string_view key, std::string_view next, More... more) {
  return at(at(json, key), next, more...);
}

inline std::string text_of(const Json& json, std::string_view fallback = "") {
  return json.is_string() ? json.get<std::string>() : std::string(fallback);
}

inline std::string text_at(const Json& json, std::string_view key, std::string_view fallback = "") {
  return text_of(at(json, key), fallback);
}

inline int64_t number_at(const Json& json, std::string_view key, int64_t fallback = 0) {
  const Json& number = at(json, key);
  return number.is_number_integer() ? number.get<int64_t>() : fallback;
}

}  // namespace waypost::kubernetes
