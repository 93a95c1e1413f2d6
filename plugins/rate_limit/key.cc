#include "plugins/rate_limit/key.h"

#include <openssl/sha.h>

#include <algorithm>

#include <span>
#include <stdexcept>
#include <utility>

#include "waypost/base/escape.h"
#include "waypost/base/text.h"

namespace waypost::plugins::rate_limit {
namespace {

void require_openssl(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL could not hash a key");
}

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string hex_of(std::span<const unsigned char> bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  text.reserve(bytes.size() * 2);
  for (const unsigned char byte : bytes) {
    text += kDigits[byte / 16U];
    text += kDigits[byte % 16U];
  }
  return text;
}

// One spelling for all that a backend may take for the same path.
routing::RequestPath in_usual_spelling(const routing::RequestPath& path, bool is_exact,
                                       Arena& arena) {
  static constexpr ByteSet kBareBytes([](char c) { return !is_one_of(c, "%\\#?"); });
  const routing::RequestPath read = path.has_loose_reading() ? path.loose_reading(arena) : path;
  std::string_view decoded = read.decoded();
  if (!is_exact) {
    decoded = read.folded(routing::Folding::kAll, arena).decoded();
    if (decoded.size() > 1 && decoded.ends_with('/')) decoded.remove_suffix(1);
  }
  ArenaText text(arena);
  append_percent_encoded(text, decoded, kBareBytes);
  return routing::RequestPath::parse(text.view(), arena);
}

// 64:ff9b::/96, from which a translator speaks for the whole of IPv4 (RFC 6052).
bool is_translated_v4(const net::IpAddress& address) {
  constexpr std::array<uint8_t, 12> kPrefix = {0x00, 0x64, 0xFF, 0x9B};
  return std::ranges::equal(kPrefix, std::span(address.bytes()).first(kPrefix.size()));
}

// An IPv6 client has a whole network, and may use a new address of it for each request.
net::IpAddress network_of(const net::IpAddress& client, unsigned ipv6_prefix) {
  if (client.is_v4() || is_translated_v4(client)) return client;
  net::IpAddress::Bytes bytes = client.bytes();
  for (uint8_t& byte : bytes) {
    const unsigned kept = std::min(ipv6_prefix, 8U);
    byte &= static_cast<uint8_t>(0xFF00U >> kept);
    ipv6_prefix -= kept;
  }
  return net::IpAddress(bytes);
}

std::string_view key_text(plugin::Context& context, const routing::Template& text,
                          const net::IpAddress& client) {
  routing::Variables variables = context.variables();
  net::IpAddress::Text storage;
  if (!client.is_v4()) variables.client_ip = client.format(storage);
  routing::Request request = *variables.request;
  if (text.uses_path())
    request.path = in_usual_spelling(request.path, context.has_exact_paths(), context.arena());
  variables.request = &request;
  if (text.uses_rest() && !variables.rest.empty()) {
    const auto rest = routing::RequestPath::parse(variables.rest, context.arena());
    variables.rest = in_usual_spelling(rest, context.has_exact_paths(), context.arena()).forward();
    if (variables.rest == "/" && !context.has_exact_paths()) variables.rest = {};
  }
  return text.expand(variables, routing::Escaping::kText, context.arena()).value_or("");
}

}  // namespace

Key key_of(plugin::Context& context, const routing::Template& text, unsigned ipv6_prefix) {
  const net::IpAddress client = network_of(context.client_address(), ipv6_prefix);
  const std::string& literals = text.constant_text();
  if (!text.is_constant()) {
    const std::string_view value = key_text(context, text, client);
    if (value.size() > literals.size()) return {Key::Kind::kText, value};
  } else if (!literals.empty()) {
    return {Key::Kind::kText, literals};
  }
  const net::IpAddress::Bytes& address = client.bytes();
  return {Key::Kind::kAddress,
          context.arena().copy({reinterpret_cast<const char*>(address.data()), address.size()})};
}

SharedHasher::SharedHasher(std::string scope)
    : scope_(std::move(scope)),
      algorithm_(EVP_MD_fetch(nullptr, "SHA256", nullptr), EVP_MD_free),
      digest_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  require_openssl(algorithm_ && digest_);
  scope_ += '\0';
}

std::string SharedHasher::hash(const Key& key) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> result{};
  require_openssl(EVP_DigestInit_ex(digest_.get(), algorithm_.get(), nullptr) == 1 &&
                  EVP_DigestUpdate(digest_.get(), scope_.data(), scope_.size()) == 1 &&
                  EVP_DigestUpdate(digest_.get(), &key.kind, sizeof key.kind) == 1 &&
                  EVP_DigestUpdate(digest_.get(), key.bytes.data(), key.bytes.size()) == 1 &&
                  EVP_DigestFinal_ex(digest_.get(), result.data(), nullptr) == 1);
  return hex_of(std::span(result).first(result.size() / 2));
}

std::string sha1_hex(std::string_view text) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> result{};
  require_openssl(SHA1(bytes_of(text), text.size(), result.data()) != nullptr);
  return hex_of(result);
}

}  // namespace waypost::plugins::rate_limit
