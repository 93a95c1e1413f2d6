#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "waypost/nginx/syntax/directive.h"

namespace waypost::nginx {

struct Remark {
  enum class Kind : uint8_t {
    // The directive tunes nginx itself, and no answer is different without it.
    kNote,
    kWarning,
    // The directive restricted access, so what it covered now answers 403.
    kClosure,
  };

  Kind kind;
  Place place;
  // On one line, and valid as UTF-8.
  std::string text;
};

// What is not carried over. Each thing is said once, however often it is found.
class Report {
 public:
  void note(const Directive& directive, std::string_view reason);
  void warn(const Directive& directive, std::string_view reason);
  void close(const Directive& directive, std::string_view reason);

  // Runs `work`, and warns of the directive if that finds it Unsupported.
  template <typename Work>
  bool attempt(const Directive& directive, Work work) {
    try {
      work();
      return true;
    } catch (const Unsupported& reason) {
      warn(directive, std::string("is not carried over: ") + reason.what());
      return false;
    }
  }

  // Those of this directive alone, in the order that they were made.
  std::vector<const Remark*> about(const Directive& directive) const;
  // Those of all in its block too, in the order of the files.
  std::vector<const Remark*> within(const Directive& directive) const;

 private:
  void add(Remark::Kind kind, const Directive& directive, std::string_view reason);

  std::multimap<const Directive*, Remark> remarks_;
  std::set<std::pair<const Directive*, std::string>> said_;
};

// For a comment or a terminal.
std::string printable(std::string_view text);

}  // namespace waypost::nginx
