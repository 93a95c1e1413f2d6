#include "waypost/kubernetes/api/object.h"

namespace waypost::kubernetes {
namespace {

constexpr std::string_view kGatewayApi = "/apis/gateway.networking.k8s.io/v1";
constexpr std::string_view kCoreApi = "/api/v1";

Json spec_of(const Json& object) { return at(object, "spec"); }
Json labels_of(const Json& object) { return at(object, "metadata", "labels"); }

Json only(const Json& from, std::initializer_list<const char*> keys) {
  Json kept = Json::object();
  for (const char* key : keys) {
    if (from.contains(key)) kept[key] = from[key];
  }
  return kept;
}

Json service_content(const Json& service) {
  Json kept = only(at(service, "spec"), {"type", "clusterIP"});
  for (const Json& port : at(service, "spec", "ports"))
    kept["ports"].push_back(only(port, {"name", "port", "protocol", "appProtocol"}));
  for (const Json& ingress : at(service, "status", "loadBalancer", "ingress"))
    kept["ingress"].push_back(only(ingress, {"ip", "hostname"}));
  return kept;
}

// An endpoint that terminates but still serves is for when none is ready, as with kube-proxy.
Json slice_content(const Json& slice) {
  Json kept = only(slice, {"ports"});
  kept["service"] = at(slice, "metadata", "labels", "kubernetes.io/service-name");
  // The server refuses loopback in the other types, but would take "127.0.0.1" for a name.
  if (at(slice, "addressType") == "FQDN") return kept;
  for (const Json& endpoint : at(slice, "endpoints")) {
    const Json& conditions = at(endpoint, "conditions");
    const Json& addresses = at(endpoint, "addresses");
    if (addresses.empty()) continue;
    if (at(conditions, "ready") != false) {
      kept["ready"].push_back(addresses.front());
    } else if (at(conditions, "terminating") == true && at(conditions, "serving") == true) {
      kept["terminating"].push_back(addresses.front());
    }
  }
  return kept;
}

Json secret_content(const Json& secret) { return only(at(secret, "data"), {"tls.crt", "tls.key"}); }
Json config_map_content(const Json& map) { return at(map, "data", "ca.crt"); }

}  // namespace

const Kind kGatewayClass{"GatewayClass", kGatewayApi, "gatewayclasses", spec_of, true};
const Kind kGateway{"Gateway", kGatewayApi, "gateways", spec_of, true};
const Kind kHttpRoute{"HTTPRoute", kGatewayApi, "httproutes", spec_of, true};
const Kind kGrpcRoute{"GRPCRoute", kGatewayApi, "grpcroutes", spec_of, true, true};
// Every release of the Gateway API serves this version, and only recent ones v1.
const Kind kReferenceGrant{"ReferenceGrant",
                           "/apis/gateway.networking.k8s.io/v1beta1",
                           "referencegrants",
                           spec_of,
                           false,
                           true};
// Before release 1.4 it had another version, and a policy that goes unseen would mean plain text.
const Kind kBackendTlsPolicy{"BackendTLSPolicy",
                             kGatewayApi,
                             "backendtlspolicies",
                             spec_of,
                             true,
                             true,
                             "/apis/gateway.networking.k8s.io/v1alpha3"};
const Kind kNamespace{"Namespace", kCoreApi, "namespaces", labels_of};
const Kind kService{"Service", kCoreApi, "services", service_content};
const Kind kEndpointSlice{"EndpointSlice", "/apis/discovery.k8s.io/v1", "endpointslices",
                          slice_content};
const Kind kSecret{"Secret", kCoreApi, "secrets", secret_content};
const Kind kConfigMap{"ConfigMap", kCoreApi, "configmaps", config_map_content};

}  // namespace waypost::kubernetes
