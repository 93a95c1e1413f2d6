#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/http/codec/server_host.h"
#include "waypost/http/message.h"
#include "waypost/net/address.h"
#include "waypost/upstream/pool.h"
#include "waypost/upstream/server.h"

// NTLM and Negotiate log in a connection, not a request (RFC 4559): the server takes whatever
// follows on it to be from the same user. So such a connection is kept for one client alone.
namespace waypost::upstream {

bool offers_connection_login(const http::RequestHead& request);
bool demands_connection_login(const http::ResponseHead& response);

// Where one client logs in to one upstream.
struct Login {
  net::IpAddress client;
  std::string upstream;
  std::weak_ptr<const Server> server;
  // Private, and never null.
  std::shared_ptr<Pool> pool;
};

// A client's logins. It is a view: they are kept with the client's connection, and end with it.
class Affinity {
 public:
  // For a request that is made for no client. It keeps nothing.
  Affinity() = default;
  // The address tells apart the clients that a trusted proxy brings on one connection.
  Affinity(http::Attachment* attachment, const net::IpAddress& client)
      : attachment_(attachment), client_(client) {}

  bool has_client() const { return attachment_ != nullptr; }
  bool may_have_logins() const { return has_client() && *attachment_; }
  // The same logins, which last at least as long as `holder` keeps them.
  Affinity shared_with(http::Attachment& holder) const;

  // Null if there is none, or its connections have closed. Good until the next keep().
  const Login* login_to(std::string_view upstream) const {
    return may_have_logins() ? find(upstream) : nullptr;
  }
  // In place of any earlier login to that upstream.
  void keep(const std::string& upstream, std::weak_ptr<const Server> server,
            std::shared_ptr<Pool> pool);

 private:
  using Logins = std::vector<Login>;

  const Login* find(std::string_view upstream) const;
  // These two start the list if there is none.
  const http::Attachment& attachment() const;
  Logins& logins() const { return *static_cast<Logins*>(attachment().get()); }

  http::Attachment* attachment_ = nullptr;
  net::IpAddress client_;
};

}  // namespace waypost::upstream
