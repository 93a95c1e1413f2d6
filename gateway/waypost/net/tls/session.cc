#include "waypost/net/tls/session.h"

#include <openssl/err.h>

#include <span>
#include <utility>

#include "waypost/net/tls/context.h"
#include "waypost/net/tls/openssl.h"

namespace waypost::net {
namespace {

constexpr size_t kFullRecord = SSL3_RT_MAX_PLAIN_LENGTH;
// The most that a header, a nonce and a tag add, with the ciphers that are on offer.
constexpr size_t kRecordOverhead = 29;

}  // namespace

// The BIO through which OpenSSL reads a session's incoming bytes and writes to its wire.
struct TlsTransport {
  static TlsSession& session_of(BIO* bio) { return *static_cast<TlsSession*>(BIO_get_data(bio)); }

  static int read(BIO* bio, char* space, size_t size, size_t* count) {
    std::string_view& incoming = session_of(bio).incoming_;
    BIO_clear_retry_flags(bio);
    *count = incoming.copy(space, size);
    incoming.remove_prefix(*count);
    if (*count == 0) BIO_set_retry_read(bio);
    return *count > 0 ? 1 : 0;
  }

  static int write(BIO* bio, const char* bytes, size_t size, size_t* count) {
    session_of(bio).wire_->append(std::string_view(bytes, size));
    *count = size;
    return 1;
  }

  static const BIO_METHOD* method() {
    static const BIO_METHOD* const kMethod = [] {
      BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "waypost");
      BIO_meth_set_read_ex(made, read);
      BIO_meth_set_write_ex(made, write);
      BIO_meth_set_ctrl(made, [](BIO* /*bio*/, int command, long /*number*/, void* /*pointer*/) {
        return command == BIO_CTRL_FLUSH ? 1L : 0L;
      });
      return made;
    }();
    return kMethod;
  }
};

TlsSession::TlsSession(SSL* ssl, std::shared_ptr<const void> context)
    : context_(std::move(context)), ssl_(ssl, SSL_free) {
  BIO* bio = ssl != nullptr ? BIO_new(TlsTransport::method()) : nullptr;
  if (bio == nullptr) {
    ssl_.reset();
    return;
  }
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(ssl, bio, bio);
  SSL_set_app_data(ssl, this);
}

// A server that hangs on a session may be as unable to resume it as one that says so.
TlsSession::~TlsSession() {
  if (is_resuming() && has_begun_ && !is_established_) resumes_for_->forget_session();
}

std::unique_ptr<TlsSession> TlsSession::start_over() {
  std::unique_ptr<TlsSession> successor = std::exchange(resumes_for_, nullptr)->connect_again();
  successor->unsealed_.append(unsealed_.view());
  return successor;
}

std::string_view TlsSession::server_name() const {
  const char* name = SSL_get_servername(ssl_.get(), TLSEXT_NAMETYPE_host_name);
  return name != nullptr ? name : "";
}

bool TlsSession::awaits_acceptance() const {
  return was_asked_for_certificate_ && !was_accepted_ && !peer_has_ended_ &&
         SSL_version(ssl_.get()) == TLS1_3_VERSION;
}

int TlsSession::open(std::string_view ciphertext, Buffer& plaintext, Buffer& wire) {
  if (!ssl_) return ENOMEM;
  has_begun_ = true;
  incoming_ = ciphertext;
  wire_ = &wire;
  const int outcome = read_records(plaintext);
  incoming_ = {};
  // An idle connection holds no memory.
  if (plaintext.empty()) plaintext.clear();
  is_established_ = is_established_ || SSL_is_init_finished(ssl_.get()) != 0;
  if (outcome == SSL_ERROR_ZERO_RETURN) peer_has_ended_ = true;
  if (outcome == SSL_ERROR_WANT_READ || outcome == SSL_ERROR_ZERO_RETURN) return 0;

  // No call here leaves anything in the thread's error queue, so none needs to clear it first.
  ERR_clear_error();
  has_ended_ = true;
  if (is_resuming() && !was_accepted_) resumes_for_->forget_session();
  const bool is_verified = SSL_get_verify_mode(ssl_.get()) == SSL_VERIFY_NONE ||
                           SSL_get_verify_result(ssl_.get()) == X509_V_OK;
  return is_verified ? kTlsProtocolError : kTlsCertificateError;
}

// Returns the SSL_ERROR value that stopped it.
int TlsSession::read_records(Buffer& plaintext) {
  if (!is_established_) ERR_clear_error();
  // Growing record by record would copy what is already there.
  plaintext.reserve(incoming_.size());
  do {
    const std::span<char> room = plaintext.reserve(1);
    size_t count = 0;
    if (SSL_read_ex(ssl_.get(), room.data(), room.size(), &count) != 1)
      return SSL_get_error(ssl_.get(), 0);
    if (is_challenge_) return SSL_ERROR_SSL;
    was_accepted_ = true;
    plaintext.extend(count);
    // OpenSSL does not read ahead, so it holds no whole record but one that there was no room for.
  } while (!incoming_.empty() || SSL_pending(ssl_.get()) > 0);
  return SSL_ERROR_WANT_READ;
}

bool TlsSession::seal(Buffer& wire) {
  if (unsealed_.empty()) return true;
  wire_ = &wire;
  std::string_view left = unsealed_.view();
  const bool is_sound = write_records(left);
  if (left.empty()) unsealed_.clear();
  return is_sound;
}

bool TlsSession::seal(std::string_view more, Buffer& wire) {
  if (is_established_ && !has_ended_) {
    const size_t size = unsealed_.size() + more.size();
    wire.reserve(size + (size / kFullRecord + 1) * kRecordOverhead);
  }
  // What waits is made up to whole records.
  const std::string_view filling = more.substr(0, -unsealed_.size() % kFullRecord);
  unsealed_.append(filling);
  more.remove_prefix(filling.size());
  wire_ = &wire;
  if (!seal(wire) || (unsealed_.empty() && !write_records(more))) return false;
  unsealed_.append(more);
  return true;
}

bool TlsSession::write_records(std::string_view& plaintext) {
  if (!is_established_ || plaintext.empty()) return true;
  size_t count = 0;
  const bool is_sealed =
      !has_ended_ && SSL_write_ex(ssl_.get(), plaintext.data(), plaintext.size(), &count) == 1;
  if (!is_sealed && !has_ended_ && SSL_want_read(ssl_.get())) return true;
  plaintext = {};
  if (!is_sealed) ERR_clear_error();
  return is_sealed;
}

void TlsSession::end(Buffer& wire) {
  if (!is_established_ || holds_back() || std::exchange(has_ended_, true)) return;
  wire_ = &wire;
  if (SSL_shutdown(ssl_.get()) < 0) ERR_clear_error();
}

bool TlsSession::speaks_http2() const {
  const unsigned char* name = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(ssl_.get(), &name, &size);
  return std::string_view(reinterpret_cast<const char*>(name), size) == "h2";
}

const PeerCertificate& TlsSession::peer_certificate() const {
  if (!peer_certificate_) {
    X509* certificate = SSL_get0_peer_certificate(ssl_.get());
    peer_certificate_ = std::make_unique<PeerCertificate>(
        certificate != nullptr ? describe_certificate(certificate) : PeerCertificate());
    ERR_clear_error();
  }
  return *peer_certificate_;
}

}  // namespace waypost::net
