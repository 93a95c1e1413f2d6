#pragma once

#include "waypost/base/containers/intrusive_list.h"
#include "waypost/net/owned_set.h"
#include "waypost/upstream/fair_shares.h"

namespace waypost::pipeline {

// Work that a Responder begins, and that may outlive its request. It retires itself.
class Detached : public ListNode<Detached> {
 public:
  virtual ~Detached() = default;
  // Its worker is cutting everything off.
  virtual void abort() = 0;
};

// What one worker has of those.
struct Background {
  net::OwnedSet<Detached> jobs;
  upstream::FairShares& shares;
};

}  // namespace waypost::pipeline
