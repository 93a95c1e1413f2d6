#include "waypost/server/admin/upstreams_report.h"

#include "waypost/base/json_writer.h"

namespace waypost::server {
namespace {

void write_server(JsonWriter& json, const upstream::Member& member,
                  const upstream::Health& health) {
  const upstream::Server& server = *member.server;
  const char* state = server.is_ejected() ? "ejected" : "up";
  if (!server.passes_checks()) state = "down";
  if (member.is_draining) state = "draining";
  json.begin_object();
  json.member("address", server.label());
  json.member("host", member.authority);
  json.member("weight", member.weight);
  json.member("backup", member.is_backup);
  json.member("healthy", server.is_healthy());
  json.member("state", state);
  json.member("reason", or_null(health.fault_of(server)));
  json.member("in_flight", server.in_flight());
  json.end_object();
}

}  // namespace

std::string upstreams_report(const upstream::Discovery& discovery) {
  std::string text;
  JsonWriter json(text, JsonLayout::kIndented);
  json.begin_object().key("upstreams").begin_array();
  for (const std::shared_ptr<upstream::Cluster>& cluster : discovery.clusters()) {
    json.begin_object().member("name", cluster->settings().name).key("servers").begin_array();
    for (const upstream::Member& member : cluster->members())
      write_server(json, member, discovery.health());
    json.end_array().end_object();
  }
  json.end_array().end_object();
  return text + '\n';
}

}  // namespace waypost::server
