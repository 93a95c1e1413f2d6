#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

struct evp_mac_ctx_st;

namespace waypost::net {

// A hash under a secret, for a table whose keys clients choose: none can aim at a slot. Used by one
// thread at a time. Its functions throw if OpenSSL fails.
class SipHash {
 public:
  using Secret = std::array<unsigned char, 16>;
  static Secret random_secret();

  explicit SipHash(const Secret& secret);
  // The halves are independent.
  std::array<uint64_t, 2> operator()(std::string_view text);

 private:
  Secret secret_;
  std::unique_ptr<evp_mac_ctx_st, void (*)(evp_mac_ctx_st*)> mac_;
};

}  // namespace waypost::net
