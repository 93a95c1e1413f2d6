#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "waypost/base/text.h"
#include "waypost/config/keys/value_type.h"
#include "waypost/config/wording.h"

// The types that keys take. Each fills a member of the type that Value's getter gives, one that it
// can be cast to, or an optional or a shared pointer of either.
namespace waypost::config::takes {

using Kind = Shape::Kind;

// Of a list or a map.
enum class Members : bool { kAnyNumber, kAtLeastOne };

inline auto boolean() { return value_type({Kind::kBoolean}, &Value::boolean); }

inline auto integer(int64_t min, int64_t max) {
  return value_type({.kind = Kind::kInteger, .min = min, .max = max},
                    [min, max](const Value& value) { return value.integer(min, max); });
}

// From 0 to 1.
inline auto fraction() { return value_type({.kind = Kind::kFraction, .max = 1}, &Value::fraction); }
inline auto percentage() {
  return value_type({.kind = Kind::kFraction, .max = 100}, &Value::percentage);
}

inline auto string() { return value_type({Kind::kString}, &Value::string); }

inline auto nonempty_string() { return string().read_by(&Value::nonempty_string); }

// A string that `parser` turns into a Result.
template <typename Parser>
auto parsed(Parser parser) {
  return string().read_by([parser](const Value& value) { return value.parse(parser); });
}

inline auto header_name() { return string().read_by(&Value::header_name); }

inline auto writable_header_name() { return string().read_by(&Value::writable_header_name); }

inline auto text_template() { return value_type({Kind::kTemplate}, &Value::text_template); }

inline auto path() { return value_type({Kind::kPath}, &Value::path); }

inline auto date() { return value_type({Kind::kDate}, &Value::date); }

inline auto duration() { return value_type({Kind::kDuration}, &Value::duration); }

// `range` says the bounds as they follow "must be".
inline auto duration(Duration min, Duration max, std::string_view range) {
  return value_type({.kind = Kind::kDuration, .range = std::string(range)},
                    [min, max, range](const Value& value) -> std::optional<Duration> {
                      const std::optional<Duration> length = value.duration();
                      if (!length || (*length >= min && *length <= max)) return length;
                      value.error(quote(value.key()) + " must be " + std::string(range));
                      return std::nullopt;
                    });
}

// In bytes.
inline auto size(uint64_t min = 0, uint64_t max = kUnlimited) {
  return value_type({.kind = Kind::kSize,
                     .min = static_cast<int64_t>(min),
                     .max = static_cast<int64_t>(std::min<uint64_t>(max, INT64_MAX)),
                     .range = spell_size_range(min, max)},
                    [min, max](const Value& value) { return value.size(min, max); });
}

// One of `words`, whose place among them is the member's value: list them as their enumeration
// does. `what` is their kind, as in `unknown balance "x"`.
inline auto choice(std::string_view what, const std::vector<std::string_view>& words) {
  return value_type({.kind = Kind::kChoice, .words = words},
                    [what, words](const Value& value) { return value.choice(what, words); });
}

// These three are only shapes, and need a read_by() or read_elsewhere().
inline ValueType<> anything() { return {}; }

template <typename... Types>
ValueType<> either(const Types&... types) {
  return {{.kind = Kind::kEither, .inner = {types.shape...}}};
}

// A table from the user's own names.
template <typename Type>
ValueType<> map(const Type& type, Members count = Members::kAnyNumber) {
  return {
      {.kind = Kind::kMap, .inner = {type.shape}, .may_be_empty = count == Members::kAnyNumber}};
}

// Also `false`, which sets the member to `off`, or without that to an empty value.
template <typename Type, typename... Off>
auto or_false(const Type& type, Off... off) {
  const auto read = [inner = type.read, off...]<typename V>(const Value& value, V& member,
                                                            auto& context) {
    if (!value.is_false()) return call_reader(inner, value, member, context);
    member = V(off...);
  };
  return value_type(either(type, ValueType<>{{Kind::kFalse}}).shape, read, type.digest);
}

// Also "auto", which leaves an optional member empty.
template <typename Type>
auto or_auto(const Type& type) {
  const auto read = [inner = type.read, kind = type.shape.kind](const Value& value, auto& member,
                                                                auto& context) {
    if (value.is_string() && value.not_secret().string().value_or("auto") == "auto") return;
    if (kind == Kind::kInteger && value.is_string() && !value.is_variable())
      return value.error(quote(value.key()) +
                         R"( takes a whole number, without quotes, or "auto")");
    call_reader(inner, value, member, context);
  };
  const ValueType<> word{{.kind = Kind::kWord, .words = {"auto"}}};
  return value_type(either(type, word).shape, read, type.digest);
}

// More than zero, or kForever for `false`.
inline auto timeout() { return or_false(duration()).read_by(&Value::timeout); }

// A size, or kUnlimited for `false`.
inline auto size_limit() { return or_false(size()).read_by(&Value::size_limit); }

// For a vector. One member may be written without brackets.
template <typename Type>
auto list(const Type& type, Members count = Members::kAnyNumber) {
  const bool may_be_empty = count == Members::kAnyNumber;
  const auto read = [inner = type.read, may_be_empty]<typename V>(const Value& value, V& target,
                                                                  auto& context) {
    typename Content<V>::Type members;
    for (const Value& each : may_be_empty ? value.list() : value.nonempty_list()) {
      std::optional<typename Content<V>::Type::value_type> member;
      call_reader(inner, each, member, context);
      if (member) members.push_back(std::move(*member));
    }
    store_in(target, std::move(members));
  };
  const auto digest = [inner = type.digest](const auto& target) {
    return digest_of_content(target, [&](const auto& all) { return digest_of_list(all, inner); });
  };
  return value_type({.kind = Kind::kList, .inner = {type.shape}, .may_be_empty = may_be_empty},
                    read, digest);
}

// A list whose order and repeats make no difference. The member keeps both.
template <typename Type>
auto set(const Type& type, Members count = Members::kAnyNumber) {
  return list(type, count).compared_by([inner = type.digest](const auto& target) {
    return digest_of_content(target, [&](const auto& all) { return digest_of_set(all, inner); });
  });
}

// A set in which letter case makes no difference either.
inline auto writable_header_names() {
  return set(writable_header_name().compared_by(
      [](std::string_view name) { return digest_of(lowercase(name)); }));
}

// From writable names to a template or a list of them, for a vector of HeaderTemplate.
inline auto headers() {
  return map(list(text_template(), Members::kAtLeastOne))
      .read_by(&Value::headers)
      .compared_by([](const std::vector<HeaderTemplate>& fields) {
        // Only among fields of one name does the order count.
        std::map<std::string_view, std::vector<uint64_t>> values;
        for (const HeaderTemplate& field : fields)
          values[field.name].push_back(field.value.digest());
        return digest_of(values);
      });
}

// A table with these Keys, which must last as long as the program. A plain member keeps what it
// holds for the keys that are left out.
template <typename TableKeys>
auto table(const TableKeys& keys) {
  // NOLINTNEXTLINE(readability-redundant-typename): plugins may be built with Clang 14.
  using T = typename TableKeys::Target;
  const auto read = [&keys]<typename V>(const Value& value, V& member, auto& context) {
    Table inner = value.table();
    if constexpr (std::is_same_v<V, T>) {
      keys.read_into(inner, member, keys.own_context(context));
    } else {
      T content{};
      keys.read_into(inner, content, keys.own_context(context));
      store_in(member, std::move(content));
    }
  };
  const auto digest = [&keys](const auto& member) {
    return digest_of_content(member,
                             [&](const T& content) { return keys.digests(content).digest(); });
  };
  return value_type({.kind = Kind::kTable, .table = keys.description()}, read, digest);
}

// The same for keys whose defaults come from another table.
template <typename TableKeys>
auto overrides(const TableKeys& keys) {
  TableDescription inherited = *keys.description();
  for (KeyDescription& key : inherited.keys) key.default_value.clear();
  auto type = table(keys);
  type.shape = table_shape(std::move(inherited));
  return type;
}

// For plugins only: the name of an [upstream.NAME], for a Remote.
inline auto upstream() { return string().read_by(&Value::upstream).compared_as_written(); }

// For plugins only: for a vector of Selector.
ValueType<std::vector<Selector> (Value::*)() const, ComparedAsWritten> selectors();

// For a vector of routing::FieldCondition.
ValueType<std::vector<routing::FieldCondition> (Value::*)() const,
          uint64_t (*)(const std::vector<routing::FieldCondition>&)>
header_tests();

// The `tls` of a server that the gateway connects to, for Value::server().
ValueType<ReadElsewhere, ComparedAsWritten> server_tls();

}  // namespace waypost::config::takes
