#pragma once

#include <cstddef>
#include <vector>

namespace waypost::nginx {

// The ways that the tests go, in one run and then in the next.
class Choices {
 public:
  // A place among the ways, at which a run goes on with a long list.
  using Bookmark = size_t;

  bool choose();
  // False once every way has been taken.
  bool start_next_run();

  // `item` counts only for the first run that comes here.
  Bookmark bookmark(size_t item);
  size_t item_at(Bookmark mark) const { return ways_[mark].item; }
  bool has_chosen_since(Bookmark mark) const { return next_ > mark + 1; }
  // Moves it to the next item, unless a later run has another way to take through this one.
  bool advance(Bookmark mark);

 private:
  struct Way {
    bool holds;
    // Of a bookmark, which never holds.
    size_t item = 0;
  };

  std::vector<Way> ways_;
  size_t next_ = 0;
};

}  // namespace waypost::nginx
