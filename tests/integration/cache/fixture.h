#pragma once

#include <string>

#include "tests/support/fixture.h"
#include "tests/support/servers/echo_backend.h"

namespace waypost::test {

struct Origin : EchoBackend {
  // With these fields, and the request's number for a body.
  void answer_with_fields(const Lines& fields, int status = 200);
};

inline const Lines kFresh = {"Cache-Control: max-age=600"};

// Its tables may also use the upstream "origin".
struct CacheTest : GatewayTest {
  CacheTest();

  // One route to that upstream through [plugin.store], which has these keys.
  static std::string table(const std::string& upstream, const std::string& keys = "",
                           const std::string& settings = "", const std::string& plugins = "");
  void start(const std::string& keys = "") { gateway.start(table("origin", keys)); }

  // Sends a GET on a new connection, and returns once the gateway has it in hand.
  Connection send_get(const std::string& target, const Lines& fields = {});
  // Whether a second such request gets the first one's answer.
  bool is_stored(const std::string& target, const Lines& fields = {}) const;
  std::string purge(const std::string& query) const;
  double count_of(const std::string& result) const {
    return gateway.metric("waypost_cache_requests_total", {{"result", result}});
  }

  Origin origin;
};

}  // namespace waypost::test
