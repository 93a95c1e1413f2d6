#include "waypost/config/sections/kubernetes.h"

#include <algorithm>
#include <optional>
#include <string>

#include "waypost/base/text.h"

namespace waypost::config {
namespace {

bool is_object_name(std::string_view name) {
  constexpr size_t kLongest = 253;
  static constexpr ByteSet kNameBytes(
      [](char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || is_one_of(c, "-."); });
  return !name.empty() && name.size() <= kLongest && kNameBytes.contains_all(name) &&
         is_alnum(name.front()) && is_alnum(name.back());
}

Result<std::string> parse_gateway_key(std::string_view text) {
  if (is_object_key(text)) return std::string(text);
  return Error{R"(expected a Gateway's namespace and name in lower case, such as "infra/edge")"};
}

Result<net::IpAddress> parse_bind_address(std::string_view text) {
  if (const std::optional<net::IpAddress> ip = net::IpAddress::parse(text)) return *ip;
  return Error{R"(expected an IP address with no port, such as "0.0.0.0" or "::")"};
}

void finish_kubernetes(Table& table, KubernetesSettings& settings) {
  // So that a load without secrets still knows that there is one.
  if (table["gateway"].is_unknown()) settings.gateway = "unknown/unknown";
  if (table["gateway"]) return;
  for (const std::string key : {"address", "port_offset", "proxy_protocol"})
    table[key].key_error('"' + key + R"(" applies only with "gateway")");
}

}  // namespace

const Keys<KubernetesSettings>& kubernetes_keys() {
  using Section = KubernetesSettings;
  static const Keys<Section> keys(
      {
          {"gateway",
           &Section::gateway,
           takes::parsed(parse_gateway_key),
           "The Gateway to serve, by its namespace and name, such as `\"infra/edge\"`. A change "
           "needs a restart.",
           {.is_secret = false}},
          {"kubeconfig",
           &Section::kubeconfig,
           takes::path(),
           "A kubeconfig file, whose current context says how the API server is reached.",
           {.is_secret = false, .default_in_words = "the pod's service account"}},
          {"address",
           &Section::address,
           takes::parsed(parse_bind_address).compared_by([](const net::IpAddress& ip) {
             return digest_of(ip.to_string());
           }),
           "The IP address at which the Gateway's listeners bind. `\"::\"` is every address of "
           "both families.",
           {.is_secret = false, .default_in_words = R"(`"0.0.0.0"`)"}},
          {"port_offset", &Section::port_offset, takes::integer(0, UINT16_MAX - 1),
           "Is added to the port of each of those listeners, so that binding it takes no "
           "privilege."},
          {"proxy_protocol", &Section::proxy_protocol, takes::boolean(),
           "Whether each connection to them starts with a PROXY protocol header."},
      },
      finish_kubernetes);
  return keys;
}

bool is_object_key(std::string_view key) {
  const std::string_view space = take_until(key, '/');
  return is_object_name(space) && is_object_name(key);
}

Result<ServicePort> parse_service_port(std::string_view text) {
  const std::string_view service = take_until(text, ':');
  if (!is_object_key(service) || !is_object_name(text))
    return Error{
        R"(expected a Service's namespace, name and port in lower case, such as "shop/users:http" or "shop/users:80")"};
  const std::optional<uint64_t> number = parse_decimal(text);
  if (number && (*number == 0 || *number > UINT16_MAX))
    return Error{"the port must be a name, or a number from 1 to 65535"};
  return ServicePort{std::string(service), number ? std::to_string(*number) : std::string(text)};
}

}  // namespace waypost::config
