#pragma once

#include <cstdint>
#include <string>

#include "waypost/base/result.h"
#include "waypost/net/tls/context.h"

namespace waypost::kubernetes {

// How to reach an API server, and who to be there.
struct Access {
  std::string host;
  uint16_t port = 0;
  std::string authority;
  // For a server behind a proxy: what goes before each path.
  std::string path_prefix;
  // Nothing for plain text.
  std::optional<net::TlsClient::Options> tls;
  std::string token;
  // In place of `token`. It is read for each request, since tokens rotate.
  std::string token_file;
};

// By the current context of a kubeconfig file, or with no path by the pod's service account.
Result<Access> read_access(const std::string& kubeconfig);

}  // namespace waypost::kubernetes
