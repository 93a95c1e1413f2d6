#include "tests/integration/cache/fixture.h"

#include "tests/support/eventually.h"

namespace waypost::test {

void Origin::answer_with_fields(const Lines& fields, int status) {
  answer_with([=](const Message& /*request*/, size_t number) {
    return response(status, status == 304 ? "" : std::to_string(number), fields);
  });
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
