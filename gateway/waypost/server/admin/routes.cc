#include "waypost/server/admin/routes.h"

#include "waypost/server/admin/status_page.h"

namespace waypost::server {

AdminRoutes::AdminRoutes(Sources sources)
    : sources_(std::move(sources)),
      inspector_(sources_.loop),
      scraper_(sources_.loop, sources_.metrics),
      upstreams_(sources_.loop, sources_.discovery) {}

std::vector<AdminRoute> AdminRoutes::list() {
  using http::Method;
  using Head = http::RequestHead;
  return {
      {Method::kGet, "/healthz", AdminAccess::kOpen,
       [](const Head&, const AdminReply& reply) {
         reply({200, "ok\n"});
       }},
      {Method::kGet, "/readyz", AdminAccess::kOpen,
       [this](const Head&, const AdminReply& reply) {
         reply(sources_.is_ready() ? AdminAnswer{200, "ready\n"} : AdminAnswer{503, "draining\n"});
       }},
      {Method::kGet, "/metrics", AdminAccess::kOpen,
       [this](const Head& head, const AdminReply& reply) { scraper_.scrape(head, reply); }},
      {Method::kGet, "/", AdminAccess::kSignIn,
       [](const Head&, const AdminReply& reply) { reply(status_page()); }},
      {Method::kGet, "/status", AdminAccess::kGuarded,
       [this](const Head& head, const AdminReply& reply) {
         inspector_.status(
             table(),
             {started_, sources_.is_ready(), sources_.reloader->last(), sources_.certificates},
             std::string(head.query()), reply);
       }},
      {Method::kGet, "/routes", AdminAccess::kGuarded,
       [this](const Head&, const AdminReply& reply) { inspector_.routes(table(), reply); }},
      {Method::kGet, "/explain", AdminAccess::kGuarded,
       [this](const Head& head, const AdminReply& reply) {
         inspector_.explain(table(), std::string(head.query()), reply);
       }},
      {Method::kGet, "/upstreams", AdminAccess::kGuarded,
       [this](const Head& head, const AdminReply& reply) {
         const Result<const telemetry::Window*> window = read_upstreams_query(head.query());
         reply(window ? AdminAnswer{200, upstreams_.json(**window), "application/json"}
                      : AdminAnswer::problem(400, window.error().message));
       }},
      {Method::kGet, "/requests", AdminAccess::kGuarded,
       [this](const Head& head, const AdminReply& reply) {
         inspector_.requests(sources_.recent_requests, std::string(head.query()), reply);
       }},
      {Method::kPost, "/cache/purge", AdminAccess::kGuarded,
       [this](const Head& head, const AdminReply& reply) {
         inspector_.purge(table(), std::string(head.query()), reply);
       }},
      {Method::kPost, "/reload", AdminAccess::kGuarded,
       [this](const Head&, const AdminReply& reply) {
         sources_.reloader->reload([reply](const ReloadResult& result) {
           reply({result.succeeded ? 200 : 400, result.report});
         });
       }},
  };
}

}  // namespace waypost::server
