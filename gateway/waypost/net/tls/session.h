#pragma once

#include <cerrno>
#include <memory>
#include <string_view>

#include "waypost/base/containers/buffer.h"
#include "waypost/net/tls/certificate.h"

struct ssl_st;

namespace waypost::net {

class TlsClient;

// The errno values that stand for a failure of TLS.
inline constexpr int kTlsProtocolError = EPROTO;
inline constexpr int kTlsCertificateError = EKEYREJECTED;

// The TLS of one connection. It turns bytes into bytes and does no I/O, so a Socket makes the same
// system calls with it as without. What must go to the peer is appended to `wire`.
class TlsSession : Pinned {
 public:
  // Takes `ssl`, which is null if it could not be made; and keeps its context alive.
  TlsSession(ssl_st* ssl, std::shared_ptr<const void> context);
  ~TlsSession();

  // Takes all of `ciphertext`, goes on with the handshake, and appends what it can decrypt. Returns
  // 0, or one of the errors above. A client starts by calling it with nothing.
  int open(std::string_view ciphertext, Buffer& plaintext, Buffer& wire);

  // Plaintext waits here, so that small writes share a record.
  Buffer& unsealed() { return unsealed_; }
  // Encrypts that, unless a handshake is under way. False on an error.
  bool seal(Buffer& wire);
  // The same with `more` behind it, most of which is then encrypted from where it is.
  bool seal(std::string_view more, Buffer& wire);
  // After seal(): whether plaintext waits for the rest of a later handshake, or of one of its
  // messages. Try again after open().
  bool holds_back() const { return is_established_ && !unsealed_.empty(); }
  // Writes close_notify, unless plaintext is held back.
  void end(Buffer& wire);

  // Whether a client has offered to resume a session.
  bool is_resuming() const { return resumes_for_ != nullptr; }
  // For such a one whose handshake has failed: one that makes a full handshake, and takes over the
  // plaintext.
  std::unique_ptr<TlsSession> start_over();
  // Whether the server asked for a certificate and has given no sign since that it accepts the
  // reply. In TLS 1.3 a client's handshake ends before the server has judged that.
  bool awaits_acceptance() const;

  bool has_begun() const { return has_begun_; }
  bool is_established() const { return is_established_; }
  bool peer_has_ended() const { return peer_has_ended_; }
  bool speaks_http2() const;
  // The host that the client asked for, or empty.
  std::string_view server_name() const;
  // Whether it only shows an ACME authority a certificate. It then carries no data.
  bool is_challenge() const { return is_challenge_; }
  // Empty if the peer showed none.
  const PeerCertificate& peer_certificate() const;

 private:
  friend class TlsClient;
  friend class TlsServer;
  friend struct TlsTransport;

  int read_records(Buffer& plaintext);
  // Leaves in `plaintext` what has to wait. False on an error.
  bool write_records(std::string_view& plaintext);

  std::shared_ptr<const void> context_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
  // The context, if it offers a session.
  const TlsClient* resumes_for_ = nullptr;
  // These two are set for the length of a call.
  std::string_view incoming_;
  Buffer* wire_ = nullptr;
  Buffer unsealed_;
  mutable std::unique_ptr<PeerCertificate> peer_certificate_;
  bool is_challenge_ = false;
  bool has_begun_ = false;
  bool is_established_ = false;
  bool has_ended_ = false;
  bool peer_has_ended_ = false;
  bool was_asked_for_certificate_ = false;
  // A ticket or data has come.
  bool was_accepted_ = false;
};

}  // namespace waypost::net
