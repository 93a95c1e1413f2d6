#include "waypost/net/sip_hash.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <bit>
#include <stdexcept>

namespace waypost::net {
namespace {

void require_hash(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL could not hash a key");
}

EVP_MAC_CTX* new_siphash() {
  const std::unique_ptr<EVP_MAC, decltype(&EVP_MAC_free)> algorithm(
      EVP_MAC_fetch(nullptr, "SIPHASH", nullptr), EVP_MAC_free);
  return algorithm ? EVP_MAC_CTX_new(algorithm.get()) : nullptr;
}

}  // namespace

SipHash::Secret SipHash::random_secret() {
  Secret secret{};
  require_hash(RAND_bytes(secret.data(), static_cast<int>(secret.size())) == 1);
  return secret;
}

SipHash::SipHash(const Secret& secret) : secret_(secret), mac_(new_siphash(), EVP_MAC_CTX_free) {
  require_hash(mac_ != nullptr);
}

std::array<uint64_t, 2> SipHash::operator()(std::string_view text) {
  std::array<unsigned char, 16> result{};
  size_t size = 0;
  const auto* bytes = reinterpret_cast<const unsigned char*>(text.data());
  require_hash(EVP_MAC_init(mac_.get(), secret_.data(), secret_.size(), nullptr) == 1 &&
               EVP_MAC_update(mac_.get(), bytes, text.size()) == 1 &&
               EVP_MAC_final(mac_.get(), result.data(), &size, result.size()) == 1);
  return std::bit_cast<std::array<uint64_t, 2>>(result);
}

}  // namespace waypost::net
