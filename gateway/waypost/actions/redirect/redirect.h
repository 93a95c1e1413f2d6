#pragma once

#include <cstdint>

#include "waypost/config/routes/action_type.h"
#include "waypost/pipeline/plan/outcome.h"

namespace waypost::actions {

// Sends the client to another URL.
struct Redirect final : pipeline::Action {
  pipeline::Outcome settle(pipeline::Request& request, answers::Answer& answer) const override;
  std::string summary() const override;
  void write_json(JsonWriter& json, const config::Redactor& redactor) const override;
  void add_digests(config::KeyDigests& digests) const override;
  std::optional<int> fixed_status() const override { return status; }
  const routing::Template* new_target() const override { return &to; }

  uint16_t status = 308;
  bool keep_query = false;
  // For Escaping::kUrl.
  routing::Template to;
};

config::ActionType redirect_type();

}  // namespace waypost::actions
