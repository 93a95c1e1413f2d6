#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "waypost/kubernetes/api/client.h"
#include "waypost/kubernetes/api/object.h"

namespace waypost::kubernetes {

// A copy of some objects of one kind, which it lists and then watches. While the server is away the
// copy stays as it was.
class Reflector : Pinned {
 public:
  // Each is empty for any.
  struct Scope {
    std::string space;
    std::string name;
    // As in "app=web".
    std::string label;
    // Whether a refusal counts as there being none, so that nothing waits for them.
    bool may_be_forbidden = false;
  };

  struct Change {
    // Whether more than the status has changed.
    bool is_material() const {
      return before == nullptr || after == nullptr || !before->says_the_same(*after);
    }

    const std::string& key;
    // One of these may be null.
    const Object* before;
    const Object* after;
  };

  struct Events {
    // The copy has the change already.
    std::function<void(const Change&)> on_change;
    std::function<void()> on_synced;
  };

  Reflector(Client& client, const Kind& kind, Scope scope, Events events);

  const Kind& kind() const { return kind_; }
  // Whether it has had one whole list.
  bool is_synced() const { return is_synced_; }
  const Objects& objects() const { return objects_; }
  // Null if there is none.
  const Object* find(std::string_view key) const {
    const auto found = objects_.find(key);
    return found != objects_.end() ? &found->second : nullptr;
  }

 private:
  void resume();
  void list(const std::string& next_page);
  void on_page(const ApiCall::Reply& reply);
  void on_list_failed(const ApiCall::Reply& reply);
  void on_event(std::string_view line);
  void on_watch_ended(const ApiCall::Reply& reply);
  void note_synced();
  void wait(const ApiCall::Reply& reply);
  std::pair<std::string, Object> read(const Json& whole) const;
  std::string target() const;

  Client& client_;
  const Kind& kind_;
  Scope scope_;
  Events events_;
  Objects objects_;
  // The pages so far.
  Objects listed_;
  // What a watch goes on from. Empty if it takes a new list.
  std::string version_;
  bool is_synced_ = false;
  bool reads_older_api_ = false;
  Instant watched_since_;
  ApiCall call_;
  Backoff backoff_;
  net::Timer timer_;
};

}  // namespace waypost::kubernetes
