// What a route does with the requests of one run. Unless it says otherwise, each function reports
// what it cannot carry over.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "waypost/nginx/table/toml.h"
#include "waypost/nginx/walk/walk.h"

namespace waypost::nginx {

using Names = std::vector<std::string>;

struct Handling {
  toml::Fields keys;
  // They run in this order, so that the first see every answer, and the last know who is calling.
  Names response_plugins;
  Names guards;
  Names request_plugins;
  // Those of its plugins too.
  std::set<std::string> upstreams;
  bool is_proxy = false;
  // Whether it answers every request with 400 or more.
  bool is_blocking = false;
  // The status of an answer that has no body of its own, or 0.
  int fixed_status = 0;
  // Whether it uses `${param.rest}`, which a `prefix` lacks.
  bool names_rest = false;
  // The answer where there is no file, unless that is a plain 404.
  toml::Fields missing_file;
  // For a route that has a `prefix`: what may take the place of its `rewrite`, or empty.
  std::string replace_prefix;

  Names plugins() const;
  // In place of any other action.
  void answer(int status, const toml::Fields& more = {});
};

// For a walk that has ended.
Handling handling_of(Walk& walk);

// The keys of a `respond` that gives this reply. Throws Unsupported.
toml::Fields respond_keys_for(const Reply& reply, Walk& walk);

// As the strings of templates. They throw Unsupported.
std::string url_spelling(const Text& url, Request& request);
std::string path_spelling(const Target& target, Request& request);

}  // namespace waypost::nginx
