#include "waypost/routing/text/regex.h"

#include <re2/re2.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "waypost/base/text.h"
#include "waypost/routing/text/re2_options.h"

namespace waypost::routing {
namespace {

constexpr int64_t kRegexMemory = int64_t{1} << 20U;

re2::StringPiece piece_of(std::string_view text) { return {text.data(), text.size()}; }

size_t class_length(std::string_view text) {
  // A `]` that comes first is a member.
  size_t at = text.starts_with("[^") ? 2 : 1;
  if (text.substr(at).starts_with(']')) ++at;
  while (at < text.size() && text[at] != ']') {
    const size_t name_end =
        text.substr(at).starts_with("[:") ? text.find(":]", at + 2) : std::string_view::npos;
    if (name_end != std::string_view::npos) {
      at = name_end + 2;
    } else {
      at += text[at] == '\\' ? 2 : 1;
    }
  }
  return std::min(at + 1, text.size());
}

}  // namespace

Regex::Regex(std::string_view text)
    : compiled_(std::make_unique<RE2>(piece_of(text), byte_options(kRegexMemory))) {}

Regex::~Regex() = default;

const std::string& Regex::error() const { return compiled_->error(); }

size_t Regex::group_count() const {
  return static_cast<size_t>(std::max(0, compiled_->NumberOfCapturingGroups()));
}

std::map<size_t, std::string> Regex::group_names() const {
  const std::map<int, std::string>& names = compiled_->CapturingGroupNames();
  return {names.begin(), names.end()};
}

bool Regex::may_match_after(std::string_view start) const {
  std::string least;
  std::string most;
  if (!compiled_->PossibleMatchRange(&least, &most, static_cast<int>(start.size()))) return true;
  return least.compare(0, start.size(), start) <= 0 && start <= most;
}

bool Regex::matches(std::string_view value) const {
  return compiled_->Match(piece_of(value), 0, value.size(), RE2::ANCHOR_BOTH, nullptr, 0);
}

bool Regex::matches(std::string_view value, std::span<std::string_view> groups) const {
  std::vector<re2::StringPiece> pieces(groups.size());
  if (!compiled_->Match(piece_of(value), 0, value.size(), RE2::ANCHOR_BOTH, pieces.data(),
                        static_cast<int>(pieces.size()))) {
    return false;
  }
  for (size_t i = 0; i < groups.size(); ++i) groups[i] = {pieces[i].data(), pieces[i].size()};
  return true;
}

std::string literal_regex(std::string_view text, bool ignore_case) {
  std::string result = ignore_case ? "(?i:" : "(?:";
  for (const char c : text) {
    result.append("\\x{").append(Digits(static_cast<unsigned char>(c), 16).view()).append("}");
  }
  return result + ')';
}

size_t regex_token_length(std::string_view text) {
  if (text.starts_with("\\Q")) {
    const size_t end = text.find("\\E");
    return end == std::string_view::npos ? text.size() : end + 2;
  }
  if (text.starts_with('[')) return class_length(text);
  return std::min<size_t>(text.starts_with('\\') ? 2 : 1, text.size());
}

}  // namespace waypost::routing
