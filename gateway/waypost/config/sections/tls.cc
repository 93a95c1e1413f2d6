#include "waypost/config/sections/tls.h"

#include <algorithm>

#include "waypost/base/log/log.h"
#include "waypost/config/source/document.h"
#include "waypost/config/source/read_file.h"
#include "waypost/config/wording.h"
#include "waypost/http/date.h"
#include "waypost/http/syntax.h"

namespace waypost::config {
namespace {

constexpr std::chrono::days kExpiryNotice(14);

std::optional<net::Certificate::Pem> read_pem(const Value& value) {
  const Value path = value.not_secret();
  std::optional<std::string> text = path.secret_file_contents();
  if (!text) return std::nullopt;
  return net::Certificate::Pem{quote(path.path().value_or("")), std::move(*text)};
}

std::optional<CertificateFiles> read_certificate(const Value& cert, const Value& key) {
  const std::optional<net::Certificate::Pem> chain_pem = read_pem(cert);
  const std::optional<net::Certificate::Pem> key_pem = read_pem(key);
  if (!chain_pem || !key_pem) return std::nullopt;
  const Result<net::Certificate> certificate = net::Certificate::parse(*chain_pem, *key_pem);
  if (!certificate) {
    const std::string& message = certificate.error().message;
    (message.starts_with(chain_pem->file) ? cert : key).error(message);
    return std::nullopt;
  }
  if (const WallTime expiry = certificate->expiry(); expiry < wall_time() + kExpiryNotice) {
    cert.warning(chain_pem->file + (expiry < wall_time() ? " expired on " : " expires on ") +
                 std::string(http::DateText(expiry).view()));
  }
  return CertificateFiles{cert.not_secret().path().value_or(""),
                          key.not_secret().path().value_or(""), *certificate};
}

const Keys<std::vector<std::string>>& managed_name_keys() {
  static const Keys<std::vector<std::string>> keys({
      {"acme",
       kWhole,
       takes::list(takes::parsed(routing::normalise_host), takes::Members::kAtLeastOne),
       "In place of `cert` and `key`: the names that get [automatic certificates](acme.md).",
       {.is_required = true}},
  });
  return keys;
}

void read_tls_member(const Value& member, ListenerTls& settings) {
  if (member.is_string()) {
    const std::string word = member.not_secret().string().value_or("auto");
    if (word != "auto")
      member.error("unknown tls " + quote(word) +
                   R"(; expected "auto", or a table with cert and key)");
    settings.is_auto = true;
    return;
  }
  Table table = member.table();
  if (member.is_table() && member.node()->find("acme") != nullptr) {
    std::ranges::move(managed_name_keys().read(table), std::back_inserter(settings.managed_names));
  } else if (auto files = certificate_keys().read(table)) {
    settings.certificates.push_back(std::move(*files));
  }
}

Result<std::string> parse_server_name(std::string_view text) {
  const bool is_name = !text.empty() && !text.starts_with('[') && !text.starts_with('.') &&
                       http::host_of_authority(text) == text;
  if (is_name || net::IpAddress::parse(text)) return std::string(text);
  return Error{R"(expected a host name or an IP address with no port, such as "users.internal")"};
}

constexpr std::string_view kKeyMeaning = "A PEM file with the private key of `cert`.";

void read_certificate_pair(Table& table, std::optional<CertificateFiles>& files) {
  files = read_certificate(table["cert"], table["key"]);
}

void finish_upstream_tls(Table& table, UpstreamTls& tls) {
  if (!tls.verify) table["ca"].key_error(R"("ca" has no use with verify = false)");
  if (table["cert"] && !table["key"]) table.missing({"key"}, R"("cert" needs its "key")");
  if (table["key"] && !table["cert"]) table.missing({"cert"}, R"("key" needs its "cert")");
  read_certificate_pair(table, tls.certificate);
}

}  // namespace

std::optional<net::TrustStore> read_authorities(const Value& value) {
  const std::optional<net::Certificate::Pem> pem = read_pem(value);
  if (!pem) return std::nullopt;
  const Result<net::TrustStore> store = net::TrustStore::parse(*pem);
  if (store) return *store;
  value.error(store.error().message);
  return std::nullopt;
}

Shape listener_tls_shape() {
  return takes::either(takes::table(certificate_keys()), takes::table(managed_name_keys()),
                       takes::choice("tls", {"auto"}))
      .shape;
}

const Keys<std::optional<CertificateFiles>>& certificate_keys() {
  static const Keys<std::optional<CertificateFiles>> keys(
      {
          {"cert",
           kWhole,
           takes::path().read_elsewhere(),
           "A PEM file with the certificate, followed by any intermediate ones.",
           {.is_required = true}},
          {"key", kWhole, takes::path().read_elsewhere(), kKeyMeaning, {.is_required = true}},
      },
      read_certificate_pair);
  return keys;
}

const Keys<UpstreamTls>& upstream_tls_keys() {
  static const Keys<UpstreamTls> keys(
      {
          {"ca",
           &UpstreamTls::ca,
           takes::path().read_by(read_authorities),
           "A PEM file with the certificate authorities to trust.",
           {.default_in_words = "the system's"}},
          {"verify", &UpstreamTls::verify, takes::boolean(),
           "Whether the server's certificate is checked. With `false`, anyone on the network path "
           "can pose as the server."},
          {"server_name",
           &UpstreamTls::server_name,
           takes::parsed(parse_server_name),
           "The name or IP address that the server's certificate must have. A name is also sent as "
           "SNI.",
           {.is_secret = false,
            .default_in_words = "the server's host, or `localhost` for a Unix socket"}},
          {"cert", &UpstreamTls::certificate, takes::path().read_elsewhere(),
           "A PEM file with a client certificate, which the gateway shows to the server."},
          {"key", &UpstreamTls::certificate, takes::path().read_elsewhere(), kKeyMeaning},
      },
      finish_upstream_tls);
  return keys;
}

ValueType<ReadElsewhere, ComparedAsWritten> takes::server_tls() {
  return table(upstream_tls_keys()).read_elsewhere().compared_as_written();
}

std::optional<ListenerTls> read_listener_tls(const Value& tls, const Value& client_ca) {
  if (!tls) {
    client_ca.key_error(R"("client_ca" needs "tls" on the same listener)");
    return std::nullopt;
  }
  ListenerTls settings{.client_ca = read_authorities(client_ca)};
  settings.is_mutual = static_cast<bool>(client_ca);
  for (const Value& member : tls.nonempty_list()) read_tls_member(member, settings);
  return settings;
}

uint64_t UpstreamTls::digest() const { return upstream_tls_keys().digests(*this).digest(); }

bool renew(CertificateFiles& files) {
  // One from a Kubernetes Secret has no files.
  if (files.key_path.empty()) return false;
  const Result<std::string> chain = read_file(files.cert_path);
  const Result<std::string> key = read_file(files.key_path);
  if (!chain || !key) return false;
  const Result<net::Certificate> found =
      net::Certificate::parse({quote(files.cert_path), *chain}, {quote(files.key_path), *key});
  if (!found || found->digest() == files.certificate.digest()) return false;
  files.certificate = *found;
  log_info("renewed the certificate " + files.cert_path);
  return true;
}

}  // namespace waypost::config
