#include "waypost/cache/rules/key.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "waypost/base/escape.h"
#include "waypost/http/syntax.h"
#include "waypost/net/sip_hash.h"
#include "waypost/routing/percent.h"
#include "waypost/routing/query.h"

namespace waypost::cache {
namespace {

constexpr size_t kUsualKeyTail = 128;

constexpr auto kOverridingFields = std::to_array<std::string_view>({
    "x-host",
    "x-http-host-override",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
    "x-original-host",
    "x-original-method",
    "x-original-uri",
    "x-original-url",
    "x-rewrite-url",
    "x-scheme",
    "x-script-name",
    "x-url-scheme",
    "script-name",
    "front-end-https",
});

bool is_overriding(const http::Field& field) {
  constexpr std::string_view kFamily = "x-forwarded-";
  if (field.id == http::FieldId::kXForwardedFor) return false;
  return http::is_spelling_of(field.name.substr(0, kFamily.size()), kFamily) ||
         std::ranges::any_of(kOverridingFields, [&field](std::string_view name) {
           return http::is_spelling_of(field.name, name);
         });
}

// A parameter of Forwarded that says no more than who has sent the request.
bool names_a_hop(std::string_view parameter) {
  static constexpr ByteSet kNodeBytes(
      [](char c) { return is_alnum(c) || is_one_of(c, "\"[]:._-"); });
  const std::string_view name = take_until(parameter, '=');
  return (equals_ignoring_case(name, "for") || equals_ignoring_case(name, "by")) &&
         kNodeBytes.contains_all(parameter);
}

// In lower case and without blanks, for a list whose syntax makes nothing of either.
std::string_view folded_list(std::string_view list, bool is_ordered, Arena& arena) {
  ArenaText folded(arena, list.size());
  const auto members = arena.make_array<std::string_view>(std::ranges::count(list, ',') + 1);
  size_t count = 0;
  http::for_each_member(list, [&](std::string_view member) { members[count++] = member; });
  if (!is_ordered) std::ranges::sort(members.first(count));
  for (std::string_view member : members.first(count)) {
    while (!member.empty()) {
      for (const char c : trim(take_until(member, ';'))) folded.push_back(to_lower(c));
      folded.push_back(member.empty() ? ',' : ';');
    }
  }
  return folded.view();
}

// Many servers take the first of two languages that have the same weight, so their order counts.
std::string_view normalised(std::string_view name, const http::Headers& request, Arena& arena) {
  const std::string_view value = http::joined_list(request, name, arena);
  if (name == "accept-encoding") return folded_list(value, false, arena);
  return name == "accept-language" ? folded_list(value, true, arena) : value;
}

}  // namespace

uint64_t hash_of(std::string_view text) {
  static const net::SipHash::Secret secret = net::SipHash::random_secret();
  thread_local net::SipHash hash(secret);
  return hash(text)[0];
}

std::string_view field_values(std::string_view name, const http::Headers& request, Arena& arena) {
  ArenaText values(arena);
  for (const http::Field& field : request) {
    if (!http::is_spelling_of(field.name, name)) continue;
    if (!equals_ignoring_case(field.name, name)) values.append(field.name);
    values.push_back(':');
    values.append(field.value);
    values.push_back('\n');
  }
  return values.view();
}

std::string_view cookie_values(std::string_view name, const http::Headers& request, Arena& arena) {
  ArenaText values(arena);
  routing::for_each_cookie(request, [&](std::string_view cookie) {
    if (!equals_ignoring_case(trim(cookie.substr(0, cookie.find('='))), name)) return;
    values.append(cookie);
    values.push_back('\n');
  });
  return values.view();
}

std::string_view url_of(std::string_view host, std::string_view path, std::string_view query,
                        Arena& arena) {
  if (host.ends_with('.')) host.remove_suffix(1);
  ArenaText url(arena, host.size() + path.size() + query.size() + 1);
  for (const char c : host) url.push_back(to_lower(c));
  while (!path.empty()) {
    const size_t plain = std::min(path.find('%'), path.size());
    url.append(path.substr(0, plain));
    path.remove_prefix(plain);
    if (path.empty()) break;
    const char byte = routing::take_decoded(path);
    append_percent_encoded(url, {&byte, 1});
  }
  if (!query.empty()) url.push_back('?');
  url.append(query);
  return url.view();
}

KeyBuilder::KeyBuilder(const Key& start, Arena& arena)
    : text_(arena, start.text.size() + kUsualKeyTail), url_size_(start.url_size) {
  text_.append(start.text);
  // No URL has one.
  text_.push_back(' ');
}

void KeyBuilder::add(std::string_view part) {
  text_.append(Digits(part.size()).view());
  text_.push_back(':');
  text_.append(part);
}

void KeyBuilder::add(uint64_t number) {
  add({reinterpret_cast<const char*>(&number), sizeof number});
}

void KeyBuilder::add_overriding_fields(const http::Headers& request) {
  for (const http::Field& field : request) {
    if (field.id == http::FieldId::kForwarded) {
      http::for_each_member(field.value, [this](std::string_view hop) {
        while (!hop.empty()) {
          const std::string_view parameter = trim(take_until(hop, ';'));
          if (names_a_hop(parameter)) continue;
          add("forwarded");
          add(parameter);
        }
      });
    } else if (is_overriding(field)) {
      add(field.id == http::FieldId::kOther ? field.name
                                            : Digits(static_cast<uint64_t>(field.id)).view());
      add(field.value);
    }
  }
}

std::string varying_fields(const http::Headers& response) {
  std::set<std::string> names;
  for (const http::Field& field : response) {
    if (field.id == http::FieldId::kVary) {
      http::for_each_member(field.value,
                            [&](std::string_view name) { names.insert(lowercase(name)); });
    }
  }
  // Servers often forget to list these two.
  if (!equals_ignoring_case(response.find("Content-Encoding").value_or("identity"), "identity"))
    names.insert("accept-encoding");
  if (response.find("Access-Control-Allow-Origin").value_or("*") != "*") names.insert("origin");
  std::string list;
  for (const std::string& name : names) list.append(list.empty() ? "" : ",").append(name);
  return list;
}

Key variant_key(const Key& key, std::string_view varying, const http::Headers& request,
                Arena& arena) {
  if (varying.empty()) return key;
  KeyBuilder variant(key, arena);
  variant.add(varying);
  http::for_each_member(varying, [&](std::string_view name) {
    // A backend may read X_Tenant as X-Tenant.
    for (const http::Field& field : request) {
      if (!http::is_spelling_of(field.name, name) || equals_ignoring_case(field.name, name))
        continue;
      variant.add(field.name);
      variant.add(field.value);
    }
    const bool is_present = request.find(name).has_value();
    variant.add(is_present ? "=" : "!");
    if (is_present) variant.add(normalised(name, request, arena));
  });
  return variant.finish();
}

}  // namespace waypost::cache
