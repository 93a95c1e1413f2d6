#include "waypost/nginx/walk/text.h"

#include <algorithm>
#include <utility>

namespace waypost::nginx {

Text Text::variable(std::string_view name, std::optional<std::string> follows) {
  Text text;
  text.pieces_.push_back({.variable = std::string(name), .follows = std::move(follows)});
  return text;
}

Text& Text::append(std::string_view literal) {
  if (literal.empty()) return *this;
  if (end().empty()) pieces_.emplace_back();
  pieces_.back().literal += literal;
  return *this;
}

Text& Text::append(const Text& other) {
  for (const Piece& piece : other.pieces_) {
    if (piece.literal.empty()) pieces_.push_back(piece);
    append(piece.literal);
  }
  return *this;
}

bool Text::has(std::string_view name) const {
  return std::ranges::count(pieces_, name, &Piece::variable) > 0;
}

Text Text::trimmed(size_t front, size_t back) const {
  Text text = *this;
  if (empty()) return text;
  text.pieces_.front().literal.erase(0, front);
  std::string& last = text.pieces_.back().literal;
  last.resize(last.size() - std::min(back, last.size()));
  std::erase(text.pieces_, Piece());
  return text;
}

Text Text::without_first() const {
  Text text = *this;
  text.pieces_.erase(text.pieces_.begin());
  return text;
}

Text Text::without_last() const {
  Text text = *this;
  text.pieces_.pop_back();
  return text;
}

Target Target::written_as(const Text& text) {
  Target target{text, {.keeps_original = false}};
  if (!text.empty() && text.pieces().back().variable == "query") {
    const Text before = text.without_last();
    if (before.end().ends_with('?') || before.end().ends_with('&')) {
      target = {before.trimmed(0, 1)};
    } else if (!before.empty() && before.pieces().back().variable == Text::kQueryMark) {
      target = {before.without_last()};
    }
  }
  Text path;
  for (Text rest = target.path; !rest.empty(); rest = rest.without_first()) {
    const Text::Piece& piece = rest.pieces().front();
    if (const size_t mark = piece.literal.find('?'); mark != std::string::npos) {
      target.query.own = rest.trimmed(mark + 1);
      target.path = path.append(piece.literal.substr(0, mark));
      break;
    }
    path.append(piece.literal.empty() ? Text::variable(piece.variable, piece.follows)
                                      : Text(piece.literal));
  }
  return target;
}

Text Target::text() const {
  Text whole = path;
  return query.own.empty() ? whole : whole.append("?").append(query.own);
}

}  // namespace waypost::nginx
