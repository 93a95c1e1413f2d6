#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string_view>

#include "waypost/base/containers/buffer.h"
#include "waypost/base/unique_fd.h"
#include "waypost/net/descriptor_budget.h"

namespace waypost::net {

// Carries bytes from one socket to another inside the kernel, with no copy. All of a loop's sockets
// share one, so whoever fills it clears it before returning to the loop.
class Pipe {
 public:
  // False if the system will not give one, or not let it be used.
  bool open(DescriptorBudget* budget);

  // Takes the pages that hold `bytes`, with no copy. The system may read them long after they have
  // left the pipe, so they must never be written to again. False if it took none.
  bool borrow(std::string_view bytes);
  // These two return what recv and send would.
  ssize_t fill_from(int socket, size_t most);
  ssize_t pour_into(int socket);
  // Copies out what is left. False if some of it was lost.
  bool drain_into(Buffer& buffer);
  void clear();

  size_t size() const { return size_; }

 private:
  UniqueFd outlet_;
  UniqueFd inlet_;
  size_t size_ = 0;
  bool is_refused_ = false;
  bool may_borrow_ = true;
};

}  // namespace waypost::net
