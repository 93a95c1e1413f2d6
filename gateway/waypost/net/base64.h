#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace waypost::net {

std::string encode_base64(std::string_view bytes);
// Line breaks are passed over.
std::optional<std::string> decode_base64(std::string_view text);
// With no padding, as JOSE has it.
std::string encode_base64url(std::string_view bytes);

}  // namespace waypost::net
