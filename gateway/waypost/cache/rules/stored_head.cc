#include "waypost/cache/rules/stored_head.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "waypost/http/syntax.h"

namespace waypost::cache {
namespace {

constexpr auto kAboutOneExchange =
    std::to_array<std::string_view>({"Age", "Content-Length", "X-Request-Id", "Authentication-Info",
                                     "Proxy-Authentication-Info", "traceresponse"});
// They are true of the stored bytes, which a 304 does not change.
constexpr auto kAboutTheBytes = std::to_array<std::string_view>(
    {"ETag", "Content-Encoding", "Content-Range", "Content-MD5", "Content-Digest"});

// The name and the value follow it. The first has only a value, the reason phrase.
struct PackedField {
  uint32_t name_size;
  uint32_t value_size : 24;
  uint32_t id : 8;
};

bool is_among(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::any_of(
      names, [name](std::string_view each) { return equals_ignoring_case(each, name); });
}

void pack_field(const http::Field& field, std::string& packed) {
  constexpr uint32_t kLongestValue = (1U << 24U) - 1;
  const PackedField sizes{static_cast<uint32_t>(field.name.size()),
                          static_cast<uint32_t>(field.value.size()) & kLongestValue,
                          static_cast<uint8_t>(field.id)};
  packed.append(reinterpret_cast<const char*>(&sizes), sizeof sizes);
  packed.append(field.name).append(field.value.substr(0, sizes.value_size));
}

http::Field take_field(std::string_view& packed) {
  PackedField sizes{};
  std::memcpy(&sizes, packed.data(), sizeof sizes);
  const char* name = packed.data() + sizeof sizes;
  packed.remove_prefix(sizeof sizes + sizes.name_size + sizes.value_size);
  return {{name, sizes.name_size},
          {name + sizes.name_size, sizes.value_size},
          static_cast<http::FieldId>(sizes.id)};
}

bool lists_tag(std::string_view list, char separator, std::string_view tag) {
  while (!list.empty()) {
    if (trim(take_until(list, separator)) == tag) return true;
  }
  return false;
}

}  // namespace

std::string pack_head(const http::ResponseHead& head) {
  std::string packed;
  pack_field({"", head.reason}, packed);
  for (const http::Field& field : head.headers) {
    if (!is_among(kAboutOneExchange, field.name)) pack_field(field, packed);
  }
  return packed;
}

void unpack_head(std::string_view packed, http::ResponseHead& head) {
  head.reason = take_field(packed).value;
  while (!packed.empty()) head.headers.add(take_field(packed));
}

void add_validators(const http::Headers& stored, http::Headers& request) {
  if (const auto tag = stored.find("ETag")) request.add("If-None-Match", *tag);
  if (const auto date = stored.find("Last-Modified")) request.add("If-Modified-Since", *date);
}

bool confirms(const http::Headers& not_modified, const http::Headers& stored) {
  const auto opaque = [](std::string_view tag) {
    return tag.substr(tag.starts_with("W/") ? 2 : 0);
  };
  const std::optional<std::string_view> tag = not_modified.find("ETag");
  const std::optional<std::string_view> own = stored.find("ETag");
  return !tag || !own || opaque(*tag) == opaque(*own);
}

void update_fields(const http::Headers& not_modified, http::Headers& stored) {
  stored.remove_if([&not_modified](const http::Field& field) {
    return !is_among(kAboutTheBytes, field.name) && not_modified.find(field.name);
  });
  for (const http::Field& field : not_modified) {
    if (!is_among(kAboutTheBytes, field.name)) stored.add(field);
  }
}

bool has_tag(std::string_view packed, std::string_view tag) {
  while (!packed.empty()) {
    const http::Field field = take_field(packed);
    if ((equals_ignoring_case(field.name, "Surrogate-Key") && lists_tag(field.value, ' ', tag)) ||
        (equals_ignoring_case(field.name, "Cache-Tag") && lists_tag(field.value, ',', tag)))
      return true;
  }
  return false;
}

}  // namespace waypost::cache
