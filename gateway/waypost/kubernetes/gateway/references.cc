#include "waypost/kubernetes/gateway/references.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "waypost/config/sections/kubernetes.h"
#include "waypost/net/base64.h"

namespace waypost::kubernetes {
namespace {

bool grants(const Json& grant, const Referrer& from, const Kind& kind, std::string_view name) {
  const auto is_source = [&from](const Json& each) {
    return text_at(each, "group") == kGatewayGroup && text_at(each, "kind") == from.kind.name &&
           text_at(each, "namespace") == from.space;
  };
  const auto is_target = [&](const Json& each) {
    return text_at(each, "group").empty() && text_at(each, "kind") == kind.name &&
           text_at(each, "name", name) == name;
  };
  return std::ranges::any_of(at(grant, "from"), is_source) &&
         std::ranges::any_of(at(grant, "to"), is_target);
}

Reflector::Events on_any_change(const std::function<void()>& on_change) {
  return {[on_change](const Reflector::Change& change) {
            if (change.is_material()) on_change();
          },
          on_change};
}

}  // namespace

std::string target_of(const Json& reference, const Referrer& from) {
  return key_of(text_at(reference, "namespace", from.space), text_at(reference, "name"));
}

bool is_of_kind(const Json& reference, const Kind& core_kind) {
  return text_at(reference, "group").empty() &&
         text_at(reference, "kind", core_kind.name) == core_kind.name;
}

References::References(Client& client, std::function<void()> on_change)
    : client_(client),
      on_change_(std::move(on_change)),
      grants_(client, kReferenceGrant, {}, on_any_change(on_change_)) {}

std::optional<Flaw> References::refusal(const Referrer& from, const Kind& kind,
                                        const std::string& key) const {
  const std::string_view space = namespace_in(key);
  if (space == from.space) return std::nullopt;
  const Objects& all = grants_.objects();
  for (auto each = all.lower_bound(key_of(space, ""));
       each != all.end() && namespace_in(each->first) == space; ++each) {
    if (grants(parse_json(each->second.content), from, kind, name_in(key))) return std::nullopt;
  }
  return Flaw{"RefNotPermitted",
              fmt::format("No ReferenceGrant in {} lets a {} of {} use the {} {}.", space,
                          from.kind.name, from.space, kind.name, name_in(key))};
}

const Object* References::find(const Kind& kind, const std::string& key) {
  // The server would refuse to watch for it.
  if (!config::is_object_key(key)) return nullptr;
  const std::string space(namespace_in(key));
  const std::string name(name_in(key));
  const std::string& scope = *needed_.insert(key_of(kind.name, key)).first;
  return watches_
      .try_emplace(scope, client_, kind,
                   Reflector::Scope{.space = space, .name = name, .may_be_forbidden = true},
                   on_any_change(on_change_))
      .first->second.find(key);
}

bool References::end_pass() {
  if (!std::ranges::all_of(
          needed_, [this](const std::string& scope) { return watches_.at(scope).is_synced(); }))
    return false;
  std::erase_if(watches_, [this](const auto& each) { return !needed_.contains(each.first); });
  return true;
}

References::Found<config::CertificateFiles> References::certificate(const Json& reference,
                                                                    const Referrer& from) {
  constexpr std::string_view kInvalid = "InvalidCertificateRef";
  if (!is_of_kind(reference, kSecret)) return Flaw{kInvalid, "A certificate must be in a Secret."};
  const std::string key = target_of(reference, from);
  if (auto flaw = refusal(from, kSecret, key)) return *flaw;
  const Object* secret = find(kSecret, key);
  if (secret == nullptr)
    return Flaw{kInvalid, "There is no Secret " + key + " that the gateway may read."};
  const Json data = parse_json(secret->content);
  const auto pem = [&](const std::string& field) {
    return net::Certificate::Pem{field + " of Secret " + key,
                                 net::decode_base64(text_at(data, field)).value_or("")};
  };
  const Result<net::Certificate> certificate =
      net::Certificate::parse(pem("tls.crt"), pem("tls.key"));
  if (!certificate) return Flaw{kInvalid, certificate.error().message};
  return config::CertificateFiles{.cert_path = "secret:" + key, .certificate = *certificate};
}

References::Authorities References::authorities(const Json& references, const Referrer& from) {
  Authorities result;
  std::string all;
  for (const Json& reference : references) {
    const Found<std::string> found = pem_of_authorities(reference, from);
    if (const auto* text = std::get_if<std::string>(&found)) {
      all += *text;
    } else {
      result.flaw = std::get<Flaw>(found);
    }
  }
  if (const Result<net::TrustStore> store = net::TrustStore::parse({"", all}))
    result.store = *store;
  return result;
}

References::Found<std::string> References::pem_of_authorities(const Json& reference,
                                                              const Referrer& from) {
  constexpr std::string_view kInvalid = "InvalidCACertificateRef";
  if (!is_of_kind(reference, kConfigMap))
    return Flaw{"InvalidKind", "Authorities must be in a ConfigMap."};
  const std::string key = target_of(reference, from);
  if (auto flaw = refusal(from, kConfigMap, key)) return *flaw;
  const Object* map = find(kConfigMap, key);
  if (map == nullptr)
    return Flaw{kInvalid, "There is no ConfigMap " + key + " that the gateway may read."};
  std::string text = text_of(parse_json(map->content));
  const Result<net::TrustStore> store =
      net::TrustStore::parse({"ca.crt of ConfigMap " + key, text});
  if (!store) return Flaw{kInvalid, store.error().message};
  return text + '\n';
}

}  // namespace waypost::kubernetes
