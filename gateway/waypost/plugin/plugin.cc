#include "waypost/plugin/plugin.h"

namespace waypost::plugin {

std::optional<std::string_view> Context::expand(const routing::Template& text,
                                                routing::Escaping escaping) {
  return text.expand(variables(), escaping, arena());
}

void Context::set_claim(std::string_view name, std::string_view value) {
  add_claims(std::make_shared<routing::Claims>(
      1, routing::Claim{.name = std::string(name), .text = std::string(value)}));
}

Plugin::~Plugin() = default;

}  // namespace waypost::plugin
