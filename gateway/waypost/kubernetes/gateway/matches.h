#pragma once

#include "waypost/kubernetes/api/json.h"
#include "waypost/routing/rule.h"

// One of a rule's `matches`, as a Rule that ranks as the Gateway API has it. It has no host or
// listener yet. These throw Unsupported.
namespace waypost::kubernetes {

routing::Rule read_http_match(const Json& match);
routing::Rule read_grpc_match(const Json& match);
// Of an HTTPRoute's match.
bool is_prefix_match(const Json& match);

// With whatever may not stand in a URL's path percent-encoded.
std::string encoded_path(std::string_view path);

}  // namespace waypost::kubernetes
