#include "waypost/upstream/mirror.h"

namespace waypost::upstream {
namespace {

constexpr size_t kMaxMirrorsToOneUpstream = 256;
constexpr size_t kMaxMirrors = 1024;
constexpr size_t kMaxBacklogOfOne = size_t{1} << 20U;
constexpr size_t kMaxBacklogOfAll = size_t{16} << 20U;

}  // namespace

Mirror* Mirrors::start(std::shared_ptr<Cluster> cluster, const http::RequestHead& request,
                       std::optional<uint64_t> hash) {
  // Copies are the first thing to go without.
  if (mirrors_.size() >= kMaxMirrors || shares_.is_half_taken()) return nullptr;
  size_t& count = counts_[cluster.get()];
  if (count >= kMaxMirrorsToOneUpstream) return nullptr;
  ++count;
  return &mirrors_.adopt(
      std::make_unique<Mirror>(*this, worker_, std::move(cluster), request, hash));
}

void Mirrors::retire(Mirror& mirror, const Cluster& cluster) {
  if (--counts_[&cluster] == 0) counts_.erase(&cluster);
  mirrors_.retire(mirror);
}

Mirror::Mirror(Mirrors& owner, WorkerContext& worker, std::shared_ptr<Cluster> cluster,
               const http::RequestHead& request, std::optional<uint64_t> hash)
    : owner_(owner),
      cluster_(std::move(cluster)),
      request_(http::copy_of(request, arena_)),
      share_(owner.shares_, worker.id),
      call_(worker, *this),
      answer_timer_(worker.loop, bind<&Mirror::end_call>(this)) {
  request_.headers.remove(http::FieldId::kExpect);
  share_.take(cluster_->settings().name, {}, {.onward = cluster_->settings().http2 ? 0U : 1U});
  call_.start(*cluster_, CallTerms::of(cluster_->settings()), request_, hash);
}

void Mirror::send_data(std::string_view data) {
  if (!call_.is_open()) return;
  if (call_.is_congested()) {
    backlog_ += data.size();
    owner_.backlog_ += data.size();
    if (backlog_ > kMaxBacklogOfOne || owner_.backlog_ > kMaxBacklogOfAll) return end_call();
  }
  call_.send_data(data);
}

void Mirror::send_end(const http::Headers& trailers) {
  has_source_ = false;
  if (!call_.is_open()) return end_call();
  call_.send_end(trailers);
}

void Mirror::abandon() {
  has_source_ = false;
  end_call();
}

void Mirror::on_response(http::ResponseHead& head) {
  if (head.is_interim()) return;
  answer_timer_.expire_at(
      deadline_after(owner_.worker_.loop.now(), cluster_->settings().timeouts.response));
}

void Mirror::clear_backlog() { owner_.backlog_ -= std::exchange(backlog_, 0); }

void Mirror::end_call() {
  answer_timer_.cancel();
  clear_backlog();
  if (call_.is_open()) call_.close();
  if (!has_source_) owner_.retire(*this, *cluster_);
}

}  // namespace waypost::upstream
