#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <set>

#include "waypost/kubernetes/api/lease.h"
#include "waypost/kubernetes/gateway/translator.h"

namespace waypost::kubernetes {

// Writes statuses, while this replica holds the Gateway's Lease. A write names the version that it
// was made from, so it never undoes another's; the event of that other brings a new look.
class StatusWriter : Pinned {
 public:
  // Nothing if the object needs no write.
  using Maker = std::function<std::optional<Json>(const Subject&)>;

  StatusWriter(Client& client, const Translator& translator, Maker make);

  void look_at(Subject subject);
  void resign(std::function<void()> on_done) { lease_.resign(std::move(on_done)); }

 private:
  void look_at_all();
  void advance();
  void write(ApiCall& call, const Subject& subject, const Json& status);
  void on_written(const Subject& subject, const ApiCall::Reply& reply);
  void on_pause_over() { advance(); }

  Client& client_;
  const Translator& translator_;
  Maker make_;
  // In turn, so that no busy object holds up another.
  std::deque<Subject> queue_;
  std::set<Subject> queued_;
  // The versions that writes were made from, until the objects are seen to have moved on.
  std::map<Subject, std::string> written_from_;
  std::list<ApiCall> calls_;
  Backoff backoff_;
  net::Timer pause_;
  net::Task advance_task_{bind<&StatusWriter::advance>(this)};
  Lease lease_;
};

}  // namespace waypost::kubernetes
