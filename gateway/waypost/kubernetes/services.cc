#include "waypost/kubernetes/services.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace waypost::kubernetes {
namespace {

constexpr std::string_view kServiceLabel = "kubernetes.io/service-name";

bool is_tcp(const Json& port) { return text_at(port, "protocol", "TCP") == "TCP"; }

std::string service_of(const std::string& key, const Object& slice) {
  return key_of(namespace_in(key), text_at(parse_json(slice.content), "service"));
}

void add_endpoints(const Json& addresses, uint16_t port, std::vector<net::SocketAddress>& all) {
  for (const Json& address : addresses) {
    if (const auto ip = net::IpAddress::parse(text_of(address))) all.emplace_back(*ip, port);
  }
}

}  // namespace

Services::Watch::Watch(Services& owner, const std::string& key)
    : services(owner.client_, kService, {std::string(namespace_in(key)), std::string(name_in(key))},
               {std::bind_front(&Services::on_service, &owner), [&owner] { owner.on_synced(); }}),
      slices(
          owner.client_, kEndpointSlice,
          {.space = std::string(namespace_in(key)),
           .label = std::string(kServiceLabel).append(key.empty() ? "" : "=").append(name_in(key))},
          {std::bind_front(&Services::on_slice, &owner), [&owner] { owner.on_synced(); }}) {}

Services::Services(Client& client, bool watches_all, Events events)
    : client_(client), events_(std::move(events)) {
  if (watches_all) watches_.try_emplace("", *this, "");
}

void Services::follow(std::vector<std::shared_ptr<const config::UpstreamSettings>> upstreams) {
  std::ranges::sort(upstreams);
  decltype(followed_) added;
  decltype(followed_) removed;
  std::ranges::set_difference(upstreams, followed_, std::back_inserter(added));
  std::ranges::set_difference(followed_, upstreams, std::back_inserter(removed));
  followed_ = std::move(upstreams);
  for (const auto& upstream : added) {
    const config::ServicePort* port = upstream->service();
    if (port == nullptr || ++in_use_[*port] > 1) continue;
    if (watch_of(port->service) == nullptr)
      watches_.try_emplace(port->service, *this, port->service);
    unpublished_.insert(*port);
  }
  for (const auto& upstream : removed) {
    const config::ServicePort* port = upstream->service();
    if (port == nullptr || --in_use_[*port] > 0) continue;
    in_use_.erase(*port);
    unpublished_.insert(*port);
  }
  std::erase_if(watches_, [this](const auto& each) {
    const auto first = in_use_.lower_bound({each.first});
    return !each.first.empty() && (first == in_use_.end() || first->first.service != each.first);
  });
  publish();
}

bool Services::is_synced() const {
  return std::ranges::all_of(watches_, [](const auto& each) { return each.second.is_synced(); });
}

const Services::Watch* Services::watch_of(std::string_view key) const {
  auto found = watches_.find("");
  if (found == watches_.end()) found = watches_.find(key);
  return found != watches_.end() ? &found->second : nullptr;
}

const Object* Services::find(std::string_view key) const {
  const Watch* watch = watch_of(key);
  return watch != nullptr ? watch->services.find(key) : nullptr;
}

const Json* Services::port_of(const Json& service, std::string_view port) {
  for (const Json& each : at(service, "ports")) {
    if (is_tcp(each) &&
        (text_at(each, "name") == port || std::to_string(number_at(each, "port")) == port))
      return &each;
  }
  return nullptr;
}

void Services::on_service(const Reflector::Change& change) {
  if (!change.is_material()) return;
  note_changed(change.key);
  events_.on_change(change.key);
}

void Services::on_slice(const Reflector::Change& change) {
  if (!change.is_material()) return;
  if (change.before != nullptr) {
    const std::string service = service_of(change.key, *change.before);
    slices_.erase({service, change.key});
    note_changed(service);
  }
  if (change.after != nullptr)
    note_changed(slices_.emplace(service_of(change.key, *change.after), change.key).first->first);
}

void Services::on_synced() {
  publish();
  events_.on_synced();
}

void Services::note_changed(const std::string& service) {
  for (auto each = in_use_.lower_bound({service});
       each != in_use_.end() && each->first.service == service; ++each)
    unpublished_.insert(each->first);
  client_.loop().at_end_of_pass(publish_task_);
}

void Services::publish() {
  upstream::ServiceDirectory::Changes changes;
  std::erase_if(unpublished_, [&](const config::ServicePort& port) {
    if (!in_use_.contains(port)) {
      changes.emplace_back(port, std::nullopt);
      return true;
    }
    const Watch& watch = *watch_of(port.service);
    if (watch.is_synced()) changes.emplace_back(port, endpoints_of(watch, port));
    return watch.is_synced();
  });
  if (!changes.empty()) events_.on_endpoints(std::move(changes));
}

std::vector<net::SocketAddress> Services::endpoints_of(const Watch& watch,
                                                       const config::ServicePort& port) {
  const Object* object = watch.services.find(port.service);
  const Json service = object != nullptr ? parse_json(object->content) : Json();
  const Json* named = port_of(service, port.port);
  if (named == nullptr) {
    if (!watches_.contains(""))
      client_.warn("there is no Service " + port.service + " with the port " + port.port);
    return {};
  }
  std::vector<net::SocketAddress> ready;
  std::vector<net::SocketAddress> terminating;
  for (auto each = slices_.lower_bound({port.service, ""});
       each != slices_.end() && each->first == port.service; ++each) {
    const Object* found = watch.slices.find(each->second);
    const Json slice = found != nullptr ? parse_json(found->content) : Json();
    for (const Json& own : at(slice, "ports")) {
      const auto number = static_cast<uint16_t>(number_at(own, "port"));
      if (number == 0 || !is_tcp(own) || text_at(own, "name") != text_at(*named, "name")) continue;
      add_endpoints(at(slice, "ready"), number, ready);
      add_endpoints(at(slice, "terminating"), number, terminating);
    }
  }
  std::vector<net::SocketAddress>& chosen = ready.empty() ? terminating : ready;
  // A pod of a dual-stack Service is in a slice of each family, and must count once.
  const auto is_v4 = [](const net::SocketAddress& address) { return address.ip().is_v4(); };
  const bool wants_v4 = text_at(service, "clusterIP").find(':') == std::string::npos;
  if (std::ranges::count(chosen, wants_v4, is_v4) > 0)
    std::erase_if(chosen,
                  [&](const net::SocketAddress& address) { return is_v4(address) != wants_v4; });
  return chosen;
}

}  // namespace waypost::kubernetes
