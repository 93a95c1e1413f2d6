#include "waypost/nginx/report.h"

#include <algorithm>

#include "waypost/base/escape.h"
#include "waypost/config/wording.h"

namespace waypost::nginx {

void Report::note(const Directive& directive, std::string_view reason) {
  add(Remark::Kind::kNote, directive, reason);
}

void Report::warn(const Directive& directive, std::string_view reason) {
  add(Remark::Kind::kWarning, directive, reason);
}

void Report::close(const Directive& directive, std::string_view reason) {
  add(Remark::Kind::kClosure, directive,
      "is not carried over: " + std::string(reason) + "; the routes that it covered answer 403");
}

// A directive's arguments may hold a secret, so only its name is given.
void Report::add(Remark::Kind kind, const Directive& directive, std::string_view reason) {
  if (!said_.emplace(&directive, reason).second) return;
  remarks_.emplace(&directive,
                   Remark{kind, directive.place,
                          printable(config::quote(directive.name) + ' ' + std::string(reason))});
}

std::vector<const Remark*> Report::about(const Directive& directive) const {
  std::vector<const Remark*> found;
  const auto [first, last] = remarks_.equal_range(&directive);
  for (auto at = first; at != last; ++at) found.push_back(&at->second);
  return found;
}

std::vector<const Remark*> Report::within(const Directive& directive) const {
  std::vector<const Remark*> found = about(directive);
  for (const Directive& inner : directive.block)
    std::ranges::copy(within(inner), std::back_inserter(found));
  return found;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const size_t length = std::max<size_t>(multibyte_utf8_length(text), 1);
    shown +=
        length > 1 || (text.front() >= ' ' && text.front() <= '~') ? text.substr(0, length) : "?";
    text.remove_prefix(length);
  }
  return shown;
}

}  // namespace waypost::nginx
