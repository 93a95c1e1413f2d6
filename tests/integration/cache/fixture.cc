#include "tests/integration/cache/fixture.h"

#include "tests/support/eventually.h"

namespace waypost::test {

Origin::~Origin() {
  is_stopping_ = true;
  listener_.interrupt();
  acceptor_.join();
  for (Peer& peer : peers_) peer.connection.interrupt();
}

void Origin::answer_with(Answer answer) {
  const std::lock_guard lock(mutex_);
  answer_ = std::move(answer);
}

void Origin::answer_with_fields(const Lines& fields, int status) {
  answer_with([=](const Message& /*request*/, size_t number) {
    return response(status, status == 304 ? "" : std::to_string(number), fields);
  });
}

size_t Origin::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

Message Origin::last_request() const {
  const std::lock_guard lock(mutex_);
  return last_request_;
}

void Origin::accept_all() {
  while (!is_stopping_) {
    try {
      Peer& peer = peers_.emplace_back(Peer{listener_.accept()});
      peer.thread = std::jthread([this, &peer] { serve(peer.connection); });
    } catch (const std::runtime_error&) {
      continue;
    }
  }
}

void Origin::serve(Connection& connection) {
  try {
    for (;;) {
      const Message request = connection.read_message();
      std::unique_lock lock(mutex_);
      last_request_ = request;
      const size_t number = ++requests_;
      const Answer answer = answer_;
      lock.unlock();
      const std::string reply = answer(request, number);
      connection.send(request.method == "HEAD" ? reply.substr(0, reply.find("\r\n\r\n") + 4)
                                               : reply);
    }
  } catch (const std::runtime_error&) {
    connection.interrupt();
  }
}

CacheTest::CacheTest() {
  gateway.add_upstream("origin", origin.address());
  origin.answer_with_fields(kFresh);
}

std::string CacheTest::table(const std::string& upstream, const std::string& keys,
                             const std::string& settings, const std::string& plugins) {
  return settings + "\n[plugin.store]\ntype = \"cache\"\n" + keys +
         "\n[[route]]\nname = \"all\"\nprefix = \"/\"\nupstream = \"" + upstream +
         "\"\nplugins = [\"store\", " + plugins + "]\n";
}

Connection CacheTest::send_get(const std::string& target, const Lines& fields) {
  const auto begun = [this] {
    return gateway.metric("waypost_requests_in_flight") + gateway.metric("waypost_requests_total");
  };
  const double before = begun();
  Connection client = gateway.connect();
  client.send(request("GET", target, fields));
  EXPECT_TRUE(eventually([&] { return begun() > before; }));
  return client;
}

bool CacheTest::is_stored(const std::string& target, const Lines& fields) const {
  const Message first = get(target, fields);
  const size_t before = origin.requests();
  return get(target, fields).body == first.body && origin.requests() == before;
}

std::string CacheTest::purge(const std::string& query) const {
  return gateway.admin("POST", "/cache/purge?" + query).body;
}

}  // namespace waypost::test
