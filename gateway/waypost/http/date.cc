#include "waypost/http/date.h"

#include <ctime>

namespace waypost::http {
namespace {

constexpr const char* kDateFormat = "%a, %d %b %Y %H:%M:%S GMT";

}  // namespace

DateText::DateText(WallTime time) {
  const std::time_t seconds = time.time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  // The gateway never leaves the C locale, so the names are English.
  static_cast<void>(std::strftime(text_.data(), text_.size(), kDateFormat, &parts));
}

std::optional<WallTime> parse_date(std::string_view text) {
  std::array<char, 40> terminated{};
  if (text.size() >= terminated.size()) return std::nullopt;
  text.copy(terminated.data(), text.size());
  // A year of two digits would be read as it stands.
  const bool is_usual = text.size() == DateText::kSize && text[3] == ',';
  const char* obsolete =
      text.ends_with("GMT") ? "%A, %d-%b-%y %H:%M:%S GMT" : "%a %b %e %H:%M:%S %Y";
  std::tm parts{};
  if (strptime(terminated.data(), is_usual ? kDateFormat : obsolete, &parts) !=
      &terminated[text.size()])
    return std::nullopt;
  return WallTime(std::chrono::seconds(timegm(&parts)));
}

std::string_view current_date() {
  thread_local WallTime formatted_at;
  thread_local DateText text(formatted_at);
  if (const WallTime now = wall_time(); now != formatted_at) {
    formatted_at = now;
    text = DateText(now);
  }
  return text.view();
}

}  // namespace waypost::http
