#include "waypost/upstream/call.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "tests/support/fakes/manual_loop.h"
#include "tests/support/fakes/upstreams.h"

namespace waypost::upstream {
namespace {

using namespace std::chrono_literals;
using http::Cause;
using testing::ElementsAre;
using testing::IsEmpty;

// The test plays the servers, and is the call's handler.
class CallOrder : public testing::Test, CallHandler {
 protected:
  ~CallOrder() override {
    if (call.is_open()) call.close();
  }

  void start(std::string_view method, bool has_body = false, const test::Lines& fields = {}) {
    if (!cluster) {
      cluster = upstreams.make_cluster(settings);
      upstreams.set_servers(*cluster, 2);
    }
    test::fill_request(request, method, "/", fields, has_body, arena);
    call.start(*cluster, CallTerms::of(cluster->settings()), request, std::nullopt, patience);
    if (!has_body) call.send_end(http::no_trailers());
  }
  void start_connected(std::string_view method, bool has_body = false) {
    upstreams.add_idle_connection();
    start(method, has_body);
  }
  std::string server() const { return call.member()->server->label(); }
  // What the handler has been told since this was last asked.
  test::Lines events() { return std::exchange(events_, {}); }

  test::ManualLoop time;
  WorkerContext worker{WorkerId{0}, time.loop()};
  test::FakeUpstreams upstreams{worker};
  config::UpstreamSettings settings{.name = "u"};
  Duration patience = kForever;
  Instant reader_progress;
  std::shared_ptr<Cluster> cluster;
  Arena arena;
  http::RequestHead request;
  Call call{worker, *this};

 private:
  void on_response(http::ResponseHead& head) override {
    events_.push_back(std::to_string(head.status));
  }
  void on_response_data(std::string_view data) override { events_.emplace_back(data); }
  void on_response_end(const http::Headers& /*trailers*/) override {
    events_.emplace_back("end");
    call.close();
  }
  void on_call_writable() override { events_.emplace_back("writable"); }
  void on_call_failed(const http::Failure& failure) override {
    events_.emplace_back(http::traits_of(failure.cause).log_name);
    call.close();
  }
  Instant last_reader_progress() override { return reader_progress; }

  test::Lines events_;
};

constexpr http::Failure kCutAfterSending{.cause = Cause::kConnectionTerminated,
                                         .may_have_been_processed = true};

TEST_F(CallOrder, IsCongestedUntilItConnects) {
  start("GET");
  EXPECT_TRUE(call.is_congested());
  EXPECT_EQ(call.phase_name(), "connect");
  upstreams.latest().connect();
  EXPECT_EQ(call.phase_name(), "response_head");
  upstreams.latest().receive_head(103);
  upstreams.latest().receive_head(200);
  upstreams.latest().receive_data("hello");
  upstreams.latest().receive_end();
  EXPECT_THAT(events(), ElementsAre("writable", "103", "200", "hello", "end"));
  EXPECT_TRUE(upstreams.latest().is_closed());
}

TEST_F(CallOrder, ARefusalInTheMiddleOfABodyLosesNoneOfIt) {
  start("POST", true);
  const std::string first = server();
  call.send_data("before ");
  upstreams.latest().fail({.cause = Cause::kConnectionRefused});
  call.send_data("after");
  call.send_end(http::no_trailers());
  EXPECT_NE(server(), first);
  EXPECT_EQ(upstreams.attempt(1).sent().body, "before after");
  EXPECT_TRUE(upstreams.attempt(1).has_sent_end());
  EXPECT_THAT(events(), IsEmpty());
}

TEST_F(CallOrder, APostThatMayHaveArrivedIsNotSentAgain) {
  start_connected("POST");
  upstreams.latest().fail(kCutAfterSending);
  EXPECT_THAT(events(), ElementsAre("connection_terminated"));
  EXPECT_EQ(upstreams.attempts(), 1);
}

TEST_F(CallOrder, AFailureJustAfterTheHeadIsNotRetried) {
  start_connected("GET");
  upstreams.latest().receive_head(200);
  upstreams.latest().fail(kCutAfterSending);
  EXPECT_THAT(events(), ElementsAre("200", "connection_terminated"));
  EXPECT_EQ(upstreams.attempts(), 1);
}

TEST_F(CallOrder, AStaleConnectionIsReplacedByANewOneToTheSameServer) {
  upstreams.add_idle_connection();
  start_connected("GET");
  const std::string first = server();
  upstreams.latest().fail({.cause = Cause::kConnectionTerminated, .connection_was_stale = true});
  EXPECT_EQ(server(), first);
  EXPECT_TRUE(upstreams.attempt(1).is_connecting());
  EXPECT_EQ(call.attempts(), 1);
}

TEST_F(CallOrder, AStatusThatIsRetriedBeforeTheBodyEndsNeverReachesTheHandler) {
  settings.retry.statuses = {503};
  start_connected("PUT", true);
  call.send_data("one ");
  upstreams.add_idle_connection();
  upstreams.latest().receive_head(503);
  call.send_data("two");
  EXPECT_TRUE(upstreams.attempt(0).is_closed());
  EXPECT_EQ(upstreams.attempt(1).sent().body, "one two");
  upstreams.attempt(1).receive_head(503);
  EXPECT_THAT(events(), ElementsAre("writable", "503"));
}

TEST_F(CallOrder, APauseOutlastsTheAttemptThatItBeganIn) {
  start_connected("GET");
  call.set_paused(true);
  upstreams.latest().fail(kCutAfterSending);
  EXPECT_TRUE(upstreams.attempt(1).is_paused());
}

TEST_F(CallOrder, TheWaitForAnAnswerBeginsWhenTheRequestEnds) {
  start_connected("POST", true);
  time.advance(settings.timeouts.response * 2);
  call.send_end(http::no_trailers());
  time.advance(settings.timeouts.response - 1ns);
  EXPECT_THAT(events(), IsEmpty());
  time.advance(1ns);
  EXPECT_THAT(events(), ElementsAre("response_timeout"));
}

TEST_F(CallOrder, AConnectionAtTheLastMomentStopsItsTimeout) {
  start("POST");
  time.advance(settings.timeouts.connect - 1ns);
  upstreams.latest().connect();
  time.advance(settings.timeouts.connect);
  EXPECT_THAT(events(), ElementsAre("writable"));
  EXPECT_EQ(upstreams.attempts(), 1);
}

TEST_F(CallOrder, ThePatienceOfTheClientSpansAttempts) {
  patience = settings.timeouts.connect + 1s;
  start("POST");
  time.advance(settings.timeouts.connect);
  EXPECT_EQ(upstreams.attempts(), 2);
  EXPECT_THAT(events(), IsEmpty());
  time.advance(1s);
  EXPECT_THAT(events(), ElementsAre("total_timeout"));
}

TEST_F(CallOrder, ASlowReaderIsGivenTimeAndAStoppedOneTheBlame) {
  start_connected("GET");
  upstreams.latest().receive_head(200);
  call.set_paused(true);
  time.advance(settings.timeouts.idle - 1s);
  reader_progress = time.loop().now();
  time.advance(settings.timeouts.idle - 1ns);
  EXPECT_THAT(events(), ElementsAre("200"));
  time.advance(1ns);
  EXPECT_THAT(events(), ElementsAre("client_stalled"));
}

TEST_F(CallOrder, AServerThatStopsReadingGetsTheBlame) {
  start_connected("POST", true);
  upstreams.latest().congest();
  time.advance(settings.timeouts.idle - 1s);
  upstreams.latest().drain();
  upstreams.latest().congest();
  time.advance(settings.timeouts.idle - 1s);
  upstreams.latest().make_progress(time.loop().now());
  time.advance(settings.timeouts.idle - 1s);
  EXPECT_THAT(events(), ElementsAre("writable"));
  time.advance(1s);
  EXPECT_THAT(events(), ElementsAre("write_timeout"));
}

TEST_F(CallOrder, ARequestThatEndsBeforeTheServersAreKnownWaitsForThem) {
  cluster = upstreams.make_cluster(settings);
  start("POST", true);
  call.send_data("early");
  call.send_end(http::no_trailers());
  time.advance(1s);
  EXPECT_EQ(upstreams.attempts(), 0);
  upstreams.set_servers(*cluster, 1);
  time.advance(10ms);
  EXPECT_EQ(upstreams.latest().sent().body, "early");
  EXPECT_TRUE(upstreams.latest().has_sent_end());
}

TEST_F(CallOrder, ARefusalByMaxRequestsComesFromTheLoopAndNotAfterAClose) {
  settings.max_requests = 0;
  start("GET");
  call.close();
  time.advance(1h);
  start("GET");
  EXPECT_THAT(events(), IsEmpty());
  time.settle();
  EXPECT_THAT(events(), ElementsAre("overloaded"));
}

}  // namespace
}  // namespace waypost::upstream
