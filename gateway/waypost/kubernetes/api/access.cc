#include "waypost/kubernetes/api/access.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

#include "waypost/config/source/read_file.h"
#include "waypost/config/wording.h"
#include "waypost/net/base64.h"
#include "waypost/net/url.h"
#include "waypost/schema/document/library.h"

namespace waypost::kubernetes {
namespace {

using schema::Fault;
using YamlNode = schema::Node;

constexpr std::string_view kAccountFolder = "/var/run/secrets/kubernetes.io/serviceaccount/";

template <typename T>
T or_fault(Result<T> result, schema::Place place, const std::string& lead = "") {
  if (!result) throw Fault(place, lead + result.error().message);
  return std::move(*result);
}

void set_server(const std::string& address, schema::Place place, Access& access) {
  const net::Url url = or_fault(net::Url::parse_callable(address), place, "the server's URL: ");
  access.host = net::without_brackets(url.host());
  access.port = url.http_port();
  access.authority = url.authority();
  access.path_prefix = url.path().substr(0, url.path().find_last_not_of('/') + 1);
  // The caller says whom to trust.
  if (url.is_https()) access.tls = {.server_name = access.host};
}

net::Certificate::Pem read_pem(const std::string& path, schema::Place place) {
  const std::string name = config::quote(path);
  return {name, or_fault(config::read_file(path), place, "cannot read " + name + ": ")};
}

class Kubeconfig {
 public:
  explicit Kubeconfig(const std::string& path)
      : folder_(std::filesystem::path(path).parent_path()),
        root_(library_.add(path, or_fault(config::read_file(path), {}, "cannot read it: "))) {}

  Access read() const {
    const std::string_view current = root_.text_of("current-context");
    if (current.empty()) throw Fault({}, R"(it has no "current-context")");
    const YamlNode& context = entry("context", current);
    const YamlNode& cluster = entry("cluster", context.text_of("cluster"));
    Access access;
    set_server(std::string(cluster.text_of("server")), cluster.place, access);
    if (!cluster.text_of("proxy-url").empty())
      throw Fault(cluster.place, R"("proxy-url" is not supported)");
    if (access.tls) read_trust(cluster, *access.tls);
    if (const std::string_view user = context.text_of("user"); !user.empty())
      read_user(entry("user", user), access);
    return access;
  }

 private:
  const YamlNode& entry(const std::string& kind, std::string_view name) const {
    for (const YamlNode* each : root_.list_of(kind + 's')) {
      if (each->text_of("name") != name) continue;
      return each->find(kind) != nullptr ? *each->find(kind) : *each;
    }
    throw Fault({}, fmt::format("it has no {} named {}", kind, config::quote(name)));
  }

  std::optional<net::Certificate::Pem> pem(const YamlNode& node, const std::string& key) const {
    if (const std::string_view data = node.text_of(key + "-data"); !data.empty()) {
      const std::string name = config::quote(key + "-data");
      std::optional<std::string> text = net::decode_base64(data);
      if (!text) throw Fault(node.place, name + " is not base64");
      return net::Certificate::Pem{name, std::move(*text)};
    }
    if (node.text_of(key).empty()) return std::nullopt;
    return read_pem(folder_ / node.text_of(key), node.place);
  }

  void read_trust(const YamlNode& cluster, net::TlsClient::Options& tls) const {
    const auto authorities = pem(cluster, "certificate-authority");
    tls.trusted = authorities ? or_fault(net::TrustStore::parse(*authorities), cluster.place)
                              : net::TrustStore::system();
    if (cluster.text_of("insecure-skip-tls-verify") == "true") tls.trusted.reset();
    if (const std::string_view name = cluster.text_of("tls-server-name"); !name.empty())
      tls.server_name = name;
  }

  void read_user(const YamlNode& user, Access& access) const {
    for (const std::string_view key : {"exec", "auth-provider", "username", "as"}) {
      if (user.find(key) == nullptr) continue;
      throw Fault(
          user.place,
          config::quote(key) +
              R"( is not supported; give the user a "token", a "tokenFile" or a client certificate)");
    }
    access.token = user.text_of("token");
    if (const std::string_view file = user.text_of("tokenFile"); !file.empty()) {
      access.token_file = folder_ / file;
      read_pem(access.token_file, user.place);
    }
    const auto chain = pem(user, "client-certificate");
    const auto key = pem(user, "client-key");
    if (chain.has_value() != key.has_value())
      throw Fault(user.place, R"("client-certificate" and "client-key" go together)");
    if (chain && key && access.tls)
      access.tls->certificate = or_fault(net::Certificate::parse(*chain, *key), user.place);
  }

  std::filesystem::path folder_;
  schema::Library library_;
  const YamlNode& root_;
};

Access read_service_account() {
  const char* host = secure_getenv("KUBERNETES_SERVICE_HOST");
  const char* port = secure_getenv("KUBERNETES_SERVICE_PORT");
  if (host == nullptr || port == nullptr)
    throw Fault(
        {},
        R"(this is no pod, since KUBERNETES_SERVICE_HOST is not set; give [kubernetes] a "kubeconfig")");
  const bool is_v6 = std::string_view(host).find(':') != std::string_view::npos;
  Access access{.token_file = std::string(kAccountFolder) + "token"};
  set_server(fmt::format("https://{}:{}", is_v6 ? fmt::format("[{}]", host) : host, port), {},
             access);
  access.tls = {
      .server_name = access.host,
      .trusted = or_fault(
          net::TrustStore::parse(read_pem(std::string(kAccountFolder) + "ca.crt", {})), {})};
  return access;
}

}  // namespace

Result<Access> read_access(const std::string& kubeconfig) {
  try {
    return kubeconfig.empty() ? read_service_account() : Kubeconfig(kubeconfig).read();
  } catch (const Fault& fault) {
    if (kubeconfig.empty())
      return Error{fmt::format("cannot use the service account: {}", fault.what())};
    const uint32_t line = fault.place().line;
    return Error{fmt::format("kubeconfig {}{}: {}", kubeconfig,
                             line > 0 ? fmt::format(":{}", line) : "", fault.what())};
  }
}

}  // namespace waypost::kubernetes
