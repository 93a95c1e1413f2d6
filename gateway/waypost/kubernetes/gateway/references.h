#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>

#include "waypost/config/settings.h"
#include "waypost/kubernetes/api/reflector.h"
#include "waypost/kubernetes/gateway/condition.h"

namespace waypost::kubernetes {

// An object that names another.
struct Referrer {
  const Kind& kind;
  std::string_view space;
};

// The key of what a reference names.
std::string target_of(const Json& reference, const Referrer& from);
bool is_of_kind(const Json& reference, const Kind& core_kind);

// Follows references to other objects, as far as ReferenceGrants allow. It watches each Secret by
// name, so the process never holds a key that it does not serve.
class References : Pinned {
 public:
  template <typename T>
  using Found = std::variant<T, Flaw>;

  // `on_change` says that any earlier result may be out of date, or that one has come.
  References(Client& client, std::function<void()> on_change);

  bool has_grants() const { return grants_.is_synced(); }
  // Nothing if the reference is allowed.
  std::optional<Flaw> refusal(const Referrer& from, const Kind& kind, const std::string& key) const;
  Found<config::CertificateFiles> certificate(const Json& reference, const Referrer& from);
  // Of a list of ConfigMaps: all that can be used, if any can, and what is wrong with the others.
  struct Authorities {
    std::optional<net::TrustStore> store;
    std::optional<Flaw> flaw;
  };
  Authorities authorities(const Json& references, const Referrer& from);

  // Around a pass that asks for all that is needed. The second is false if some of that has yet to
  // come, and otherwise stops watching the rest.
  void begin_pass() { needed_.clear(); }
  bool end_pass();

 private:
  const Object* find(const Kind& kind, const std::string& key);
  Found<std::string> pem_of_authorities(const Json& reference, const Referrer& from);

  Client& client_;
  std::function<void()> on_change_;
  Reflector grants_;
  // By kind and key. Each is for one object, since a namespace's others may be large or secret.
  std::map<std::string, Reflector> watches_;
  std::set<std::string> needed_;
};

}  // namespace waypost::kubernetes
