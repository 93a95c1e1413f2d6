#pragma once

#include <openssl/evp.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "waypost/plugin/plugin.h"

namespace waypost::plugins::rate_limit {

// Whose bucket a request draws on. The kind keeps text that a client chose apart from addresses.
struct Key {
  enum class Kind : uint8_t { kAddress, kText };

  Kind kind;
  // Lasts as long as the request.
  std::string_view bytes;
};

// The client's address, where the template has nothing of the request to go by. There and in
// `${client_ip}`, an IPv6 address is cut down to its first `ipv6_prefix` bits.
Key key_of(plugin::Context& context, const routing::Template& text, unsigned ipv6_prefix);

// SHA-256, on which all gateways agree, and which keeps API keys and the like out of Redis.
class SharedHasher {
 public:
  // Hashers with different scopes share no result.
  explicit SharedHasher(std::string scope);
  // In hexadecimal.
  std::string hash(const Key& key);

 private:
  std::string scope_;
  std::unique_ptr<EVP_MD, decltype(&EVP_MD_free)> algorithm_;
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> digest_;
};

// The name by which Redis knows a script.
std::string sha1_hex(std::string_view text);

}  // namespace waypost::plugins::rate_limit
