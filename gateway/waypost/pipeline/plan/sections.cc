#include "waypost/pipeline/plan/sections.h"

#include <algorithm>

#include "waypost/net/tls/session.h"

namespace waypost::pipeline {
namespace {

using Section = config::ListenerSettings::Section;

const Section* find_section(const config::ListenerSettings& socket, std::string_view host) {
  const auto found = std::ranges::find_if(socket.sections, [host](const Section& section) {
    return section.host.empty() || routing::host_matches(section.host, host);
  });
  return found != socket.sections.end() ? &*found : nullptr;
}

}  // namespace

Placement placement_of(const config::Settings& settings, const Request& request) {
  const auto socket =
      std::ranges::find(settings.listeners, request.listener, &config::ListenerSettings::name);
  if (socket == settings.listeners.end()) return {};
  const Section* section = find_section(*socket, request.head.host);
  if (section == nullptr) return {};
  const std::string_view named = request.peer.tls != nullptr ? request.peer.tls->server_name() : "";
  return {section->name, !named.empty() && section != find_section(*socket, named)};
}

}  // namespace waypost::pipeline
