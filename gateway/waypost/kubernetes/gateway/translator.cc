#include "waypost/kubernetes/gateway/translator.h"

#include <algorithm>
#include <unordered_set>

#include "waypost/config/fingerprint.h"

namespace waypost::kubernetes {

Translator::Translator(Client& client, const std::string& gateway, const Services& services,
                       const config::PluginTypes& filter_types, Events events)
    : client_(client),
      services_(services),
      filter_types_(filter_types),
      events_(std::move(events)),
      gateway_{.key = gateway},
      references_(client, [this] { note_frame(); }),
      backends_(services, references_, policies_),
      classes_(client, kGatewayClass, {}, events_for(kGatewayClass, &Translator::on_frame)),
      gateways_(client, kGateway,
                {std::string(namespace_in(gateway)), std::string(name_in(gateway))},
                events_for(kGateway, &Translator::on_frame)),
      http_routes_(client, kHttpRoute, {}, events_for(kHttpRoute, &Translator::on_route)),
      grpc_routes_(client, kGrpcRoute, {}, events_for(kGrpcRoute, &Translator::on_route)),
      tls_policies_(client, kBackendTlsPolicy, {},
                    events_for(kBackendTlsPolicy, &Translator::on_frame)),
      namespaces_(client, kNamespace, {}, events_for(kNamespace, &Translator::on_namespace)) {}

Reflector::Events Translator::events_for(
    const Kind& kind, void (Translator::*on_material)(const Subject&, const Reflector::Change&)) {
  return {[this, &kind, on_material](const Reflector::Change& change) {
            const Subject subject{&kind, change.key};
            if (change.is_material()) (this->*on_material)(subject, change);
            if (kind.keeps_status && change.after != nullptr) events_.on_touched(subject);
          },
          events_.on_outdated};
}

bool Translator::is_synced() const {
  return services_.is_synced() && references_.has_grants() &&
         std::ranges::all_of(reflectors(), &Reflector::is_synced);
}

void Translator::on_route(const Subject& subject, const Reflector::Change& change) {
  const bool may_name_gateway =
      change.after != nullptr &&
      change.after->content.find(name_in(gateway_.key)) != std::string::npos;
  if (!may_name_gateway && !routes_.contains(subject)) return;
  outdated_.insert(subject);
  events_.on_outdated();
}

void Translator::on_namespace(const Subject& subject, const Reflector::Change& /*change*/) {
  outdate_routes([&subject](const Subject& route, const CompiledRoute& /*compiled*/) {
    return namespace_in(route.key) == subject.key;
  });
}

void Translator::note_service(const std::string& key) {
  outdate_routes([&key](const Subject& /*route*/, const CompiledRoute& compiled) {
    return std::ranges::count(compiled.findings.services, key) > 0;
  });
  // Its addresses are the Gateway's.
  if (key == gateway_.key) events_.on_touched({&kGateway, key});
}

void Translator::outdate_routes(
    const std::function<bool(const Subject&, const CompiledRoute&)>& is_affected) {
  const size_t before = outdated_.size();
  for (const auto& [subject, compiled] : routes_) {
    if (is_affected(subject, compiled)) outdated_.insert(subject);
  }
  if (outdated_.size() > before) events_.on_outdated();
}

void Translator::note_frame() {
  is_frame_outdated_ = true;
  events_.on_outdated();
}

std::optional<config::Extension> Translator::translate(
    const std::shared_ptr<const config::Settings>& file) {
  if (!is_synced()) return std::nullopt;
  if (std::exchange(file_, file) != file) is_frame_outdated_ = true;
  if (is_frame_outdated_) renew_frame(*file);
  if (!has_frame_) return std::nullopt;
  compile_outdated(*file);
  return gather(*file);
}

// While a Secret has yet to come, the old listeners and policies serve on. A grant that has gone
// counts for the routes at once.
void Translator::renew_frame(const config::Settings& file) {
  for (const auto& [subject, compiled] : routes_) outdated_.insert(subject);
  references_.begin_pass();
  const Object* object = gateways_.find(gateway_.key);
  ServedGateway gateway = read_gateway(object, classes_.objects(), file, references_);
  std::vector<TlsPolicy> policies =
      read_tls_policies(tls_policies_.objects(), gateway, references_);
  if (!references_.end_pass()) return;
  if (!gateway.is_ours) {
    client_.warn(
        object == nullptr
            ? "there is no Gateway " + gateway.key
            : "the Gateway " + gateway.key +
                  " is not served, since no GatewayClass of its name has the controllerName " +
                  std::string(kControllerName));
  }
  gateway_ = std::move(gateway);
  policies_ = std::move(policies);
  has_frame_ = true;
  is_frame_outdated_ = false;
  for (const auto& [key, each] : classes_.objects()) translated_.insert({&kGatewayClass, key});
}

void Translator::compile_outdated(const config::Settings& file) {
  const Surroundings surroundings{file, filter_types_, gateway_, namespaces_.objects(), backends_};
  for (const Subject& subject : outdated_) {
    const Object* object = find(subject);
    if (object != nullptr && object->content.find(name_in(gateway_.key)) != std::string::npos) {
      routes_.insert_or_assign(subject,
                               compile_route(*subject.kind, subject.key, *object, surroundings));
    } else {
      routes_.erase(subject);
    }
  }
  translated_.merge(outdated_);
  outdated_.clear();
  translated_.insert({&kGateway, gateway_.key});
  for (const TlsPolicy& policy : policies_) translated_.insert({&kBackendTlsPolicy, policy.key});
  backends_.forget_unused();
}

config::Extension Translator::gather(const config::Settings& file) const {
  config::Extension extension{.listeners = sockets_of(gateway_, file.kubernetes)};
  for (const config::ListenerSettings& socket : extension.listeners) {
    extension.hash = config::digest_of(extension.hash, socket.name, socket.tls.has_value());
    if (socket.tls)
      extension.hash =
          config::digest_of(extension.hash, socket.tls->certificates, socket.tls->client_ca);
    for (const auto& [host, name] : socket.sections)
      extension.hash = config::digest_of(extension.hash, host, name);
  }
  // Of two matches that rank alike, the older route's wins, and then the first by name.
  std::vector<const CompiledRoute*> by_age;
  by_age.reserve(routes_.size());
  for (const auto& [subject, compiled] : routes_) by_age.push_back(&compiled);
  std::ranges::stable_sort(by_age, {}, &CompiledRoute::created);

  std::unordered_set<const void*> listed(routes_.size());
  const auto add_new = [&listed](const auto& parts, auto& all) {
    for (const auto& part : parts) {
      if (listed.insert(part.get()).second) all.push_back(part);
    }
  };
  for (const CompiledRoute* compiled : by_age) {
    extension.routes.insert(extension.routes.end(), compiled->routes.begin(),
                            compiled->routes.end());
    add_new(compiled->findings.upstreams, extension.upstreams);
    add_new(compiled->findings.plugins, extension.plugins);
    extension.hash += compiled->digest;
  }
  return extension;
}

std::vector<Subject> Translator::subjects() const {
  std::vector<Subject> all;
  for (const Reflector* reflector : reflectors()) {
    if (!reflector->kind().keeps_status) continue;
    for (const auto& [key, object] : reflector->objects()) all.push_back({&reflector->kind(), key});
  }
  return all;
}

const Object* Translator::find(const Subject& subject) const {
  for (const Reflector* reflector : reflectors()) {
    if (&reflector->kind() == subject.kind) return reflector->find(subject.key);
  }
  return nullptr;
}

bool Translator::is_settled(const Subject& subject) const {
  const bool is_route = subject.kind == &kHttpRoute || subject.kind == &kGrpcRoute;
  if (!has_frame_ || translated_.contains(subject)) return false;
  return is_route ? !outdated_.contains(subject) : !is_frame_outdated_;
}

}  // namespace waypost::kubernetes
