#include "waypost/kubernetes/gateway/backends.h"

#include <algorithm>
#include <set>

#include "waypost/base/text.h"
#include "waypost/config/fingerprint.h"

namespace waypost::kubernetes {
namespace {

TlsPolicy read_tls_policy(const std::string& key, const Object& object, References& references) {
  const Json spec = parse_json(object.content);
  const Referrer from{kBackendTlsPolicy, namespace_in(key)};
  TlsPolicy policy{.key = key, .generation = object.generation};
  for (const Json& target : at(spec, "targetRefs")) {
    if (is_of_kind(target, kService))
      policy.targets.push_back(
          {key_of(from.space, text_at(target, "name")), text_at(target, "sectionName")});
  }
  const Json& validation = at(spec, "validation");
  policy.tls.server_name = text_at(validation, "hostname");
  if (const Json& authorities = at(validation, "caCertificateRefs"); !authorities.empty()) {
    auto [store, flaw] = references.authorities(authorities, from);
    if (!store)
      policy.unusable = {"NoValidCACertificate", "No backend's certificate could be checked."};
    policy.tls.ca = std::move(store);
    policy.unresolved = std::move(flaw);
  } else if (text_at(validation, "wellKnownCACertificates") != "System") {
    policy.unusable = {"Invalid", R"(The only wellKnownCACertificates are "System".)"};
  }
  if (!at(validation, "subjectAltNames").empty())
    policy.unusable = {"Invalid",
                       "subjectAltNames is not supported: the certificate must have the hostname."};
  return policy;
}

}  // namespace

std::vector<TlsPolicy> read_tls_policies(const Objects& policies, const ServedGateway& gateway,
                                         References& references) {
  std::vector<const Objects::value_type*> by_age;
  by_age.reserve(policies.size());
  for (const auto& each : policies) by_age.push_back(&each);
  std::ranges::stable_sort(by_age, {},
                           [](const auto* each) { return std::string_view(each->second.created); });
  std::vector<TlsPolicy> all;
  all.reserve(policies.size());
  std::set<std::pair<std::string, std::string>> taken;
  for (const auto* each : by_age) {
    TlsPolicy& policy = all.emplace_back(read_tls_policy(each->first, each->second, references));
    policy.tls.certificate = gateway.client_certificate;
    for (const auto& [service, section] : policy.targets)
      policy.is_conflicted |= !taken.emplace(service, section).second;
  }
  return all;
}

const TlsPolicy* Backends::policy_for(const std::string& service,
                                      const std::string& port_name) const {
  for (const std::string& section : {port_name, std::string()}) {
    const TlsPolicy::Target target{service, section};
    const auto found = std::ranges::find_if(policies_, [&target](const TlsPolicy& policy) {
      return std::ranges::count(policy.targets, target) > 0;
    });
    if (found != policies_.end()) return &*found;
  }
  return nullptr;
}

Backends::Backend Backends::resolve(const Json& reference, const Referrer& from) {
  const auto failing = [](std::string_view reason, std::string message) {
    return Backend{nullptr, Flaw{reason, std::move(message)}};
  };
  if (!is_of_kind(reference, kService))
    return failing("InvalidKind", "A backend must be a Service.");
  const config::ServicePort named{target_of(reference, from),
                                  std::to_string(number_at(reference, "port"))};
  if (auto flaw = references_.refusal(from, kService, named.service)) return {nullptr, flaw};
  const Object* object = services_.find(named.service);
  if (object == nullptr)
    return failing("BackendNotFound", "There is no Service " + named.service + '.');
  const Json service = parse_json(object->content);
  // It could lead to any namespace, or to the gateway's own admin port.
  if (text_at(service, "type") == "ExternalName")
    return failing("InvalidKind",
                   "The Service " + named.service + " is an ExternalName, which is not supported.");
  const Json* port = Services::port_of(service, named.port);
  if (port == nullptr)
    return failing("BackendNotFound",
                   "The Service " + named.service + " has no TCP port " + named.port + '.');

  const TlsPolicy* policy = policy_for(named.service, text_at(*port, "name"));
  if (policy != nullptr && policy->unusable) return {};
  const std::string protocol = lowercase(text_at(*port, "appProtocol"));
  if (policy == nullptr && (protocol == "https" || protocol == "kubernetes.io/wss"))
    return failing("UnsupportedProtocol",
                   "The Service " + named.service +
                       " speaks TLS, and no BackendTLSPolicy says how to check it.");
  const bool says_http2 = protocol == "kubernetes.io/h2c" || protocol == "h2c" ||
                          protocol == "http2" || protocol == "grpc";
  config::UpstreamSettings upstream{
      .name = named.text(),
      .servers = {{.address = named, .text = named.text(), .uses_tls = policy != nullptr}},
      .http2 = says_http2 || &from.kind == &kGrpcRoute};
  if (upstream.http2 && !says_http2) upstream.name += "/grpc";
  if (policy != nullptr) upstream.tls = policy->tls;
  upstream.fingerprint =
      config::digest_of(upstream.name, upstream.http2, policy != nullptr, upstream.tls);
  return {share(std::move(upstream))};
}

std::shared_ptr<const config::UpstreamSettings> Backends::share(config::UpstreamSettings upstream) {
  auto& known = by_fingerprint_[upstream.fingerprint];
  std::shared_ptr<const config::UpstreamSettings> shared = known.lock();
  if (!shared)
    known = shared = std::make_shared<const config::UpstreamSettings>(std::move(upstream));
  return shared;
}

void Backends::forget_unused() {
  std::erase_if(by_fingerprint_, [](const auto& each) { return each.second.expired(); });
}

}  // namespace waypost::kubernetes
