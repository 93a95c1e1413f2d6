#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace waypost::nginx {

// What an argument comes to for any request: literal text, and the variables of a route table.
class Text {
 public:
  struct Piece {
    // Either of them. A variable is spelt as between `${` and `}`.
    std::string literal;
    std::string variable;
    // For a variable that is all of the request's path after some fixed text, that text.
    std::optional<std::string> follows;

    bool operator==(const Piece&) const = default;
  };

  // Stands for `$is_args`, which a table lacks.
  static constexpr std::string_view kQueryMark = "is_args";

  Text() = default;
  explicit Text(std::string_view literal) { append(literal); }
  static Text variable(std::string_view name, std::optional<std::string> follows = std::nullopt);
  // The request's own.
  static Text path() { return variable("path", ""); }

  Text& append(std::string_view literal);
  Text& append(const Text& other);

  const std::vector<Piece>& pieces() const { return pieces_; }
  bool empty() const { return pieces_.empty(); }
  bool is_constant() const {
    return empty() || (pieces_.size() == 1 && !pieces_[0].literal.empty());
  }
  bool is(std::string_view name) const {
    return pieces_.size() == 1 && pieces_[0].variable == name;
  }
  bool has(std::string_view name) const;
  // The literal text before the first variable, and after the last.
  std::string_view start() const { return empty() ? std::string_view() : pieces_.front().literal; }
  std::string_view end() const { return empty() ? std::string_view() : pieces_.back().literal; }
  // Less this many bytes of start() and of end(); and less its first or last piece.
  Text trimmed(size_t front, size_t back = 0) const;
  Text without_first() const;
  Text without_last() const;

  bool operator==(const Text&) const = default;

 private:
  std::vector<Piece> pieces_;
};

// A query as nginx's rewrites leave it.
struct Query {
  Text own;
  // Whether the request's follows that.
  bool keeps_original = true;

  bool operator==(const Query&) const = default;
};

// A URL or a path, and its query.
struct Target {
  Text path;
  Query query;

  // For text that spells its query out, as `/new$is_args$args` does.
  static Target written_as(const Text& text);
  // All but the request's query.
  Text text() const;
};

}  // namespace waypost::nginx
