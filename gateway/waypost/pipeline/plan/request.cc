#include "waypost/pipeline/plan/request.h"

#include <algorithm>

namespace waypost::pipeline {

void Request::reset() {
  arena.reset();
  http::clear(head);
  route = nullptr;
  branch.reset();
  consumer = {};
  claims.clear();
  if (cache.cache != nullptr) cache = {};
  onward_path = {};
  objections = {};
  findings = {};
}

void Request::retarget(std::string_view path, std::string_view query) {
  if (!path.empty()) onward_path = path;
  if (query != plan.request.query) {
    plan.request.query = query;
    target = arena.join({target.substr(0, target.find('?')), query.empty() ? "" : "?", query});
  }
  head.target =
      onward_path.empty() ? target : arena.join({onward_path, query.empty() ? "" : "?", query});
}

routing::Variables Request::variables() const {
  return {.request = &plan.request,
          .parameters = plan.match.parameters,
          .rest = plan.match.rest,
          .scheme = origin.scheme,
          .version = plan.version,
          .client_ip = origin.client_ip,
          .request_id = origin.request_id,
          .consumer = consumer,
          .identity = this};
}

const routing::Claim* Request::claim(std::string_view name) const {
  for (size_t i = claims.size(); i-- > 0;) {
    if (const routing::Claim* found = routing::find_claim(*claims[i], name)) return found;
  }
  return nullptr;
}

std::string_view Request::client_cert(std::string_view field) const {
  if (peer.tls == nullptr) return {};
  const net::PeerCertificate& certificate = peer.tls->peer_certificate();
  if (field == "subject") return certificate.subject;
  return field == "san" ? certificate.san : certificate.fingerprint;
}

}  // namespace waypost::pipeline
