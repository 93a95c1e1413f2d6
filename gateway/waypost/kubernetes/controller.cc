#include "waypost/kubernetes/controller.h"

#include <algorithm>
#include <utility>

#include "waypost/kubernetes/status/statuses.h"
#include "waypost/kubernetes/status/writer.h"

namespace waypost::kubernetes {

bool is_needed(const config::Settings& file) {
  return !file.kubernetes.gateway.empty() ||
         std::ranges::any_of(file.upstreams,
                             [](const auto& upstream) { return upstream->service() != nullptr; });
}

struct Controller::Parts {
  Parts(net::EventLoop& loop, config::KubernetesSettings own, Access access,
        const config::PluginTypes& filter_types, const Events& events)
      : settings(std::move(own)),
        client(loop, settings.kubeconfig, std::move(access)),
        services(client, !settings.gateway.empty(),
                 {[this](const std::string& key) {
                    if (translator) translator->note_service(key);
                  },
                  events.on_outdated, events.on_endpoints}) {
    if (settings.gateway.empty()) return;
    translator.emplace(client, settings.gateway, services, filter_types,
                       Translator::Events{events.on_outdated, [this](Subject subject) {
                                            if (writer) writer->look_at(std::move(subject));
                                          }});
  }

  // Not before its table is live, or it would take the Lease with nothing to say.
  void start_writing(Translator& source) {
    writer.emplace(client, source, [this, &source](const Subject& subject) {
      return new_status(subject, source, services, standing);
    });
  }

  config::KubernetesSettings settings;
  Client client;
  Services services;
  Standing standing;
  std::optional<Translator> translator;
  std::optional<StatusWriter> writer;
  bool is_synced = false;
  bool has_resigned = false;
};

Controller::Controller(net::EventLoop& loop, const config::KubernetesSettings& settings,
                       Access access, const config::PluginTypes& filter_types, const Events& events)
    : parts_(std::make_unique<Parts>(loop, settings, std::move(access), filter_types, events)) {}

Controller::~Controller() = default;

bool Controller::suits(const config::KubernetesSettings& settings) const {
  return settings.gateway == parts_->settings.gateway &&
         settings.kubeconfig == parts_->settings.kubeconfig;
}

Controller::SettingsPointer Controller::extend(const SettingsPointer& file) {
  std::optional<config::Extension> extension;
  if (parts_->translator) extension = parts_->translator->translate(file);
  SettingsPointer settings = extension ? config::extend(*file, std::move(*extension)) : file;
  parts_->services.follow(settings->upstreams);
  parts_->is_synced = parts_->services.is_synced() && (extension || !parts_->translator);
  return settings;
}

bool Controller::is_synced() const { return parts_->is_synced; }

void Controller::on_live(const config::Settings& settings,
                         std::map<std::string, std::string> unbound) {
  Parts& parts = *parts_;
  if (!parts.translator || !parts.is_synced) return;
  parts.standing = {.address = settings.kubernetes.address, .unbound = std::move(unbound)};
  for (const config::ListenerSettings& listener : settings.listeners) {
    if (!parts.standing.unbound.contains(listener.name)) parts.standing.bound.insert(listener.name);
  }
  if (!parts.writer && !parts.has_resigned) parts.start_writing(*parts.translator);
  for (const Subject& subject : parts.translator->take_translated()) {
    if (parts.writer) parts.writer->look_at(subject);
  }
}

void Controller::resign(std::function<void()> on_done) {
  parts_->has_resigned = true;
  parts_->writer ? parts_->writer->resign(std::move(on_done)) : on_done();
}

}  // namespace waypost::kubernetes
