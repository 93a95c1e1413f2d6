#include "waypost/nginx/handling/addresses.h"

#include <algorithm>

#include "waypost/config/wording.h"
#include "waypost/net/address.h"

namespace waypost::nginx {
namespace {

using net::IpNetwork;

constexpr unsigned kAddressBits = 128;
constexpr unsigned kBitsBeforeV4 = 96;

std::string block_spelling(const net::IpAddress& first, unsigned prefix_bits) {
  if (prefix_bits == kAddressBits) return first.to_string();
  return first.to_string() + '/' +
         std::to_string(prefix_bits - (first.is_v4() ? kBitsBeforeV4 : 0));
}

// nginx ignores bits that are set past the prefix.
IpNetwork block_in(std::string_view text) {
  const size_t slash = std::min(text.find('/'), text.size());
  const std::optional<net::IpAddress> address = net::IpAddress::parse(text.substr(0, slash));
  const auto bits = IpNetwork::parse((address && !address->is_v4() ? "::" : "0.0.0.0") +
                                     std::string(text.substr(slash)));
  if (!address || !bits)
    throw Unsupported(config::quote(text) + " is not an address or a CIDR block");
  net::IpAddress::Bytes bytes = address->bytes();
  for (unsigned bit = bits->prefix_bits(); bit < kAddressBits; ++bit)
    bytes.at(bit / 8) &= static_cast<uint8_t>(~(0x80U >> bit % 8));
  return *IpNetwork::parse(block_spelling(net::IpAddress(bytes), bits->prefix_bits()));
}

// Adds the parts of `block` that lie in none of `holes`.
void add_remainder(const IpNetwork& block, std::vector<IpNetwork> holes,
                   std::vector<std::string>& parts) {
  const auto covers = [&block](const IpNetwork& hole) {
    return hole.prefix_bits() <= block.prefix_bits() && hole.contains(block.first());
  };
  if (std::ranges::any_of(holes, covers)) return;
  std::erase_if(holes, [&block](const IpNetwork& hole) { return !block.contains(hole.first()); });
  const unsigned bit = block.prefix_bits();
  if (holes.empty()) return parts.push_back(block_spelling(block.first(), bit));
  net::IpAddress::Bytes upper = block.first().bytes();
  upper.at(bit / 8) |= static_cast<uint8_t>(0x80U >> bit % 8);
  for (const net::IpAddress& half : {block.first(), net::IpAddress(upper)}) {
    if (const auto part = IpNetwork::parse(block_spelling(half, bit + 1)))
      add_remainder(*part, holes, parts);
  }
}

}  // namespace

AddressRules address_rules(std::span<const Directive* const> directives) {
  AddressRules rules;
  std::vector<IpNetwork> allowed;
  for (const Directive* directive : directives) {
    const bool is_allowed = directive->name == "allow";
    if (!is_allowed && directive->name != "deny") continue;
    if (directive->argument(0) == "all") {
      rules.admits_others = is_allowed;
      if (is_allowed) rules.allowed.insert(rules.allowed.end(), {"0.0.0.0/0", "::/0"});
      break;
    }
    const IpNetwork block = block_in(directive->argument(0));
    if (is_allowed) {
      allowed.push_back(block);
      rules.allowed.push_back(block_spelling(block.first(), block.prefix_bits()));
    } else {
      add_remainder(block, allowed, rules.denied);
    }
  }
  return rules;
}

}  // namespace waypost::nginx
