#include "waypost/nginx/site/sections.h"

#include <algorithm>
#include <set>
#include <vector>

#include "waypost/base/text.h"
#include "waypost/config/wording.h"
#include "waypost/http/syntax.h"
#include "waypost/net/address.h"
#include "waypost/nginx/syntax/units.h"
#include "waypost/nginx/table/toml.h"

namespace waypost::nginx {
namespace {

// It is also how long a stalled client or a plugin may take.
constexpr uint64_t kLeastIdleTimeout = 5000;

// The first of them counts for all.
template <typename Work>
void for_whole_table(Translation& translation, std::string_view name, Work work) {
  const Directives all = all_named(translation.http, name);
  for (const Directive* one : all) {
    translation.report.attempt(*one, [&] {
      if (one->arguments != all.front()->arguments)
        throw Unsupported("a table has one for all, and takes that at " +
                          all.front()->place.to_string());
      work(*one);
    });
  }
}

toml::Fields server_section(Translation& translation) {
  toml::Fields keys;
  for_whole_table(translation, "worker_processes", [&](const Directive& workers) {
    if (workers.argument(0) != "auto")
      keys.set("workers", std::to_string(number_in(workers.argument(0), 1, 1024)));
  });
  const RealIp& source = translation.real_ip;
  std::set<std::string> trusted;
  for (const Directive* proxy : all_named(translation.http, "set_real_ip_from")) {
    translation.report.attempt(*proxy, [&] {
      const auto block = net::IpNetwork::parse(proxy->argument(0));
      if (!block) throw Unsupported(block.error().message);
      if (source.is_from_proxy_protocol())
        throw Unsupported("every PROXY header is believed, so let only your load balancer in");
      if (!http::is_token(source.header)) throw Unsupported("its header has no valid name");
      trusted.insert(toml::string(proxy->argument(0)));
    });
  }
  for (const char* name : {"real_ip_header", "real_ip_recursive"})
    for_whole_table(translation, name, [](const Directive&) {});
  if (trusted.empty()) return keys;
  keys.set("trusted_proxies", toml::list(std::vector(trusted.begin(), trusted.end())));
  toml::Fields client{{"header", toml::string(source.header)}};
  if (!source.is_recursive) client.set("recursive", "false");
  keys.set("client_ip", toml::table(client));
  return keys;
}

toml::Fields limits_section(Translation& translation) {
  toml::Fields keys;
  for_whole_table(translation, "client_header_timeout", [&](const Directive& timeout) {
    keys.set("head_timeout", toml::string(duration_spelling(
                                 std::max<uint64_t>(milliseconds_in(timeout.argument(0)), 1))));
  });
  for_whole_table(translation, "keepalive_timeout", [&](const Directive& timeout) {
    const uint64_t length = milliseconds_in(timeout.argument(0));
    if (length < kLeastIdleTimeout)
      throw Unsupported("`idle_timeout` also limits other waits, for which this is too short");
    keys.set("idle_timeout", toml::string(duration_spelling(length)));
  });
  return keys;
}

toml::Fields dns_section(Translation& translation) {
  toml::Fields keys;
  for_whole_table(translation, "resolver", [&](const Directive& resolver) {
    if (!translation.uses_resolver)
      return translation.report.note(resolver, "is left out: no upstream needs it");
    std::vector<std::string> servers;
    for (const std::string& server : resolver.arguments) {
      if (is_one_of('=', server)) continue;
      if (!net::IpAddress::parse(server) && !net::SocketAddress::parse(server))
        throw Unsupported(config::quote(server) + " is not an IP address");
      servers.push_back(toml::string(server));
    }
    keys.set("servers", toml::list(servers));
  });
  return keys;
}

void report_differences(Translation& translation) {
  Report& report = translation.report;
  for (const Directive* log : all_named(translation.http, "access_log")) {
    if (log->argument(0) != "off" && log->argument(0) != "/dev/stdout")
      report.warn(
          *log, "is not carried over: the log goes to standard output, unless [log] names a file");
  }
  for (const Directive* protocols : all_named(translation.http, "ssl_protocols")) {
    const std::set<std::string> named(protocols->arguments.begin(), protocols->arguments.end());
    if (named != std::set<std::string>{"TLSv1.2", "TLSv1.3"})
      report.warn(*protocols, "is not carried over: Waypost speaks TLS 1.2 and 1.3");
  }
  for (const Directive* type : all_named(translation.http, "default_type")) {
    const bool is_for_files = type->argument(0) != "application/octet-stream" &&
                              translation.http.own("default_type") == type;
    if (is_for_files)
      report.warn(*type, "does not apply to files, whose default is application/octet-stream");
  }
}

std::string section(std::string_view name, const toml::Fields& keys) {
  return keys.empty() ? "" : "\n[" + std::string(name) + "]\n" + toml::lines(keys);
}

}  // namespace

void check_client_addresses(Translation& translation) {
  if (translation.real_ip.is_from_proxy_protocol()) return;
  for (const Directive* listen : all_named(translation.http, "listen")) {
    if (std::ranges::count(listen->arguments, "proxy_protocol") == 0) continue;
    translation.address_doubt = listen;
    translation.report.warn(
        *listen, "is carried over, but its PROXY header then gives the client's address");
  }
}

std::string sections_of(Translation& translation, bool has_guards) {
  report_differences(translation);
  std::string text = section("server", server_section(translation)) +
                     section("limits", limits_section(translation)) +
                     section("dns", dns_section(translation));
  if (!has_guards) return text;
  return text +
         "\n# As in nginx, a guard on /admin/ covers neither /Admin/ nor /admin. Take this out "
         "unless\n"
         "# every backend tells such paths apart.\n[routing]\nexact_paths = true\n";
}

}  // namespace waypost::nginx
