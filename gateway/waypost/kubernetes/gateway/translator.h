#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "waypost/config/check/extension.h"
#include "waypost/kubernetes/gateway/routes.h"

namespace waypost::kubernetes {

// An object that has a status.
struct Subject {
  const Kind* kind;
  std::string key;

  auto operator<=>(const Subject&) const = default;
};

// Watches all that bears on one Gateway, and turns it into additions to a table. It compiles each
// route by itself, and again only when that or something that it depends on has changed.
class Translator : Pinned {
 public:
  struct Events {
    // The next translation may differ.
    std::function<void()> on_outdated;
    // Its status should be looked at.
    std::function<void(Subject)> on_touched;
  };

  Translator(Client& client, const std::string& gateway, const Services& services,
             const config::PluginTypes& filter_types, Events events);

  bool is_synced() const;
  void note_service(const std::string& key);
  // Nothing until all that the first one needs has come.
  std::optional<config::Extension> translate(const std::shared_ptr<const config::Settings>& file);
  // What was last translated is live. Gives those whose status that may have changed.
  std::set<Subject> take_translated() { return std::exchange(translated_, {}); }
  std::vector<Subject> subjects() const;

  // For statuses. The first is null if the object has gone.
  const Object* find(const Subject& subject) const;
  // Whether what is known of it is live and up to date.
  bool is_settled(const Subject& subject) const;
  const ServedGateway& gateway() const { return gateway_; }
  const std::vector<TlsPolicy>& policies() const { return policies_; }
  const std::map<Subject, CompiledRoute>& routes() const { return routes_; }

 private:
  Reflector::Events events_for(const Kind& kind,
                               void (Translator::*on_material)(const Subject&,
                                                               const Reflector::Change&));
  void on_route(const Subject& subject, const Reflector::Change& change);
  void on_namespace(const Subject& subject, const Reflector::Change& change);
  void on_frame(const Subject& /*subject*/, const Reflector::Change& /*change*/) { note_frame(); }
  void note_frame();
  void outdate_routes(const std::function<bool(const Subject&, const CompiledRoute&)>& is_affected);
  void renew_frame(const config::Settings& file);
  void compile_outdated(const config::Settings& file);
  config::Extension gather(const config::Settings& file) const;
  std::array<const Reflector*, 6> reflectors() const {
    return {&classes_, &gateways_, &http_routes_, &grpc_routes_, &tls_policies_, &namespaces_};
  }

  Client& client_;
  const Services& services_;
  const config::PluginTypes& filter_types_;
  Events events_;
  // The frame is what all routes depend on: the Gateway, the policies and the table's own settings.
  ServedGateway gateway_;
  std::vector<TlsPolicy> policies_;
  std::shared_ptr<const config::Settings> file_;
  bool has_frame_ = false;
  bool is_frame_outdated_ = true;
  // Those that name the Gateway.
  std::map<Subject, CompiledRoute> routes_;
  std::set<Subject> outdated_;
  std::set<Subject> translated_;

  References references_;
  Backends backends_;
  Reflector classes_;
  Reflector gateways_;
  Reflector http_routes_;
  Reflector grpc_routes_;
  Reflector tls_policies_;
  Reflector namespaces_;
};

}  // namespace waypost::kubernetes
