#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/nginx/model/real_ip.h"
#include "waypost/nginx/model/scope.h"
#include "waypost/nginx/regex/expression.h"
#include "waypost/nginx/report.h"
#include "waypost/nginx/table/definitions.h"

namespace waypost::nginx {

// One line of a `map`.
struct MapRow {
  const Expression* key;
  std::string_view value;
};

struct MapRows {
  // In the order that nginx tries them.
  std::vector<MapRow> rows;
  std::string_view fallback;
};

// What all the parts of one import share.
class Translation : Pinned {
 public:
  Translation(const Scope& top, const std::filesystem::path& folder);

  // The `upstream` or `map` of this name, or null. A map's is that of its variable.
  const Directive* upstream_named(std::string_view name) const;
  const Directive* map_named(std::string_view name) const;
  // Absolute, since the table may be saved anywhere.
  std::string path_of(std::string_view written) const;
  // Each is made once, and remembers what has been asked of it.
  const Expression& regex(std::string_view text, bool is_caseless);
  // For one that restricts a path. PCRE's `$` also matches before a last line feed.
  const Expression& guarding_regex(std::string_view text, bool is_caseless);
  const Expression& equal_to(std::string_view text, bool is_caseless = false);
  // Throws a Fault once the import has taken too many steps.
  void count_step(const Directive& where);

  const Scope& http;
  const RealIp real_ip = RealIp::for_all_of(http);
  Report report;
  Definitions upstreams{"upstream"};
  Definitions plugins{"plugin"};
  // The names of the variables that any `set` gives a value.
  std::set<std::string> set_variables;
  // The locations that some request comes to.
  std::set<const Scope*> reached;
  // Of the maps that have been read.
  std::map<const Directive*, MapRows> map_rows;
  // The directive that has nginx find a client's address in a way that the table cannot, or null.
  const Directive* address_doubt = nullptr;
  // Whether nginx would ask its `resolver` for a server.
  bool uses_resolver = false;

 private:
  using ByName = std::map<std::string, const Directive*>;

  std::filesystem::path folder_;
  ByName upstream_blocks_;
  ByName maps_;
  std::map<std::pair<std::string, bool>, Expression> regexes_;
  std::map<std::pair<std::string, bool>, Expression> literals_;
  size_t steps_ = 0;
};

}  // namespace waypost::nginx
