#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "waypost/nginx/model/translation.h"
#include "waypost/nginx/table/toml.h"

namespace waypost::nginx {

// One address, and which server gets each host there.
struct Listener {
  // The server that gets a host, which may be a `*.suffix`.
  const Scope& server_for(const std::string& host) const;

  std::string name;
  toml::Fields keys;
  uint16_t port = 0;
  bool has_tls = false;
  // In the order of the file.
  std::vector<const Scope*> servers;
  const Scope* default_server = nullptr;
  std::map<std::string, const Scope*> hosts;
  // The servers whose demand for a client's certificate is lost.
  std::set<const Scope*> closed;
  // Whether the default server gets the requests of a guarded one whose names cannot be written.
  bool is_default_closed = false;
};

std::vector<Listener> listeners_of(Translation& translation);

}  // namespace waypost::nginx
