#include "waypost/actions/proxy/spool.h"

#include <unistd.h>

#include <algorithm>

#include "waypost/actions/file_slice.h"
#include "waypost/base/temporary_file.h"

namespace waypost::actions {
namespace {

constexpr uint64_t kBytesBetweenLooks = uint64_t{4} << 20U;

http::Failure no_room(std::string_view diagnosis) {
  return {.cause = http::Cause::kOutOfResources,
          .detail = "The gateway has no room for the request's body.",
          .diagnosis = diagnosis};
}

}  // namespace

std::optional<http::Failure> Spool::append(std::string_view data, Allowance* allowance) {
  size_ += data.size();
  if (!file_) {
    const bool has_memory =
        size_ <= Allowance::kSmallPiece || data.size() <= Reservation::available(allowance);
    if (size_ <= kMostInMemory && has_memory) {
      text_.append(data);
      reservation_.add(allowance, data.size());
      return std::nullopt;
    }
    if (const auto failure = move_to_disk()) return failure;
  }
  return write(data);
}

std::optional<http::Failure> Spool::move_to_disk() {
  file_ = open_temporary_file();
  if (!file_) return no_room("No file can be made in TMPDIR or /tmp.");
  if (!loop_.may_keep(file_)) return no_room("There is no file descriptor to spare.");
  reservation_.release();
  std::string text;
  text.swap(text_);
  return write(text);
}

std::optional<http::Failure> Spool::write(std::string_view data) {
  if (size_ >= next_look_at_) {
    if (!has_free_space(file_)) return no_room("The disk for temporary files is nearly full.");
    next_look_at_ = size_ + kBytesBetweenLooks;
  }
  while (!data.empty()) {
    const ssize_t count = ::write(file_.get(), data.data(), data.size());
    if (count <= 0) return no_room("A temporary file cannot be written.");
    data.remove_prefix(static_cast<size_t>(count));
  }
  return std::nullopt;
}

std::string_view Spool::read(size_t most) {
  const std::string_view slice =
      file_ ? read_slice(file_, read_, most) : std::string_view(text_).substr(read_, most);
  read_ += slice.size();
  return slice;
}

void Spool::clear() {
  // Assigning would keep its memory.
  std::string().swap(text_);
  reservation_.release();
  file_ = {};
  size_ = read_ = next_look_at_ = 0;
}

}  // namespace waypost::actions
