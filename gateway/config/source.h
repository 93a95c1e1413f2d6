#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/config/diagnostics.h"

namespace waypost::config {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// The text of one TOML file, for as long as it is being loaded.
class Source {
 public:
  // `name` is the file's path as the user gave it. A byte order mark is dropped.
  Source(std::string name, std::string text);

  std::string_view text() const { return text_; }

  Position position(uint32_t line, uint32_t column) const { return {name_, line, column}; }
  Position position_of(size_t offset) const;
  // The rest of the line.
  std::string_view text_from(const Position& position) const;

  // A path that this file names, as the process must spell it.
  std::filesystem::path resolve(std::string_view path) const;

  // Marks `width` characters, but none past the end of the line.
  Diagnostic diagnose(Severity severity, const Position& position, size_t width,
                      std::string message) const;

 private:
  const std::vector<size_t>& line_starts() const;
  std::string_view line(uint32_t number) const;

  std::shared_ptr<const std::string> name_;
  std::string text_;
  // Built at first need: a table with no fault has none.
  mutable std::vector<size_t> line_starts_;
};

// In UTF-8 text.
size_t count_characters(std::string_view text);

// With nothing in it that would move a terminal's cursor or break a JSON log line.
std::string printable(std::string_view text);

}  // namespace waypost::config
