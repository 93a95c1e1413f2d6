#include "waypost/analysis/explain/arrival.h"

#include <algorithm>
#include <cstdint>
#include <optional>

#include "waypost/base/text.h"
#include "waypost/net/url.h"

namespace waypost::analysis {
namespace {

constexpr uint16_t kHttpPort = 80;

struct Destination {
  // Nothing for a name that only DNS knows.
  std::optional<net::IpAddress> ip;
  uint16_t port = 0;
};

std::optional<Destination> destination_of(std::string_view text) {
  const std::optional<net::Url> url = net::Url::parse(text);
  if (!url || !(url->is_http() || url->is_https())) return std::nullopt;
  const std::string_view host = net::without_brackets(url->host());
  return Destination{.ip = equals_ignoring_case(host, "localhost") ? net::IpAddress::loopback()
                                                                   : net::IpAddress::parse(host),
                     .port = url->http_port()};
}

// Among listeners on one port, the system prefers the exact address to a wildcard.
enum class Reach : uint8_t { kNone, kPort, kWildcard, kAddress };

Reach reach_of(const net::SocketAddress& address, const Destination& destination) {
  if (address.port() == 0 || address.port() != destination.port) return Reach::kNone;
  if (address.ip() == destination.ip) return Reach::kAddress;
  return address.ip().is_unspecified() ? Reach::kWildcard : Reach::kPort;
}

}  // namespace

const config::ListenerSettings& listener_for(const config::Settings& settings,
                                             std::string_view url) {
  const std::optional<Destination> destination = destination_of(url);
  if (!destination) return settings.listeners.front();
  return *std::ranges::max_element(
      settings.listeners, {}, [&destination](const config::ListenerSettings& listener) {
        return listener.public_port == destination->port ? Reach::kWildcard
                                                         : reach_of(listener.address, *destination);
      });
}

bool do_examples_reach_first_listener(const config::Settings& settings) {
  return std::none_of(settings.listeners.begin() + 1, settings.listeners.end(),
                      [](const config::ListenerSettings& listener) {
                        return listener.address.port() == kHttpPort ||
                               listener.public_port == kHttpPort;
                      });
}

}  // namespace waypost::analysis
