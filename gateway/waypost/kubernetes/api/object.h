#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "waypost/kubernetes/api/json.h"

namespace waypost::kubernetes {

// What is kept of one object. It is text, which takes a tenth of the memory of a tree.
struct Object {
  // Whether only its status can differ.
  bool says_the_same(const Object& other) const {
    return generation == other.generation && created == other.created && content == other.content;
  }

  std::string resource_version;
  int64_t generation = 0;
  // In RFC 3339, which sorts by time.
  std::string created;
  std::string content;
  std::string status;
};

// By "NAMESPACE/NAME", or by the name alone for a kind that has no namespace.
using Objects = std::map<std::string, Object, std::less<>>;

inline std::string key_of(std::string_view space, std::string_view name) {
  return std::string(space).append(space.empty() ? "" : "/").append(name);
}
inline std::string_view namespace_in(std::string_view key) {
  return key.substr(0, key.find('/') == std::string_view::npos ? 0 : key.find('/'));
}
inline std::string_view name_in(std::string_view key) { return key.substr(key.find('/') + 1); }

struct Kind {
  // The URL of those in one namespace, or with none of all.
  std::string path(std::string_view space = "", bool is_older = false) const {
    return std::string(is_older ? older_api : api)
        .append(space.empty() ? "" : "/namespaces/")
        .append(space)
        .append("/")
        .append(plural);
  }

  std::string_view name;
  std::string_view api;
  std::string_view plural;
  // Gives Object::content of a whole object.
  Json (*content_of)(const Json&);
  bool keeps_status = false;
  // A cluster may lack its definition.
  bool is_optional = false;
  // Where it is read if the cluster lacks `api`. May be empty.
  std::string_view older_api;
};

inline constexpr std::string_view kGatewayGroup = "gateway.networking.k8s.io";

extern const Kind kGatewayClass;
extern const Kind kGateway;
extern const Kind kHttpRoute;
extern const Kind kGrpcRoute;
extern const Kind kReferenceGrant;
extern const Kind kBackendTlsPolicy;
extern const Kind kNamespace;
extern const Kind kService;
extern const Kind kEndpointSlice;
extern const Kind kSecret;
extern const Kind kConfigMap;

}  // namespace waypost::kubernetes
