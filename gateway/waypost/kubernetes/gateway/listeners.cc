#include "waypost/kubernetes/gateway/listeners.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "waypost/config/sections/addresses.h"

namespace waypost::kubernetes {
namespace {

bool meets(const Json& expression, const Json& labels) {
  const Json& value = at(labels, text_at(expression, "key"));
  const Json& values = at(expression, "values");
  const bool is_listed = std::find(values.begin(), values.end(), value) != values.end();
  const std::string relation = text_at(expression, "operator");
  return (relation == "In" && is_listed) || (relation == "NotIn" && !is_listed) ||
         (relation == "Exists" && !value.is_null()) ||
         (relation == "DoesNotExist" && value.is_null());
}

bool selects(const Json& selector, const Json& labels) {
  for (const auto& label : at(selector, "matchLabels").items()) {
    if (at(labels, label.key()) != label.value()) return false;
  }
  // Every namespace has its name as a label, so one with none has not been seen yet.
  return selector.is_object() && labels.is_object() &&
         std::ranges::all_of(at(selector, "matchExpressions"),
                             [&labels](const Json& each) { return meets(each, labels); });
}

void read_kinds(const Json& kinds, GatewayListener& listener) {
  const std::vector<const Kind*> known = {&kHttpRoute, &kGrpcRoute};
  if (kinds.empty()) listener.kinds = known;
  for (const Json& each : kinds) {
    const std::string name = text_at(each, "kind");
    const auto found = std::ranges::find(known, name, &Kind::name);
    if (found == known.end() || text_at(each, "group", kGatewayGroup) != kGatewayGroup) {
      listener.unresolved = {"InvalidRouteKinds",
                             "Only HTTPRoute and GRPCRoute are supported, and not " + name + '.'};
    } else if (std::ranges::count(listener.kinds, *found) == 0) {
      listener.kinds.push_back(*found);
    }
  }
}

const Json& validation_for(const Json& frontend, uint16_t port) {
  for (const Json& each : at(frontend, "perPort")) {
    if (number_at(each, "port") == port) return at(each, "tls", "validation");
  }
  return at(frontend, "default", "validation");
}

class GatewayReader {
 public:
  GatewayReader(const Json& spec, const config::Settings& file, References& references,
                ServedGateway& gateway)
      : spec_(spec),
        file_(file),
        references_(references),
        gateway_(gateway),
        from_{kGateway, namespace_in(gateway.key)} {}

  void read() {
    for (const Json& each : at(spec_, "listeners"))
      gateway_.listeners.push_back(read_listener(each));
    mark_conflicts();
    gateway_.addresses = at(spec_, "addresses");
    if (const Json& reference = at(spec_, "tls", "backend", "clientCertificateRef");
        !reference.is_null()) {
      auto found = references_.certificate(reference, from_);
      if (auto* flaw = std::get_if<Flaw>(&found)) {
        gateway_.unresolved = {
            flaw->reason == "RefNotPermitted" ? flaw->reason : "InvalidClientCertificateRef",
            flaw->message};
      } else {
        gateway_.client_certificate = std::get<config::CertificateFiles>(found);
      }
    }
  }

 private:
  GatewayListener read_listener(const Json& spec) {
    const std::string protocol = text_at(spec, "protocol");
    GatewayListener listener{.name = text_at(spec, "name"),
                             .hostname = text_at(spec, "hostname"),
                             .port = static_cast<uint16_t>(number_at(spec, "port")),
                             .is_https = protocol == "HTTPS",
                             .namespaces = at(spec, "allowedRoutes", "namespaces")};
    listener.section = socket_name(gateway_, listener.port) + '/' + listener.name;
    if (protocol != "HTTP" && !listener.is_https) {
      listener.unaccepted = {"UnsupportedProtocol", "Only HTTP and HTTPS are supported."};
      return listener;
    }
    read_kinds(at(spec, "allowedRoutes", "kinds"), listener);
    if (listener.is_https) read_tls(at(spec, "tls"), listener);
    check_port(listener);
    return listener;
  }

  void read_tls(const Json& tls, GatewayListener& listener) {
    const Json& references = at(tls, "certificateRefs");
    if (references.empty())
      listener.unresolved = {"InvalidCertificateRef", "An HTTPS listener needs certificateRefs."};
    for (const Json& reference : references) {
      auto found = references_.certificate(reference, from_);
      if (auto* flaw = std::get_if<Flaw>(&found)) {
        listener.unresolved = *flaw;
      } else {
        listener.certificates.push_back(std::get<config::CertificateFiles>(found));
      }
    }
    const Json& validation = validation_for(at(spec_, "tls", "frontend"), listener.port);
    if (validation.is_null()) return;
    auto [store, flaw] = references_.authorities(at(validation, "caCertificateRefs"), from_);
    if (flaw)
      listener.unresolved = {
          flaw->reason == "InvalidKind" ? "InvalidCACertificateKind" : flaw->reason, flaw->message};
    if (!store)
      listener.unaccepted = {"NoValidCACertificate", "No client's certificate could be checked."};
    if (text_at(validation, "mode") == "AllowInsecureFallback") {
      gateway_.has_insecure_fallback = true;
    } else {
      listener.client_ca = std::move(store);
    }
  }

  void check_port(GatewayListener& listener) const {
    const unsigned port = listener.port + file_.kubernetes.port_offset;
    const net::SocketAddress address(file_.kubernetes.address, static_cast<uint16_t>(port));
    const auto overlaps = [&address](const auto& other) {
      return config::overlap(other.address, address);
    };
    if (port > UINT16_MAX) {
      listener.unaccepted = {"PortUnavailable",
                             fmt::format("With port_offset, the port would be {}.", port)};
    } else if (std::ranges::any_of(file_.listeners, overlaps) ||
               (file_.admin && overlaps(*file_.admin))) {
      listener.unaccepted = {"PortUnavailable",
                             fmt::format("The gateway's own table listens on port {}.", port)};
    }
  }

  void mark_conflicts() {
    for (GatewayListener& listener : gateway_.listeners) {
      const auto is_rival = [&listener](const GatewayListener& other) {
        const bool is_http = !other.unaccepted || other.unaccepted->reason != "UnsupportedProtocol";
        return is_http && other.port == listener.port && other.is_https != listener.is_https;
      };
      if (listener.unaccepted || std::ranges::none_of(gateway_.listeners, is_rival)) continue;
      listener.is_conflicted = true;
      listener.unaccepted = {"ProtocolConflict", "HTTP and HTTPS cannot share a port."};
    }
  }

  const Json& spec_;
  const config::Settings& file_;
  References& references_;
  ServedGateway& gateway_;
  Referrer from_;
};

void add_certificates(const GatewayListener& listener, config::ListenerSettings& socket) {
  if (!socket.tls)
    socket.tls = {.client_ca = listener.client_ca, .is_mutual = listener.client_ca.has_value()};
  std::vector<config::CertificateFiles>& all = socket.tls->certificates;
  for (const config::CertificateFiles& each : listener.certificates) {
    if (std::ranges::count(all, each.digest(), &config::CertificateFiles::digest) == 0)
      all.push_back(each);
  }
}

}  // namespace

bool GatewayListener::allows(const Referrer& route, std::string_view own_space,
                             const Json& labels) const {
  if (std::ranges::count(kinds, &route.kind) == 0) return false;
  const std::string from = text_at(namespaces, "from", "Same");
  return from == "All" || (from == "Same" && route.space == own_space) ||
         (from == "Selector" && selects(at(namespaces, "selector"), labels));
}

std::optional<Flaw> flaw_of_class(const Json& spec) {
  if (at(spec, "parametersRef").is_null()) return std::nullopt;
  return Flaw{"InvalidParameters",
              "Waypost takes no parametersRef; its settings are in its own table."};
}

ServedGateway read_gateway(const Object* object, const Objects& classes,
                           const config::Settings& file, References& references) {
  ServedGateway gateway{.key = file.kubernetes.gateway};
  if (object == nullptr) return gateway;
  const Json spec = parse_json(object->content);
  const auto own_class = classes.find(text_at(spec, "gatewayClassName"));
  const Json class_spec =
      own_class != classes.end() ? parse_json(own_class->second.content) : Json();
  gateway.generation = object->generation;
  gateway.is_ours = text_at(class_spec, "controllerName") == kControllerName;
  gateway.lacks_class = own_class == classes.end();
  if (!gateway.is_ours) return gateway;
  gateway.unaccepted = flaw_of_class(class_spec);
  if (!gateway.unaccepted) gateway.unaccepted = flaw_of_class(at(spec, "infrastructure"));
  if (!gateway.unaccepted) GatewayReader(spec, file, references, gateway).read();
  return gateway;
}

std::string socket_name(const ServedGateway& gateway, uint16_t port) {
  return fmt::format("{}:{}", gateway.key, port);
}

std::vector<config::ListenerSettings> sockets_of(const ServedGateway& gateway,
                                                 const config::KubernetesSettings& settings) {
  std::vector<const GatewayListener*> listeners;
  listeners.reserve(gateway.listeners.size());
  for (const GatewayListener& listener : gateway.listeners) listeners.push_back(&listener);

  std::ranges::stable_sort(listeners, std::greater(), [](const GatewayListener* each) {
    return routing::host_closeness(each->hostname);
  });
  std::map<uint16_t, config::ListenerSettings> by_port;
  // The first certificate is for clients that name no known host, so the widest listener's leads.
  for (const GatewayListener* listener : std::vector(listeners.rbegin(), listeners.rend())) {
    if (!listener->can_serve()) continue;
    config::ListenerSettings& socket = by_port[listener->port];
    if (listener->is_https) add_certificates(*listener, socket);
  }
  std::vector<config::ListenerSettings> sockets;
  sockets.reserve(by_port.size());
  for (auto& [port, socket] : by_port) {
    socket.name = socket_name(gateway, port);
    socket.address = {settings.address, static_cast<uint16_t>(port + settings.port_offset)};
    socket.origin = config::ListenerSettings::Origin::kGateway;
    socket.public_port = port;
    socket.proxy_protocol = settings.proxy_protocol;
    // One that lacks its certificate still keeps its hosts from the others' routes.
    for (const GatewayListener* listener : listeners) {
      if (listener->port == port && !listener->unaccepted)
        socket.sections.push_back({listener->hostname, listener->section});
    }
    sockets.push_back(std::move(socket));
  }
  return sockets;
}

}  // namespace waypost::kubernetes
