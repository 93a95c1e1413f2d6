#include <string>
#include <utility>

#include "waypost/config/reader.h"

namespace waypost::config {
namespace {

routing::Claim read_claim(const Value& value, std::string_view name) {
  routing::Claim claim{.name = std::string(name)};
  if (value.is_string()) {
    claim.text = value.string().value_or("");
    return claim;
  }
  claim.text = value.json_template().value_or(routing::Template()).constant_text();
  if (value.is_table()) {
    claim.kind = routing::Claim::Kind::kObject;
    claim.members = value.claims();
  } else if (value.is_list()) {
    claim.kind = routing::Claim::Kind::kList;
    for (const Value& member : value.list()) claim.members.push_back(read_claim(member, ""));
  }
  return claim;
}

}  // namespace

routing::Claims Value::claims() const {
  routing::Claims all;
  for (const Value& entry : table().entries()) all.push_back(read_claim(entry, entry.key()));
  return all;
}

}  // namespace waypost::config
