#include "waypost/pipeline/plan/sections.h"

#include <algorithm>

#include "waypost/net/tls/session.h"

namespace waypost::pipeline {
namespace {

using Section = config::ListenerSettings::Section;

const Section* find_section(const config::Settings& settings, std::string_view socket,
                            std::string_view host) {
  const auto listener =
      std::ranges::find(settings.listeners, socket, &config::ListenerSettings::name);
  if (listener == settings.listeners.end()) return nullptr;
  const auto found = std::ranges::find_if(listener->sections, [host](const Section& section) {
    return section.host.empty() || routing::host_matches(section.host, host);
  });
  return found != listener->sections.end() ? &*found : nullptr;
}

}  // namespace

std::string_view section_of(const config::Settings& settings, const Request& request) {
  const Section* section = find_section(settings, request.listener, request.head.host);
  return section != nullptr ? section->name : std::string_view();
}

bool is_misdirected(const config::Settings& settings, const Request& request) {
  const std::string_view named = request.peer.tls != nullptr ? request.peer.tls->server_name() : "";
  if (named.empty()) return false;
  const Section* section = find_section(settings, request.listener, request.head.host);
  return section != nullptr && section != find_section(settings, request.listener, named);
}

}  // namespace waypost::pipeline
