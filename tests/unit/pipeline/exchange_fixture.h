#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "tests/support/fakes/manual_loop.h"
#include "tests/support/fakes/upstreams.h"
#include "waypost/actions/built_in.h"
#include "waypost/config/loader.h"
#include "waypost/pipeline/dispatcher.h"
#include "waypost/plugin/plugin.h"

namespace waypost::pipeline {

// A plugin whose hooks the test writes.
struct Script final : plugin::Plugin {
  struct Hooks {
    plugin::Step request = [](plugin::Context& /*context*/) { return plugin::Next::kContinue; };
    std::function<void(plugin::Context&)> response = [](plugin::Context& /*context*/) {};
    int done = 0;
  };

  struct Factory final : plugin::Factory {
    explicit Factory(Hooks& all) : hooks(all) {}
    std::unique_ptr<plugin::Plugin> create(plugin::Services& /*services*/) const override {
      return std::make_unique<Script>(hooks);
    }
    Hooks& hooks;
  };

  explicit Script(Hooks& all) : hooks(all) {}
  plugin::Next on_request(plugin::Context& context) override { return hooks.request(context); }
  void on_response(plugin::Context& context, http::ResponseHead& /*response*/) override {
    hooks.response(context);
  }
  void on_done(plugin::Context& /*context*/) override { ++hooks.done; }

  Hooks& hooks;
};

// One worker, with no sockets and a manual clock. Every route has the plugins "outer" and "inner".
// /inline is answered by the gateway, and all else by an upstream whose part the test plays.
class ExchangeTest : public testing::Test {
 protected:
  static constexpr Duration kIdleTimeout = std::chrono::seconds(30);

  ExchangeTest() {
    shares_.set_capacity(1000, 1000);
    load();
  }
  // Not in the destructor, since plugins refer to the members of derived fixtures.
  void TearDown() override {
    for (test::FakeServerStream& stream : clients_) {
      if (!stream.is_closed()) stream.fail({http::Cause::kClientGone});
    }
    time.settle();
  }

  // As a reload does.
  void load(const std::string& limits = "inspected_body = 100") {
    const auto type = [](const char* name, Script::Hooks& hooks) {
      return config::PluginType{
          name,
          [&hooks](config::Table& /*table*/) { return std::make_shared<Script::Factory>(hooks); },
          nullptr, true};
    };
    const config::LoadResult loaded =
        config::load_text(
            R"(listener = [{ address = "127.0.0.1:1" }]
           upstream.app = { servers = "127.0.0.1:2", retry.attempts = 1, timeouts.idle = "20s" }
           plugin = { outer.type = "outer", inner.type = "inner" }
           server.plugins = ["outer", "inner"]
           route = [{ path = "/inline", respond.body = "inline" }, { prefix = "/", upstream = "app" }]
           [limits]
           idle_timeout = "30s"
           )" + limits,
            "table.toml",
            {.action_types = actions::built_in_types(),
             .plugin_types = {type("outer", outer), type("inner", inner)}});
    ASSERT_NE(loaded.settings, nullptr) << loaded.diagnostics.front().message;
    auto table =
        std::make_shared<const RouteTable>(loaded.settings, LastingState{registry_, metrics_, 1});
    upstreams.set_servers(*table->clusters().front(), 1);
    dispatcher_.set_table(std::move(table));
  }

  test::FakeServerStream& begin(std::string_view method, std::string_view target,
                                const test::Lines& fields = {}, bool is_http2 = false) {
    test::FakeServerStream& stream = clients_.emplace_back();
    http::RequestHandler& handler = dispatcher_.start_request(stream, {}, "main");
    if (is_http2) handler.request().protocol = http::Protocol::kHttp2;
    stream.attach(handler);
    stream.receive_head(method, target, fields, method == "POST");
    return stream;
  }
  // A whole GET, which has reached the upstream unless something has answered or held it.
  test::FakeServerStream& get(std::string_view target = "/") {
    upstreams.add_idle_connection();
    test::FakeServerStream& stream = begin("GET", target);
    if (!stream.is_closed() && !stream.is_paused()) stream.receive_end();
    return stream;
  }
  test::FakeClientStream& server() { return upstreams.latest(); }
  void drain_streams() {
    dispatcher_.for_each_request([](Exchange& exchange) { exchange.end_stream(); });
  }
  std::string scrape() const { return metrics_.begin_scrape().next(SIZE_MAX); }

  Script::Hooks outer;
  Script::Hooks inner;
  test::Lines warnings;
  test::ManualLoop time;

 private:
  StateRegistry registry_;
  telemetry::Metrics metrics_{1, "test"};
  telemetry::AccessLog log_{1, metrics_};
  upstream::FairShares shares_{1, [] {}};
  std::deque<test::FakeServerStream> clients_;
  Dispatcher dispatcher_{WorkerId{0}, time.loop(), shares_, log_,
                         [this](const std::string& line) { warnings.push_back(line); }};

 protected:
  test::FakeUpstreams upstreams{dispatcher_.worker()};
};

}  // namespace waypost::pipeline
