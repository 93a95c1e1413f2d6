#include "waypost/kubernetes/api/reflector.h"

#include <fmt/core.h>

#include <utility>

#include "waypost/base/escape.h"
#include "waypost/base/log/log.h"

namespace waypost::kubernetes {
namespace {

constexpr int kPageSize = 200;
// The server ends a watch after one to two times this, so a longer silence means a dead connection.
constexpr std::chrono::seconds kLeastWatchTime{45};
constexpr Duration kWatchPatience = 2 * kLeastWatchTime + std::chrono::seconds(15);
// A watch that ends sooner counts as a failure.
constexpr Duration kHealthyWatchTime = std::chrono::seconds(1);

std::string encoded(std::string_view text) {
  std::string result;
  append_percent_encoded(result, text);
  return result;
}

}  // namespace

Reflector::Reflector(Client& client, const Kind& kind, Scope scope, Events events)
    : client_(client),
      kind_(kind),
      scope_(std::move(scope)),
      events_(std::move(events)),
      call_(client),
      timer_(client.loop(), bind<&Reflector::resume>(this)) {
  resume();
}

std::string Reflector::target() const {
  std::string text = kind_.path(encoded(scope_.space), reads_older_api_) + '?';
  if (!scope_.name.empty())
    text += "fieldSelector=" + encoded("metadata.name=" + scope_.name) + '&';
  if (!scope_.label.empty()) text += "labelSelector=" + encoded(scope_.label) + '&';
  return text;
}

void Reflector::resume() {
  if (version_.empty()) return list("");
  watched_since_ = client_.loop().now();
  const uint64_t least = kLeastWatchTime.count();
  call_.send({.target = fmt::format(
                  "{}watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                  target(), least + client_.random().below(least), encoded(version_)),
              .patience = kWatchPatience},
             std::bind_front(&Reflector::on_watch_ended, this),
             std::bind_front(&Reflector::on_event, this));
}

void Reflector::list(const std::string& next_page) {
  if (next_page.empty()) listed_.clear();
  call_.send({.target = fmt::format("{}limit={}{}{}", target(), kPageSize,
                                    next_page.empty() ? "" : "&continue=", encoded(next_page))},
             std::bind_front(&Reflector::on_page, this));
}

std::pair<std::string, Object> Reflector::read(const Json& whole) const {
  const Json& metadata = at(whole, "metadata");
  Object object{.resource_version = text_at(metadata, "resourceVersion"),
                .generation = kind_.keeps_status ? number_at(metadata, "generation") : 0,
                .created = kind_.keeps_status ? text_at(metadata, "creationTimestamp") : "",
                .content = dump(kind_.content_of(whole)),
                .status = kind_.keeps_status ? dump(at(whole, "status")) : ""};
  object.content.shrink_to_fit();
  object.status.shrink_to_fit();
  return {key_of(text_at(metadata, "namespace"), text_at(metadata, "name")), std::move(object)};
}

void Reflector::on_page(const ApiCall::Reply& reply) {
  const Json page = reply.is_success() ? parse_json(reply.body) : Json();
  const std::string version = text_of(at(page, "metadata", "resourceVersion"));
  if (version.empty()) return on_list_failed(reply);
  for (const Json& item : at(page, "items")) listed_.insert(read(item));
  if (const std::string next = text_of(at(page, "metadata", "continue")); !next.empty())
    return list(next);

  // All at once, so that nothing is ever made of half a list.
  const Objects before = std::exchange(objects_, std::exchange(listed_, {}));
  for (const auto& [key, object] : before) {
    if (!objects_.contains(key)) events_.on_change({key, &object, nullptr});
  }
  for (const auto& [key, object] : objects_) {
    const auto old = before.find(key);
    events_.on_change({key, old != before.end() ? &old->second : nullptr, &object});
  }
  version_ = version;
  note_synced();
  resume();
}

void Reflector::on_list_failed(const ApiCall::Reply& reply) {
  const bool is_undefined =
      reply.status == 404 && text_at(parse_json(reply.body), "reason", "NotFound") == "NotFound";
  if (is_undefined && !kind_.older_api.empty()) {
    reads_older_api_ = !reads_older_api_;
    if (reads_older_api_) return list("");
  }
  if (is_undefined && kind_.is_optional) {
    if (!is_synced_)
      log_info(fmt::format("kubernetes: the cluster has no definition of {}", kind_.name));
    note_synced();
  } else if (is_undefined) {
    client_.warn(
        fmt::format("the cluster has no {}; install the Gateway API's definitions", kind_.plural));
  } else if (reply.status != 0 && reply.status != 410) {
    client_.warn(fmt::format("cannot list {}: {}", kind_.plural, reply.summary()));
    if (reply.status == 403 && scope_.may_be_forbidden) note_synced();
  }
  wait(reply);
}

void Reflector::note_synced() {
  if (!std::exchange(is_synced_, true)) events_.on_synced();
}

void Reflector::on_event(std::string_view line) {
  const Json event = parse_json(line);
  const std::string type = text_at(event, "type");
  const Json& whole = at(event, "object");
  version_ = type == "ERROR" ? "" : text_of(at(whole, "metadata", "resourceVersion"));
  if (version_.empty()) {
    // Mostly a 410: the server no longer knows the version.
    call_.cancel();
    return on_watch_ended({.status = 410});
  }
  if (type == "BOOKMARK") return;
  auto [key, object] = read(whole);
  const auto old = objects_.extract(key);
  const Object* before = old ? &old.mapped() : nullptr;
  const Object* after =
      type == "DELETED" ? nullptr : &objects_.emplace(key, std::move(object)).first->second;
  if (before != nullptr || after != nullptr) events_.on_change({key, before, after});
}

void Reflector::on_watch_ended(const ApiCall::Reply& reply) {
  // A 504 says that the version is ahead of the server's, as after a restore.
  if (reply.status == 410 || reply.status == 404 || reply.status == 504) {
    version_.clear();
  } else if (reply.status != 0 && !reply.is_success()) {
    client_.warn(fmt::format("cannot watch {}: {}", kind_.plural, reply.summary()));
  }
  if (client_.loop().now() - watched_since_ < kHealthyWatchTime) return wait(reply);
  backoff_.reset();
  reply.is_success() ? resume() : wait(reply);
}

void Reflector::wait(const ApiCall::Reply& reply) {
  timer_.expire_after(backoff_.next(reply, client_.random()));
}

}  // namespace waypost::kubernetes
