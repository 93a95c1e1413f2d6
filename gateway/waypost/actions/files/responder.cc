

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "waypost/actions/file_slice.h"
#include "waypost/actions/files/file_cache.h"
#include "waypost/actions/files/files.h"
#include "waypost/actions/files/serve.h"
#include "waypost/base/memory.h"
#include "waypost/pipeline/responder.h"

namespace waypost::actions {
namespace {

// One for all routes, so that its bounds hold for the worker. Its round is a pass of the loop, so
// a request that was sent after a file changed hardly ever finds the old copy.
FileCache& worker_file_cache(net::EventLoop& loop) {
  thread_local FileCache cache{FileCache::Bounds()};
  thread_local net::Task end_round{bind<&FileCache::end_round>(&cache)};
  loop.at_end_of_pass(end_round);
  return cache;
}

// Reads a file out, no faster than its reader takes it.
class FileResponder final : public pipeline::Responder {
 public:
  explicit FileResponder(const Context& context) : context_(context) {}

  bool find_answer() override {
    look();
    has_looked_ = !problem_ || problem_->status != 404;
    return has_looked_;
  }

  void start(pipeline::ResponseSink& sink) override {
    sink_ = &sink;
    is_paused_ = false;
    if (!std::exchange(has_looked_, false)) look();
    if (problem_) return sink.on_refusal(*problem_);
    if (const auto failure = admit()) return sink.on_responder_failed(*failure);
    answers::frame(answer_.head, answer_.part.size, context_.request.head.method);
    if (!answer_.head.has_body) answer_.part = {};
    sink.on_response(answer_.head);
    send();
  }

  void set_paused(bool paused) override {
    is_paused_ = paused;
    if (!paused) context_.worker.loop.at_end_of_pass(send_task_);
  }

  void close() override {
    sink_ = nullptr;
    answer_.part = {};
    send_task_.unlink();
  }

 private:
  void look() {
    http::clear(answer_.head);
    net::EventLoop& loop = context_.worker.loop;
    const FileSource source{pipeline::action_of<Files>(context_.request), worker_file_cache(loop),
                            loop.now()};
    problem_ = serve_file(source, context_.request, answer_);
  }

  std::optional<http::Failure> admit() const {
    const UniqueFd& file = answer_.part.content.file;
    if (!file) return std::nullopt;
    if (!context_.worker.loop.may_keep(file)) return http::Failure{http::Cause::kOutOfResources};
    return context_.admission.take_share("files", true);
  }

  void send() {
    // The sink may close this while it still reads a slice.
    const std::shared_ptr<const std::string> bytes = answer_.part.content.bytes;
    for (int slices = 0; sink_ != nullptr && !is_paused_; ++slices) {
      if (answer_.part.size == 0) return sink_->on_response_end(http::no_trailers());
      if (slices == http::kSlicesPerPass) return context_.worker.loop.in_next_pass(send_task_);
      const std::string_view slice = take_slice();
      if (slice.empty()) return sink_->on_responder_failed({http::Cause::kFileError});
      sink_->on_response_data(slice);
    }
  }

  // Empty if the file cannot be read, or has shrunk.
  std::string_view take_slice() {
    FilePart& part = answer_.part;
    const size_t most = std::min<uint64_t>(part.size, piece_size(sink_->client_allowance()));
    const std::string_view slice =
        part.content.bytes ? std::string_view(*part.content.bytes).substr(part.offset, most)
                           : read_slice(part.content.file, part.offset, most);
    part.offset += slice.size();
    part.size -= slice.size();
    return slice;
  }

  Context context_;
  pipeline::ResponseSink* sink_ = nullptr;
  FileAnswer answer_;
  std::optional<answers::Problem> problem_;
  bool has_looked_ = false;
  bool is_paused_ = false;
  net::Task send_task_{bind<&FileResponder::send>(this)};
};

}  // namespace

pipeline::Outcome Files::settle(pipeline::Request& request, answers::Answer& answer) const {
  const http::RequestHead& head = request.head;
  const bool is_read = head.method == http::Method::kGet || head.method == http::Method::kHead;
  // An upgrade, or a body that may have to be measured first, is not for a file either.
  if (otherwise && (!is_read || head.upgrades || (head.has_body && !head.content_length)))
    return pipeline::leave_to(*otherwise, request, answer);
  if (!is_read) {
    return answers::Problem{
        .status = 405, .detail = "Files can only be read.", .allow = "GET, HEAD"};
  }
  return pipeline::Delegated{.responder = pipeline::responder_of<FileResponder>,
                             .status = 200,
                             .otherwise = otherwise.get()};
}

}  // namespace waypost::actions
