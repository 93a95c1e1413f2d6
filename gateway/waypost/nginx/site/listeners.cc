#include "waypost/nginx/site/listeners.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/config/wording.h"
#include "waypost/net/address.h"
#include "waypost/nginx/model/catalog.h"
#include "waypost/nginx/syntax/units.h"
#include "waypost/routing/rule.h"

namespace waypost::nginx {
namespace {

// What the `listen` directives of one address come to.
struct Socket {
  net::SocketAddress address;
  // The first of them, or the server that has none.
  const Directive* directive = nullptr;
  std::vector<const Scope*> servers;
  const Scope* default_server = nullptr;
  bool has_tls = false;
  bool has_proxy_protocol = false;
  // Whether it takes IPv4 as well as IPv6.
  bool is_dual = false;
};

net::SocketAddress listen_address(std::string text) {
  if (std::ranges::all_of(text, is_digit)) text.insert(0, "*:");
  if (!text.starts_with("unix:") && (text.ends_with(']') || !is_one_of(':', text))) text += ":80";
  if (text.starts_with("*:")) text.replace(0, 1, "0.0.0.0");
  const auto address = net::SocketAddress::parse(text);
  if (!address) throw Unsupported(address.error().message);
  return *address;
}

class SocketList {
 public:
  explicit SocketList(Report& report) : report_(report) {}

  void add_server(const Scope& server) {
    if (server.own("listen") == nullptr) join(server, server.directive, "80");
    for (const Directive* listen : server.all_own("listen"))
      report_.attempt(*listen, [&] { add(server, *listen); });
  }

  std::vector<Socket> take() {
    for (Socket& socket : sockets_) {
      if (socket.default_server == nullptr) socket.default_server = socket.servers.front();
    }
    std::vector<Socket> kept;
    for (Socket socket : sockets_) {
      const Socket* v4 = wildcard_beside(socket, "0.0.0.0");
      const Socket* v6 = wildcard_beside(socket, "::");
      const Socket* own =
          socket.address.ip().is_v4() || (v6 != nullptr && v6->is_dual && v4 == nullptr) ? v4 : v6;
      if (!socket.address.ip().is_unspecified() &&
          (own != nullptr || (v6 != nullptr && v6->is_dual))) {
        report_.warn(*socket.directive,
                     "is not carried over: another listener has every address of its port");
      } else if (!socket.address.ip().is_unspecified() || v4 == nullptr || v6 == nullptr) {
        kept.push_back(std::move(socket));
      } else if (socket.address == v4->address) {
        socket.is_dual = are_alike(*v4, *v6);
        if (!socket.is_dual)
          report_.warn(
              *v6->directive,
              "is not carried over: its servers are not those of IPv4, which shares its socket");
        kept.push_back(std::move(socket));
      }
    }
    return kept;
  }

 private:
  static bool are_alike(const Socket& a, const Socket& b) {
    const auto traits = [](const Socket& one) {
      return std::tie(one.servers, one.default_server, one.has_tls, one.has_proxy_protocol);
    };
    return traits(a) == traits(b);
  }

  const Socket* wildcard_beside(const Socket& socket, std::string_view ip) const {
    if (socket.address.is_unix()) return nullptr;
    const net::SocketAddress wanted(net::IpAddress::parse(ip).value_or(net::IpAddress()),
                                    socket.address.port());
    const auto found = places_.find(wanted.to_string());
    return found == places_.end() ? nullptr : &sockets_[found->second];
  }

  Socket& join(const Scope& server, const Directive& directive, const std::string& text) {
    const net::SocketAddress address = listen_address(text);
    const auto [place, is_new] = places_.try_emplace(address.to_string(), sockets_.size());
    Socket& socket =
        is_new ? sockets_.emplace_back(Socket{address, &directive}) : sockets_[place->second];
    if (socket.servers.empty() || socket.servers.back() != &server)
      socket.servers.push_back(&server);
    socket.has_tls = socket.has_tls || server.is_on("ssl");
    return socket;
  }

  void add(const Scope& server, const Directive& listen) {
    if (std::ranges::count(listen.arguments, "quic") > 0)
      throw Unsupported("Waypost has no HTTP/3");
    Socket& socket = join(server, listen, listen.arguments[0]);
    for (const std::string& option : std::span(listen.arguments).subspan(1)) {
      if (option == "default_server" || option == "default") {
        if (socket.default_server == nullptr) socket.default_server = &server;
      } else if (option == "ssl") {
        socket.has_tls = true;
      } else if (option == "proxy_protocol") {
        socket.has_proxy_protocol = true;
      } else if (option.starts_with("ipv6only=")) {
        socket.is_dual = option.ends_with("off");
      } else if (is_one_of('=', option) || option == "reuseport" || option == "deferred" ||
                 option == "bind") {
        report_.note(listen, "has options that tune nginx itself, which are left out");
      } else if (option != "http2") {
        throw Fault(listen.place,
                    config::quote(option) + R"( is no option of "listen"; is a ";" missing?)");
      }
    }
  }

  Report& report_;
  std::vector<Socket> sockets_;
  std::map<std::string, size_t> places_;
};

void add_hosts(const Scope& server, Listener& listener, Report& report) {
  for (const Directive* names : server.all_own("server_name")) {
    for (const std::string& name : names->arguments) {
      if (name.empty() || name == "_") continue;
      const bool has_both = name.starts_with('.');
      if (const auto host = routing::normalise_host(has_both ? name.substr(1) : name)) {
        listener.hosts.emplace(*host, &server);
        if (has_both) listener.hosts.emplace("*." + *host, &server);
        continue;
      }
      if (&server == listener.default_server) continue;
      const std::string reason =
          "a host is a name or a `*.suffix`, and cannot be " + config::quote(name);
      const bool takes_requests = name.starts_with('~') || name.ends_with('*');
      if (takes_requests && may_restrict(server)) {
        listener.is_default_closed = true;
        report.close(*names, reason);
      } else {
        report.warn(*names, "loses a name: " + reason);
      }
    }
  }
}

void add_certificates(Listener& listener, const Directive& listen, Translation& translation) {
  std::vector<std::string> pairs;
  std::vector<const Scope*> servers = {listener.default_server};
  servers.insert(servers.end(), listener.servers.begin(), listener.servers.end());
  for (const Scope* server : servers) {
    const auto certificates = server->find_all("ssl_certificate");
    const auto keys = server->find_all("ssl_certificate_key");
    for (size_t i = 0; i < certificates.size(); ++i) {
      translation.report.attempt(*certificates[i], [&] {
        if (i >= keys.size()) throw Unsupported(R"(it has no "ssl_certificate_key")");
        const std::string pair =
            toml::table({{"cert", toml::string(translation.path_of(certificates[i]->argument(0)))},
                         {"key", toml::string(translation.path_of(keys[i]->argument(0)))}});
        if (std::ranges::count(pairs, pair) == 0) pairs.push_back(pair);
      });
    }
  }
  if (pairs.empty()) {
    translation.report.warn(listen, "has no certificate; name one in the listener's `tls`");
    pairs.emplace_back(R"({ cert = "fullchain.pem", key = "privkey.pem" })");
  }
  listener.keys.set("tls", toml::one_or_list(pairs));
}

// A listener asks all of its clients for a certificate, or none.
void add_client_check(Listener& listener, Translation& translation) {
  const auto demand_of = [](const Scope* server) {
    return server->is_on("ssl_verify_client") ? server->value("ssl_client_certificate") : "";
  };
  const std::string_view first = demand_of(listener.servers.front());
  const bool is_shared = !first.empty() && !is_one_of('$', first) &&
                         std::ranges::all_of(listener.servers, [&](const Scope* one) {
                           return demand_of(one) == first;
                         });
  if (is_shared) return listener.keys.set("client_ca", toml::string(translation.path_of(first)));
  for (const Scope* server : listener.servers) {
    const Directive* check = server->find("ssl_verify_client");
    if (check == nullptr || check->argument(0) == "off") continue;
    if (check->argument(0) != "on") {
      translation.report.warn(*check,
                              "is not carried over: a client's certificate cannot be optional");
      continue;
    }
    translation.report.close(*check,
                             "all the servers of one listener must demand the same certificates");
    listener.closed.insert(server);
  }
}

Listener listener_for(const Socket& socket, Translation& translation) {
  Listener listener{.port = socket.address.port(),
                    .has_tls = socket.has_tls,
                    .servers = socket.servers,
                    .default_server = socket.default_server};
  listener.name = socket.has_tls ? "https" : "http";
  if (listener.port != (socket.has_tls ? 443 : 80))
    listener.name += socket.address.is_unix() ? "-unix" : '-' + std::to_string(listener.port);
  const bool is_v6_wildcard = !socket.address.is_unix() && socket.address.ip().is_unspecified() &&
                              !socket.address.ip().is_v4();
  if (is_v6_wildcard && !socket.is_dual)
    translation.report.warn(*socket.directive, "now takes IPv4 as well as IPv6");
  listener.keys.set(
      "address", toml::string(socket.is_dual || is_v6_wildcard ? ':' + std::to_string(listener.port)
                                                               : socket.address.to_string()));
  if (socket.has_proxy_protocol) listener.keys.set("proxy_protocol", "true");
  if (socket.has_tls) {
    add_certificates(listener, *socket.directive, translation);
    add_client_check(listener, translation);
  }
  for (const Scope* server : socket.servers) add_hosts(*server, listener, translation.report);
  return listener;
}

}  // namespace

const Scope& Listener::server_for(const std::string& host) const {
  if (const auto exact = hosts.find(host); exact != hosts.end()) return *exact->second;
  for (size_t dot = host.find('.'); dot != std::string::npos; dot = host.find('.', dot + 1)) {
    if (const auto wide = hosts.find('*' + host.substr(dot)); wide != hosts.end())
      return *wide->second;
  }
  return *default_server;
}

std::vector<Listener> listeners_of(Translation& translation) {
  SocketList sockets(translation.report);
  for (const Scope& server : translation.http.children) sockets.add_server(server);
  std::vector<Listener> listeners;
  std::map<std::string, size_t> names;
  for (const Socket& socket : sockets.take()) {
    Listener& listener = listeners.emplace_back(listener_for(socket, translation));
    listener.name = distinct_name(listener.name, names);
  }
  return listeners;
}

}  // namespace waypost::nginx
