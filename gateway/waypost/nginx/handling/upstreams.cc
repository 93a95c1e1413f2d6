#include "waypost/nginx/handling/upstreams.h"

#include <algorithm>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/config/sections/addresses.h"
#include "waypost/config/wording.h"
#include "waypost/nginx/syntax/units.h"

namespace waypost::nginx {
namespace {

constexpr std::string_view kUnixScheme = "unix:";

// As a table writes it.
std::string server_address(std::string address, uint16_t usual_port) {
  if (address.starts_with(kUnixScheme) && address.size() > kUnixScheme.size()) return address;
  if (address.ends_with(']') || address.find(':') == std::string::npos)
    address += ':' + std::to_string(usual_port);
  // To connect to every address is to connect to this host.
  if (address.starts_with("0.0.0.0:")) address.replace(0, address.find(':'), "127.0.0.1");
  const auto server = config::parse_server_url("http://" + address);
  if (!server)
    throw Unsupported(config::quote(address) + " is no server: " + server.error().message);
  return address;
}

class UpstreamBlock {
 public:
  explicit UpstreamBlock(Walk& walk) : walk_(walk), report_(walk.translation.report) {}

  toml::Fields read(const Directive& block) {
    for (const Directive& directive : block.block) {
      walk_.translation.count_step(directive);
      report_.attempt(directive, [&] { read_directive(directive); });
    }
    if (servers_.empty()) throw Unsupported("its upstream has no server");
    toml::Fields all{{"servers", toml::list(servers_)}};
    all.set_all(keys_);
    return all;
  }

 private:
  void read_directive(const Directive& directive) {
    const std::string& name = directive.name;
    if (name == "server") return read_server(directive);
    if (name == "least_conn") return keys_.set("balance", toml::string("least_request"));
    if (name == "ip_hash" || name == "hash") {
      const Text key =
          walk_.variables.evaluate(name == "hash" ? directive.argument(0) : "$remote_addr");
      if (key.is_constant()) throw Unsupported("its key is the same for every request");
      keys_.set_all({{"balance", toml::string("hash")}, {"hash_on", walk_.request.spelling(key)}});
    } else if (name == "zone" || name.starts_with("keepalive") || name == "random") {
      report_.note(directive, "tunes nginx itself, and is left out");
    } else if (name != "ntlm") {
      throw Unsupported(name == "include" ? "its file cannot be read"
                                          : "Waypost has no counterpart");
    }
  }

  void read_server(const Directive& directive) {
    toml::Fields server{
        {"address", toml::string(server_address(std::string(directive.argument(0)), 80))}};
    for (size_t i = 1; i < directive.arguments.size(); ++i) {
      std::string_view value = directive.arguments[i];
      const std::string_view option = take_until(value, '=');
      if (option == "weight") {
        server.set("weight", std::to_string(number_in(value, 1, config::kMaxWeight)));
      } else if (option == "backup" || option == "down" || option == "drain") {
        server.set(option == "backup" ? "backup" : "drain", "true");
      } else if (option == "resolve") {
        walk_.translation.uses_resolver = true;
      } else if (option == "max_fails" || option == "fail_timeout") {
        report_.note(directive,
                     "has limits for failures, which give way to `eject` and its defaults");
      } else {
        report_.warn(directive, "loses its " + config::quote(option) +
                                    ", for which Waypost has no counterpart");
      }
    }
    const bool is_plain = std::next(server.begin()) == server.end();
    servers_.push_back(is_plain ? server.begin()->second : toml::table(server));
  }

  Walk& walk_;
  Report& report_;
  Names servers_;
  toml::Fields keys_;
};

toml::Fields tls_keys(const Backend& backend, Walk& walk) {
  const Scope& scope = walk.scope();
  toml::Fields tls;
  const auto add_file = [&](std::string_view key, std::string_view directive) {
    if (const Directive* file = scope.find(directive))
      tls.set(key, toml::string(walk.translation.path_of(file->argument(0))));
  };
  if (scope.is_on("proxy_ssl_verify") && !backend.is_grpc) {
    add_file("ca", "proxy_ssl_trusted_certificate");
  } else if (!scope.is_on("grpc_ssl_verify")) {
    tls.set("verify", "false");
  }
  if (const Directive* name = scope.find("proxy_ssl_name");
      name != nullptr && name->argument(0) != "$proxy_host") {
    const Text text = walk.request.resolved(walk.variables.evaluate(name->argument(0)));
    if (!text.is_constant())
      throw Unsupported("the name in its certificate depends on the request");
    tls.set("server_name", toml::string(text.start()));
  } else if (walk.translation.upstream_named(backend.address) != nullptr) {
    tls.set("server_name", toml::string(backend.address));
  }
  add_file("cert", "proxy_ssl_certificate");
  add_file("key", "proxy_ssl_certificate_key");
  return tls;
}

}  // namespace

Backend Backend::of(const Directive& pass, Walk& walk) {
  Text url = walk.variables.evaluate(pass.argument(0));
  if (!url.empty() && url.pieces().front().variable == "scheme")
    url = walk.request.resolved(Text::variable("scheme")).append(url.without_first());
  Backend backend{.is_grpc = pass.name == "grpc_pass"};
  std::string_view start = url.start();
  const size_t scheme_end = start.find("://");
  const std::string scheme = lowercase(start.substr(0, scheme_end));
  if (scheme_end != std::string_view::npos) start.remove_prefix(scheme_end + 3);
  if (scheme != "http" && scheme != "https" && !backend.is_grpc && !start.empty())
    throw Unsupported(R"(its URL starts with neither "http://" nor "https://")");
  backend.has_tls = scheme == "https" || scheme == "grpcs";

  const bool is_unix = start.starts_with(kUnixScheme);
  const size_t end = is_unix ? start.find(':', kUnixScheme.size()) : start.find_first_of("/?");
  backend.address = start.substr(0, end);
  backend.host = is_unix ? "localhost" : backend.address;
  if (backend.host.ends_with(backend.has_tls ? ":443" : ":80"))
    backend.host.resize(backend.host.rfind(':'));
  start.remove_prefix(std::min(start.size(), backend.address.size() + (is_unix ? 1 : 0)));
  backend.rest = url.trimmed(url.start().size() - start.size());

  const std::string next = backend.rest.empty() ? "" : backend.rest.pieces().front().variable;
  const bool is_path =
      next.empty() || next == "uri" || next == "path" || next.starts_with("param.");
  if (backend.address.empty() || backend.address.ends_with(':') || backend.address.ends_with('.') ||
      !is_path)
    throw Unsupported("an upstream's address cannot come from the request");
  return backend;
}

std::string define_upstream(const Backend& backend, Walk& walk, const toml::Fields& more) {
  toml::Fields keys;
  std::string_view name = backend.host;
  if (const Directive* block = walk.translation.upstream_named(backend.address)) {
    keys = UpstreamBlock(walk).read(*block);
  } else {
    keys.set("servers",
             '[' + toml::string(server_address(backend.address, backend.has_tls ? 443 : 80)) + ']');
    if (name.starts_with("127.0.0.1:") || name.starts_with("0.0.0.0:"))
      name.remove_prefix(name.find(':'));
  }
  if (backend.is_grpc) keys.set("protocol", toml::string("http2"));
  if (backend.has_tls) keys.set("tls", toml::table(tls_keys(backend, walk)));
  keys.set_all(more);
  return walk.translation.upstreams.add((name.starts_with(':') ? "local" : "") + std::string(name),
                                        keys, backend.address);
}

}  // namespace waypost::nginx
