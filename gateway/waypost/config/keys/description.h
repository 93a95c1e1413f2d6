#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "waypost/base/time.h"

// What is known of keys apart from the C++ types that they fill. The JSON Schema and the tables of
// the reference are made from this.
namespace waypost::config {

struct TableDescription;

// What may be written as a value.
struct Shape {
  enum class Kind : uint8_t {
    kAnything,
    kBoolean,
    kFalse,
    kInteger,
    kFraction,
    kString,
    kTemplate,
    kPath,
    kDuration,
    kSize,
    kDate,
    // One of `words`, which a variable may spell.
    kChoice,
    // The one of `words` that may stand in place of a number.
    kWord,
    // The one of `words` that tells this table from others in its place. No variable may spell it.
    kTag,
    // A list of `inner`, or one member alone.
    kList,
    // A table from the user's own names to `inner`.
    kMap,
    kTable,
    // Any of `inner`.
    kEither,
  };

  Kind kind = Kind::kAnything;
  // For kInteger, kFraction and kSize: the bounds, unless `numbers` lists all that it may be.
  int64_t min = 0;
  int64_t max = 0;
  std::vector<int64_t> numbers;
  // For kDuration and kSize: the bounds in words, as in "from 1ms to 24h", or empty.
  std::string range;
  std::vector<std::string_view> words;
  std::vector<Shape> inner;
  // For kList and kMap.
  bool may_be_empty = true;
  // For kMap: a regular expression for its names, or empty.
  std::string_view name_pattern;
  std::shared_ptr<const TableDescription> table;
};

struct KeyOptions {
  bool is_required = false;
  // Whether what `${env.*}` and `${file.*}` put into it is kept out of logs and reports.
  bool is_secret = true;
  // For a default that is not simply the member's first value, as in "the client's". Markdown.
  std::string_view default_in_words;
};

struct KeyDescription {
  std::string_view name;
  Shape shape;
  // A whole sentence or two, in Markdown, for a reader who is new.
  std::string_view meaning;
  KeyOptions options{};
  // As both TOML and JSON spell it. Empty if there is none, or only one in words.
  std::string default_value;
};

struct TableDescription {
  std::vector<KeyDescription> keys;
  // More keys that it takes, which the reference lists in another place. May be null.
  std::shared_ptr<const TableDescription> shared;
};

// The keys of all the parts, in their order.
TableDescription joined_tables(const std::vector<std::shared_ptr<const TableDescription>>& parts);

Shape table_shape(TableDescription table);

struct Unspellable {};

// A member's value, as far as a default needs to be spelt. std::monostate is an empty one.
using PlainValue =
    std::variant<std::monostate, Unspellable, uint64_t, double, Duration, std::string>;

template <typename V>
PlainValue plain_value(const V& value) {
  if constexpr (std::is_integral_v<V> || std::is_enum_v<V>) {
    return static_cast<uint64_t>(value);
  } else if constexpr (std::is_same_v<V, double> || std::is_same_v<V, Duration>) {
    return value;
  } else if constexpr (std::is_same_v<V, std::string>) {
    return value.empty() ? PlainValue() : value;
  } else if constexpr (requires { *value; }) {
    return value ? plain_value(*value) : PlainValue();
  } else {
    return Unspellable();
  }
}

// How a key of this shape is written to get this value. Empty if there is no telling.
std::string spell_value(const Shape& shape, const PlainValue& value);

// A shape's `range`, for bounds in bytes.
std::string spell_size_range(uint64_t min, uint64_t max);

}  // namespace waypost::config
