#include "waypost/nginx/model/catalog.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "waypost/base/text.h"
#include "waypost/config/wording.h"

namespace waypost::nginx {
namespace {

constexpr size_t kAny = SIZE_MAX;

// Where directives may stand, as the first letters of http, server, location, if and except.
struct Form {
  std::string_view places;
  size_t least;
  size_t most;
  std::string_view names;
  bool is_block = false;
};

constexpr auto kCarried = std::to_array<Form>({
    {"h", 0, 0, "http server", true},
    {"h", 1, 1, "upstream", true},
    {"h", 2, 2, "map", true},
    {"hsl", 0, 0, "types", true},
    {"sl", 1, 2, "location", true},
    {"sl", 1, kAny, "if", true},
    {"l", 1, kAny, "limit_except", true},
    {"h", 1, 1, "worker_processes"},
    {"h", 3, 4, "limit_req_zone"},
    {"s", 1, kAny, "listen server_name"},
    {"hs", 1, 1,
     "ssl http2 ssl_certificate ssl_certificate_key ssl_verify_client ssl_client_certificate "
     "client_header_timeout underscores_in_headers"},
    {"hs", 1, kAny, "ssl_protocols"},
    {"sli", 0, 0, "break"},
    {"sli", 1, 2, "return"},
    {"sli", 2, 2, "set"},
    {"sli", 2, 3, "rewrite"},
    {"sl", 2, kAny, "try_files"},
    {"l", 0, 0, "internal"},
    {"l", 1, 1, "alias"},
    {"lie", 1, 1, "proxy_pass grpc_pass"},
    {"hsle", 1, 1, "allow deny auth_basic auth_basic_user_file"},
    {"hsli", 1, 1, "root gzip"},
    {"hsli", 1, 2, "expires"},
    {"hsli", 2, 3, "add_header"},
    {"hsli", 2, kAny, "error_page"},
    {"hslie", 1, kAny, "access_log"},
    {"hsl", 1, 1,
     "client_max_body_size default_type satisfy auth_request gzip_min_length gzip_static "
     "limit_req_status limit_req_dry_run set_real_ip_from real_ip_header real_ip_recursive "
     "proxy_connect_timeout proxy_read_timeout proxy_send_timeout proxy_request_buffering "
     "proxy_intercept_errors proxy_hide_header proxy_pass_header proxy_http_version "
     "proxy_next_upstream_tries proxy_ssl_verify proxy_ssl_trusted_certificate "
     "proxy_ssl_certificate "
     "proxy_ssl_certificate_key proxy_ssl_name proxy_ssl_server_name"},
    {"hsl", 1, 2, "keepalive_timeout proxy_redirect proxy_cookie_path"},
    {"hsl", 2, 2, "proxy_set_header grpc_set_header auth_request_set"},
    {"hsl", 1, 3, "limit_req"},
    {"h", 2, kAny, "proxy_cache_path"},
    {"hsl", 1, 1, "proxy_cache proxy_cache_key"},
    {"hsl", 1, kAny, "proxy_cache_valid proxy_cache_use_stale proxy_cache_bypass proxy_no_cache"},
    {"hsl", 1, kAny, "index gzip_types resolver proxy_next_upstream proxy_cookie_flags"},
});

// In these lists, a `*` stands for any start or end of a name.
constexpr std::string_view kTuning =
    "user pid daemon master_process events worker_* error_log load_module env lock_file pcre_jit "
    "thread_pool timer_resolution sendfile* tcp_* aio* directio* output_buffers postpone_output "
    "reset_timedout_connection lingering_* server_tokens *_hash_max_size *_hash_bucket_size "
    "*_temp_path *_buffer_size *_buffers *_buffers_size proxy_buffering proxy_max_temp_file_size "
    "proxy_temp_file_write_size proxy_socket_keepalive proxy_ssl_session_reuse open_file_cache* "
    "keepalive_requests keepalive_time keepalive_disable chunked_transfer_encoding log_not_found "
    "log_subrequest rewrite_log limit_req_log_level resolver_timeout gzip_vary gzip_proxied "
    "gzip_comp_level gzip_disable gzip_http_version ssl_session_* ssl_prefer_server_ciphers "
    "ssl_dhparam ssl_ecdh_curve absolute_redirect port_in_redirect server_name_in_redirect http2_* "
    "proxy_cache_lock* proxy_cache_revalidate proxy_cache_background_update proxy_cache_min_uses";

// Modules are many, so a name that sounds like a restriction is taken for one.
constexpr std::string_view kRestricting =
    "auth_* *_auth *_auth_* *access* *deny* *allow* secure_link* *security* *waf* SecRule* "
    "DeniedUrl "
    "CheckRule app_protect_* oidc* shib_* testcookie* *_guard* *block* ssl_crl ssl_ocsp "
    "rewrite_by_lua* server_rewrite_by_lua* ssl_*_by_lua* disable_symlinks";
constexpr std::string_view kNotRestricting =
    "auth_delay dav_access *_store_access *_cache_* content_by_lua* log_by_lua* init_* set_by_lua* "
    "*_filter_by_lua* balancer_by_lua*";
// They restrict only from inside a block of their own, or hold no restriction as they are shipped.
constexpr std::string_view kHarmlessIncludes =
    "*_params fastcgi.conf fastcgi-php.conf options-ssl-nginx.conf ssl-params.conf koi-* win-utf";

struct Advice {
  std::string_view names;
  std::string_view reason;
};

constexpr auto kAdvice = std::to_array<Advice>({
    {"fastcgi_* uwsgi_* scgi_* memcached_*",
     "Waypost speaks only HTTP to a backend, and not FastCGI, uwsgi, SCGI or memcached"},
    {"stream mail", "Waypost does not proxy raw TCP, UDP or mail"},
    {"proxy_cache_methods", "only answers to GET are stored"},
    {"proxy_cache_purge", "the admin listener has /cache/purge"},
    {"proxy_ignore_headers", "a cache obeys Cache-Control, Expires, Set-Cookie and Vary"},
    {"slice", "a cache stores only whole answers"},
    {"*_lua* lua_* js_* perl*", "Waypost's scripts have an interface of their own"},
    {"log_format", "the access log has fields of its own, as JSON"},
    {"ssl_ciphers ssl_conf_command", "Waypost chooses its own ciphers"},
    {"ssl_stapling* ssl_trusted_certificate", "Waypost staples no OCSP answers"},
    {"limit_conn* limit_rate*", "see `max_requests` and `rate_limit` for the nearest"},
    {"mirror*", "give the route a `mirror`"},
    {"split_clients", "give the route a `split`"},
    {"stub_status", "the admin listener has /metrics"},
    {"autoindex*", "Waypost lists no folders"},
    {"client_body_timeout send_timeout", "the upstream's `idle` timeout covers a stalled client"},
});

bool is_among(std::string_view name, std::string_view list) {
  while (!list.empty()) {
    std::string_view word = take_until(list, ' ');
    const bool has_any_start = word.starts_with('*');
    const bool has_any_end = word.ends_with('*');
    word = word.substr(has_any_start ? 1 : 0,
                       word.size() - (has_any_start ? 1 : 0) - (has_any_end ? 1 : 0));
    if (name == word || (has_any_start && name.ends_with(word)) ||
        (has_any_end && name.starts_with(word)) ||
        (has_any_start && has_any_end && name.find(word) != std::string_view::npos))
      return true;
  }
  return false;
}

// Null unless it is carried over.
const Form* form_of(std::string_view name) {
  static const auto forms = [] {
    std::map<std::string_view, const Form*> all;
    for (const Form& form : kCarried) {
      for (std::string_view names = form.names; !names.empty();)
        all[take_until(names, ' ')] = &form;
    }
    return all;
  }();
  const auto found = forms.find(name);
  return found == forms.end() ? nullptr : found->second;
}

std::string reason_for(const Directive& directive) {
  if (directive.name == "include")
    return "cannot read " + config::quote(directive.argument(0)) + ": " + directive.arguments[1];
  const auto* const advice = std::ranges::find_if(
      kAdvice, [&](const Advice& one) { return is_among(directive.name, one.names); });
  return std::string(advice != kAdvice.end() ? advice->reason : "Waypost has no counterpart");
}

}  // namespace

void check_form(const Directive& directive, Scope::Kind place) {
  const std::string name = config::quote(directive.name);
  if (directive.name == "include" && directive.is_block)
    throw Fault(directive.place, name + " takes no block");
  const Form* form = form_of(directive.name);
  if (form == nullptr) return;
  if (!is_one_of(std::string_view("hslie")[static_cast<size_t>(place)], form->places)) {
    throw Fault(directive.place,
                name + " is not allowed here" +
                    (place == Scope::Kind::kHttp ? "; it belongs inside a server" : ""));
  }
  const size_t count = directive.arguments.size();
  if (count > form->most || (directive.is_block && !form->is_block))
    throw Fault(directive.place, name + R"( has too many arguments; is a ";" missing?)");
  if (count < form->least) throw Fault(directive.place, name + " has too few arguments");
  if (form->is_block && !directive.is_block)
    throw Fault(directive.place, name + R"( needs a block in "{ }")");
}

bool is_script(std::string_view name) { return is_among(name, "set if rewrite return break"); }

bool is_handler(std::string_view name) {
  return is_among(name, "*_pass content_by_lua* js_content perl stub_status empty_gif echo*");
}

bool is_barrier(const Directive& directive) {
  if (directive.name == "include")
    return !is_among(std::filesystem::path(directive.argument(0)).filename().string(),
                     kHarmlessIncludes);
  std::string_view name = directive.name;
  // That is how a script is written, and says nothing of what it does.
  if (name.ends_with("_by_lua_block")) name.remove_suffix(std::string_view("_block").size());
  return form_of(name) == nullptr && is_among(name, kRestricting) &&
         !is_among(name, kNotRestricting) && !is_among(name, kTuning);
}

bool may_restrict(const Scope& scope) {
  const auto restricts = [](const Directive* one) {
    if (one->name == "return")
      return one->argument(0).starts_with('4') || one->argument(0).starts_with('5');
    return is_among(one->name, "deny auth_basic auth_request internal ssl_verify_client") &&
           one->argument(0) != "off";
  };
  return !scope.barriers.empty() || std::ranges::any_of(scope.directives, restricts) ||
         std::ranges::any_of(scope.children, may_restrict);
}

void report_strangers(const Scope& scope, Report& report) {
  for (const Directive* directive : scope.directives) {
    if (form_of(directive->name) != nullptr) continue;
    const bool is_off = directive->arguments.size() == 1 && directive->argument(0) == "off";
    if (is_barrier(*directive) && !is_off) {
      report.close(*directive, reason_for(*directive));
    } else if (is_among(directive->name, kTuning)) {
      report.note(*directive, "tunes nginx itself, and is left out");
    } else if (is_off && !is_among(directive->name,
                                   "merge_slashes etag proxy_pass_request_* if_modified_since")) {
      report.note(*directive, "is off, and is left out");
    } else {
      report.warn(*directive,
                  fmt::format("is not carried over: {}{}", reason_for(*directive),
                              is_handler(directive->name) ? "; its routes answer 501" : ""));
    }
  }
  for (const Scope& child : scope.children) report_strangers(child, report);
}

}  // namespace waypost::nginx
