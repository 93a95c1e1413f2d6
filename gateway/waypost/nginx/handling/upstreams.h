#pragma once

#include <optional>
#include <string>

#include "waypost/nginx/handling/handling.h"

namespace waypost::nginx {

// The URL of a `proxy_pass` or a `grpc_pass`.
struct Backend {
  // Throws Unsupported.
  static Backend of(const Directive& pass, Walk& walk);

  // An upstream's name, "host:port" or "unix:PATH".
  std::string address;
  // What nginx sends as Host.
  std::string host;
  bool has_tls = false;
  bool is_grpc = false;
  // What follows the address.
  Text rest;
};

// Gives the name of the [upstream.NAME] for it. Throws Unsupported.
std::string define_upstream(const Backend& backend, Walk& walk, const toml::Fields& more = {});

}  // namespace waypost::nginx
