#include "waypost/nginx/walk/choices.h"

#include <algorithm>
#include <span>

namespace waypost::nginx {

bool Choices::choose() {
  if (next_ == ways_.size()) ways_.push_back({true});
  return ways_[next_++].holds;
}

bool Choices::start_next_run() {
  while (!ways_.empty() && !ways_.back().holds) ways_.pop_back();
  next_ = 0;
  if (!ways_.empty()) ways_.back().holds = false;
  return !ways_.empty();
}

Choices::Bookmark Choices::bookmark(size_t item) {
  if (next_ == ways_.size()) ways_.push_back({false, item});
  return next_++;
}

bool Choices::advance(Bookmark mark) {
  if (next_ != ways_.size() || std::ranges::any_of(std::span(ways_).subspan(mark), &Way::holds))
    return false;
  next_ = mark + 1;
  ways_.resize(next_);
  ++ways_[mark].item;
  return true;
}

}  // namespace waypost::nginx
