#include "plugins/compress/negotiation.h"

#include "waypost/http/syntax.h"

namespace waypost::plugins {

const Encoding* choose_encoding(const http::Headers& request, std::span<const Encoding> offered) {
  const Encoding* best = nullptr;
  int best_weight = 0;
  for (const Encoding& encoding : offered) {
    const int weight = http::coding_weight(encoding.name, request);
    if (weight <= best_weight) continue;
    best = &encoding;
    best_weight = weight;
  }
  return best != nullptr && best_weight >= http::coding_weight("identity", request) ? best
                                                                                    : nullptr;
}

}  // namespace waypost::plugins
