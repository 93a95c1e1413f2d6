#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace waypost::http {

// The methods that the gateway knows. Any other is kOther, and is still routed by its name.
enum class Method : uint8_t {
  kGet,
  kHead,
  kPost,
  kPut,
  kDelete,
  kPatch,
  kOptions,
  kTrace,
  kConnect,
  kOther,
};
inline constexpr size_t kMethodCount = static_cast<size_t>(Method::kOther) + 1;

// Letter case counts.
Method method_from_name(std::string_view name);

// "OTHER" for kOther.
std::string_view method_name(Method method);

// Whether it only reads (RFC 9110, section 9.2.1).
constexpr bool is_safe(Method method) {
  return method == Method::kGet || method == Method::kHead || method == Method::kOptions ||
         method == Method::kTrace;
}

// Whether sending a request twice has the effect of sending it once (RFC 9110, section 9.2.2).
bool is_idempotent(Method method);

}  // namespace waypost::http
