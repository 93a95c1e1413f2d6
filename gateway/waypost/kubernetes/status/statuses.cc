#include "waypost/kubernetes/status/statuses.h"

#include <algorithm>
#include <array>

#include "waypost/kubernetes/api/lease.h"

namespace waypost::kubernetes {
namespace {

constexpr size_t kLongestMessage = 1024;
constexpr size_t kMostAddresses = 16;
constexpr std::string_view kInsecure = "InsecureFrontendValidationMode";
constexpr auto kOwnConditionTypes = std::to_array<std::string_view>(
    {"Accepted", "Programmed", "ResolvedRefs", "Conflicted", "PartiallyInvalid", kInsecure});

// Null if there is none.
const Json& item_with(const Json& list, std::string_view key, const Json& value) {
  const auto found = std::find_if(list.begin(), list.end(),
                                  [&](const Json& each) { return at(each, key) == value; });
  return found != list.end() ? *found : at(list, key);
}

Json with_conditions(const Json& old, const Conditions& conditions, int64_t generation) {
  const auto written = [&](const Condition& condition) {
    const Json& before = item_with(old, "type", condition.type);
    const Json status = condition.holds ? "True" : "False";
    // By way of text, since the cut may fall inside a character.
    return Json{
        {"type", condition.type},
        {"status", status},
        {"reason", condition.reason},
        {"message", parse_json(dump(condition.message.substr(0, kLongestMessage)))},
        {"observedGeneration", generation},
        {"lastTransitionTime",
         at(before, "status") == status ? at(before, "lastTransitionTime") : Json(timestamp())}};
  };
  Json all = Json::array();
  for (const Json& each : old) {
    const std::string type = text_at(each, "type");
    const auto own = std::ranges::find(conditions, type, &Condition::type);
    if (own != conditions.end()) {
      all.push_back(written(*own));
    } else if (std::ranges::count(kOwnConditionTypes, type) == 0) {
      all.push_back(each);
    }
  }
  for (const Condition& condition : conditions) {
    if (item_with(old, "type", condition.type).is_null()) all.push_back(written(condition));
  }
  return all;
}

// One of a route's parents, or of a policy's ancestors.
struct Entry {
  Json reference;
  Conditions conditions;
};

class StatusMaker {
 public:
  StatusMaker(const Subject& subject, const Object& object, const Translator& translator)
      : subject_(subject),
        object_(object),
        translator_(translator),
        gateway_(translator.gateway()),
        old_(parse_json(object.status)),
        status_(old_) {}

  std::optional<Json> result() && {
    return status_ != old_ ? std::optional(std::move(status_)) : std::nullopt;
  }

  void for_class() {
    const Json spec = parse_json(object_.content);
    if (text_at(spec, "controllerName") == kControllerName)
      set_conditions({condition_of("Accepted", flaw_of_class(spec))});
  }

  void for_route() {
    std::vector<Entry> entries;
    if (const auto found = translator_.routes().find(subject_);
        found != translator_.routes().end()) {
      const Json spec = parse_json(object_.content);
      for (const CompiledRoute::Parent& parent : found->second.parents)
        entries.push_back(
            {at(spec, "parentRefs")[parent.place], found->second.conditions_for(parent)});
    }
    set_entries("parents", "parentRef", std::move(entries));
  }

  void for_policy() {
    const auto policy = std::ranges::find(translator_.policies(), subject_.key, &TlsPolicy::key);
    std::vector<Entry> entries;
    if (policy != translator_.policies().end() && is_in_use(*policy)) {
      const std::optional<Flaw> unaccepted =
          policy->is_conflicted ? Flaw{"Conflicted", "An older policy has the same target."}
                                : policy->unusable;
      entries.push_back({{{"group", kGatewayGroup},
                          {"kind", kGateway.name},
                          {"namespace", namespace_in(gateway_.key)},
                          {"name", name_in(gateway_.key)}},
                         {condition_of("Accepted", unaccepted),
                          condition_of("ResolvedRefs", policy->unresolved)}});
    }
    set_entries("ancestors", "ancestorRef", std::move(entries));
  }

  void for_gateway(const Services& services, const Standing& standing) {
    if (gateway_.lacks_class) withdraw();
    if (!gateway_.is_ours) return;
    std::vector<int64_t> attached(gateway_.listeners.size());
    for (const auto& [subject, route] : translator_.routes()) {
      for (const size_t place : route.listeners) ++attached[place];
    }
    Json listeners = Json::array();
    size_t accepted = 0;
    size_t programmed = 0;
    for (size_t place = 0; place < attached.size(); ++place) {
      const GatewayListener& listener = gateway_.listeners[place];
      const Conditions conditions = conditions_of(listener, standing);
      accepted += conditions[0].holds ? 1 : 0;
      programmed += conditions[1].holds ? 1 : 0;
      listeners.push_back(listener_status(listener, conditions, attached[place]));
    }
    status_["listeners"] = std::move(listeners);
    status_["addresses"] = addresses(services, standing);

    Condition acceptance = condition_of("Accepted", gateway_.unaccepted);
    if (programmed < attached.size() && !gateway_.unaccepted)
      acceptance = {"Accepted", accepted > 0, "ListenersNotValid",
                    "Some listeners cannot serve; their conditions say why."};
    std::optional<Flaw> unprogrammed = unassigned_address();
    if (programmed == 0) unprogrammed = {"Invalid", "No listener can serve."};
    Conditions conditions = {acceptance, condition_of("Programmed", unprogrammed),
                             condition_of("ResolvedRefs", unresolved_of_gateway())};
    if (gateway_.has_insecure_fallback) {
      conditions.push_back({kInsecure, true, "ConfigurationChanged",
                            "With AllowInsecureFallback, no client is asked for a certificate."});
    }
    set_conditions(conditions);
  }

 private:
  // With its class gone, no other controller will say that it has stopped.
  void withdraw() {
    if (at(old_, "listeners").empty()) return;
    status_["listeners"] = status_["addresses"] = Json::array();
    const Flaw flaw{"Pending", "Its GatewayClass does not exist."};
    set_conditions({condition_of("Accepted", flaw), condition_of("Programmed", flaw)});
  }

  void set_conditions(const Conditions& conditions) {
    status_["conditions"] = with_conditions(at(old_, "conditions"), conditions, object_.generation);
  }

  // Another Waypost may serve another Gateway, so the controller's name does not make an entry
  // ours. Each keeps its place, or two writers would never agree.
  void set_entries(const char* list, const char* key, std::vector<Entry> entries) {
    Json all = Json::array();
    const auto add = [&](const Entry& entry, const Json& old) {
      all.push_back({{key, entry.reference},
                     {"controllerName", kControllerName},
                     {"conditions", with_conditions(old, entry.conditions, object_.generation)}});
    };
    for (const Json& each : at(old_, list)) {
      const Json& reference = at(each, key);
      const auto own = std::ranges::find_if(
          entries, [&reference](const Entry& entry) { return entry.reference == reference; });
      if (text_at(each, "controllerName") != kControllerName ||
          !names_gateway(reference, namespace_in(subject_.key), gateway_.key)) {
        all.push_back(each);
      } else if (own != entries.end()) {
        add(*own, at(each, "conditions"));
        entries.erase(own);
      }
    }
    for (const Entry& entry : entries) add(entry, {});
    if (!all.empty() || !at(old_, list).empty()) status_[list] = std::move(all);
  }

  bool is_in_use(const TlsPolicy& policy) const {
    return std::ranges::any_of(translator_.routes(), [&policy](const auto& each) {
      const std::vector<std::string>& used = each.second.findings.services;
      return !each.second.listeners.empty() &&
             std::ranges::find_first_of(used, policy.targets, {}, {},
                                        &TlsPolicy::Target::service) != used.end();
    });
  }

  // Accepted and Programmed are the first two.
  Conditions conditions_of(const GatewayListener& listener, const Standing& standing) const {
    const std::string socket = socket_name(gateway_, listener.port);
    std::optional<Flaw> unaccepted = listener.unaccepted;
    if (const auto cause = standing.unbound.find(socket);
        cause != standing.unbound.end() && !unaccepted)
      unaccepted = {"PortUnavailable", cause->second};
    std::optional<Flaw> unprogrammed;
    if (!standing.bound.contains(socket)) unprogrammed = {"Pending", "The port is not bound yet."};
    if (unaccepted || !listener.can_serve())
      unprogrammed = {"Invalid", "The other conditions say why."};
    return {condition_of("Accepted", unaccepted),
            condition_of("Programmed", unprogrammed),
            condition_of("ResolvedRefs", listener.unresolved),
            {"Conflicted", listener.is_conflicted,
             listener.is_conflicted ? "ProtocolConflict" : "NoConflicts"}};
  }

  Json listener_status(const GatewayListener& listener, const Conditions& conditions,
                       int64_t attached) const {
    Json kinds = Json::array();
    for (const Kind* kind : listener.kinds)
      kinds.push_back({{"group", kGatewayGroup}, {"kind", kind->name}});
    const Json& old = at(item_with(at(old_, "listeners"), "name", listener.name), "conditions");
    return {{"name", listener.name},
            {"attachedRoutes", attached},
            {"supportedKinds", std::move(kinds)},
            {"conditions", with_conditions(old, conditions, object_.generation)}};
  }

  // Those of the Service that has the Gateway's name, or else the one that its listeners bind.
  Json addresses(const Services& services, const Standing& standing) const {
    Json all = Json::array();
    const auto add = [&all](const char* type, const std::string& value) {
      if (!value.empty() && value != "None" && all.size() < kMostAddresses)
        all.push_back({{"type", type}, {"value", value}});
    };
    const Object* object = services.find(gateway_.key);
    const Json service = object != nullptr ? parse_json(object->content) : Json();
    for (const Json& ingress : at(service, "ingress")) {
      add("IPAddress", text_at(ingress, "ip"));
      add("Hostname", text_at(ingress, "hostname"));
    }
    if (all.empty()) add("IPAddress", text_at(service, "clusterIP"));
    if (all.empty() && !standing.address.is_unspecified())
      add("IPAddress", standing.address.to_string());
    return all;
  }

  std::optional<Flaw> unassigned_address() const {
    for (const Json& wanted : gateway_.addresses) {
      const Json& value = at(wanted, "value");
      if (!value.is_null() && item_with(at(status_, "addresses"), "value", value).is_null())
        return Flaw{"AddressNotAssigned", "Waypost assigns no address. Give " + text_of(value) +
                                              " to the Service " + gateway_.key + '.'};
    }
    return std::nullopt;
  }

  std::optional<Flaw> unresolved_of_gateway() const {
    const auto is_unresolved = [](const GatewayListener& listener) {
      return listener.unresolved.has_value();
    };
    if (gateway_.unresolved || std::ranges::none_of(gateway_.listeners, is_unresolved))
      return gateway_.unresolved;
    return Flaw{"ListenersNotResolved", "A listener names something that cannot be used."};
  }

  const Subject& subject_;
  const Object& object_;
  const Translator& translator_;
  const ServedGateway& gateway_;
  const Json old_;
  Json status_;
};

}  // namespace

std::optional<Json> new_status(const Subject& subject, const Translator& translator,
                               const Services& services, const Standing& standing) {
  const Object* object = translator.find(subject);
  if (object == nullptr || !translator.is_settled(subject)) return std::nullopt;
  StatusMaker maker(subject, *object, translator);
  if (subject.kind == &kGatewayClass) {
    maker.for_class();
  } else if (subject.kind == &kGateway) {
    maker.for_gateway(services, standing);
  } else if (subject.kind == &kBackendTlsPolicy) {
    maker.for_policy();
  } else {
    maker.for_route();
  }
  return std::move(maker).result();
}

}  // namespace waypost::kubernetes
