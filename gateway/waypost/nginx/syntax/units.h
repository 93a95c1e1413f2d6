#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Each throws Unsupported for a text that is no such thing.
namespace waypost::nginx {

// "1h 30m", or a number of seconds.
uint64_t milliseconds_in(std::string_view text);
// "10m", or a number of bytes.
uint64_t bytes_in(std::string_view text);
uint64_t number_in(std::string_view text, uint64_t least, uint64_t most);

// As a route table writes them.
std::string duration_spelling(uint64_t milliseconds);
std::string size_spelling(uint64_t bytes);

}  // namespace waypost::nginx
