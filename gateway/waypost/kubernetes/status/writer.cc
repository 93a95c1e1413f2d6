#include "waypost/kubernetes/status/writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace waypost::kubernetes {
namespace {

constexpr size_t kWritesAtOnce = 4;
// So that looking at thousands holds up no new route.
constexpr int kLooksPerPass = 50;

}  // namespace

StatusWriter::StatusWriter(Client& client, const Translator& translator, Maker make)
    : client_(client),
      translator_(translator),
      make_(std::move(make)),
      pause_(client.loop(), bind<&StatusWriter::on_pause_over>(this)),
      lease_(client, std::string(namespace_in(translator.gateway().key)),
             fmt::format("waypost-{}", name_in(translator.gateway().key)),
             [this] { look_at_all(); }) {
  for (size_t i = 0; i < kWritesAtOnce; ++i) calls_.emplace_back(client);
}

void StatusWriter::look_at_all() {
  written_from_.clear();
  for (Subject& subject : translator_.subjects()) look_at(std::move(subject));
}

void StatusWriter::look_at(Subject subject) {
  if (!lease_.is_held()) return;
  if (queued_.insert(subject).second) queue_.push_back(std::move(subject));
  client_.loop().at_end_of_pass(advance_task_);
}

void StatusWriter::advance() {
  for (int looks = 0; !queue_.empty() && lease_.is_held() && !pause_.is_set(); ++looks) {
    const auto call = std::ranges::find(calls_, false, &ApiCall::is_busy);
    if (call == calls_.end()) return;
    if (looks == kLooksPerPass) return client_.loop().in_next_pass(advance_task_);
    const Subject subject = std::move(queue_.front());
    queue_.pop_front();
    queued_.erase(subject);
    const Object* object = translator_.find(subject);
    if (const auto written = written_from_.find(subject); written != written_from_.end()) {
      if (object != nullptr && object->resource_version == written->second) continue;
      written_from_.erase(written);
    }
    if (const std::optional<Json> status = make_(subject)) write(*call, subject, *status);
  }
}

void StatusWriter::write(ApiCall& call, const Subject& subject, const Json& status) {
  const std::string& version = written_from_[subject] = translator_.find(subject)->resource_version;
  call.send({"PATCH",
             fmt::format("{}/{}/status", subject.kind->path(namespace_in(subject.key)),
                         name_in(subject.key)),
             dump({{"metadata", {{"resourceVersion", version}}}, {"status", status}})},
            std::bind_front(&StatusWriter::on_written, this, subject));
}

void StatusWriter::on_written(const Subject& subject, const ApiCall::Reply& reply) {
  if (reply.is_success() || reply.status == 409) {
    backoff_.reset();
    return advance();
  }
  written_from_.erase(subject);
  if (reply.status != 0 && reply.status != 404)
    client_.warn(
        fmt::format("cannot write the status of {}: {}", subject.kind->plural, reply.summary()));
  // The server has judged this object, and would again.
  if (reply.status == 404 || reply.status == 400 || reply.status == 422) return advance();
  pause_.expire_after(backoff_.next(reply, client_.random()));
  look_at(subject);
}

}  // namespace waypost::kubernetes
