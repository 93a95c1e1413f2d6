#pragma once

#include <cstdlib>
#include <iomanip>
#include <iostream>
#include <string_view>

// A broken property aborts, which makes libFuzzer keep the input.
namespace waypost::fuzz {

inline void require(bool holds, std::string_view property, std::string_view evidence = "") {
  if (holds) return;
  std::cerr << "Broken property: " << property << '\n' << evidence << '\n';
  std::abort();
}

inline void require_same(std::string_view a, std::string_view b, std::string_view property) {
  if (a == b) return;
  std::cerr << std::quoted(a) << "\ndiffers from\n" << std::quoted(b) << '\n';
  require(false, property);
}

}  // namespace waypost::fuzz
