#include "waypost/upstream/sources/service.h"

namespace waypost::upstream {

class ServiceDirectory::Source final : public ServerSource, public ListNode<Source> {
 public:
  Source(ServiceDirectory& directory, Entries::iterator entry, std::function<void()> on_change)
      : directory_(directory), entry_(entry), on_change_(std::move(on_change)) {
    entry->second.sources.push_back(*this);
  }
  ~Source() override {
    unlink();
    directory_.forget_if_unused(entry_);
  }

  Addresses addresses() const override { return entry_->second.addresses; }
  void report_change() const { on_change_(); }

 private:
  ServiceDirectory& directory_;
  Entries::iterator entry_;
  std::function<void()> on_change_;
};

void ServiceDirectory::apply(Changes changes) {
  for (auto& [port, addresses] : changes) {
    const auto place = entries_.try_emplace(port).first;
    Entry& entry = place->second;
    // A table that is on its way out keeps what it has.
    entry.is_watched = addresses.has_value();
    if (entry.is_watched && entry.addresses != addresses) {
      entry.addresses = std::move(addresses);
      entry.sources.for_each([](const Source& source) { source.report_change(); });
    }
    forget_if_unused(place);
  }
}

std::unique_ptr<ServerSource> ServiceDirectory::open(const config::ServicePort& port,
                                                     std::function<void()> on_change) {
  return std::make_unique<Source>(*this, entries_.try_emplace(port).first, std::move(on_change));
}

void ServiceDirectory::forget_if_unused(Entries::iterator entry) {
  if (!entry->second.is_watched && entry->second.sources.empty()) entries_.erase(entry);
}

}  // namespace waypost::upstream
