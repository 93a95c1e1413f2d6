#pragma once

#include <any>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/base/memory.h"
#include "waypost/base/state_machine.h"
#include "waypost/pipeline/body/flow.h"
#include "waypost/pipeline/chain/security_check.h"
#include "waypost/pipeline/chain/verdict.h"
#include "waypost/pipeline/chain/withheld_fields.h"
#include "waypost/pipeline/plan/request.h"
#include "waypost/pipeline/route_table.h"
#include "waypost/plugin/host/head_check.h"
#include "waypost/plugin/host/hosted_context.h"
#include "waypost/plugin/host/suspension.h"

namespace waypost::pipeline {

// One request's way through its plugins: in through their request hooks, and out through their
// response hooks in reverse. It gives verdicts, and leaves acting on them to the Exchange. It can
// be used again after finish().
class FilterChain final : plugin::HostedContext, Pinned {
 public:
  struct Bodies {
    BodyFlow& request;
    BodyFlow& response;
  };

  // `on_verdict` follows a kWait.
  FilterChain(upstream::WorkerContext& worker, Request& request, const Bodies& bodies,
              Callback<const Verdict&> on_verdict);
  ~FilterChain() { stop_waiting(); }

  // Once the request has a plan. The allowance may be null.
  void prepare(const RouteTable& table, Allowance* allowance);
  Verdict on_request();
  // Those that request hooks have given for the answer.
  void add_response_fields(http::Headers& fields) const {
    for (const http::Field& field : response_fields_) fields.add(field);
  }
  // For a final head. If that never goes, the one that takes its place passes through the hooks
  // that remain. Without `may_wait`, the verdict is never kWait or kStream.
  Verdict on_response(http::ResponseHead& head, bool may_wait, bool is_proxied);
  // Follows kReadBody.
  Verdict on_whole_body();
  // The head that the response hooks have left, which is a copy if any of them waited.
  http::ResponseHead& final_head() const { return *response_; }
  // For kStream.
  std::unique_ptr<plugin::BodySource> take_stream() { return std::move(stream_); }
  // A plugin's answer is to go in another form, which its fields must not contradict.
  void drop_content_fields();
  void clean_trailers(http::Headers& trailers) const;
  void finish();

  // Whether there is nothing for it to do.
  bool is_idle() const { return phase_ == Phase::kIdle; }
  bool is_waiting() const { return suspension_ != nullptr; }
  // The plugin that answered or failed, or that is being waited for. Null if there is none.
  plugin::Instance* holder() const { return awaited_ != nullptr ? awaited_ : holder_; }
  // The same, unless that is the route's own handler.
  const plugin::Instance* intervener() const {
    return holder() != nullptr && !holder()->settings()->is_handler ? holder() : nullptr;
  }
  void set_holder(plugin::Instance& plugin) {
    holder_ = &plugin;
    awaited_ = nullptr;
  }
  // Whether a retired route's plugins did not accept the caller.
  bool has_failed_inquiry() const { return has_failed_inquiry_; }

 private:
  enum class Phase : uint8_t { kIdle, kRequest, kResponse, kDone };
  static constexpr std::array<Transitions<Phase>, 4> kTransitions{{
      {Phase::kIdle, {Phase::kRequest}},
      {Phase::kRequest, {Phase::kResponse, Phase::kDone}},
      {Phase::kResponse, {Phase::kDone}},
      {Phase::kDone, {Phase::kIdle}},
  }};

  // A plugin's part in this request.
  struct Visit {
    plugin::Instance* instance;
    // It only finds out who is calling a retired route, and can neither stop the request nor touch
    // its answer.
    bool is_inquiry = false;
    std::any state;
  };

  // What plugins call, in context.cc.
  http::RequestHead& request() override { return request_.head; }
  http::ResponseHead& response() override;
  Arena& arena() override { return request_.arena; }
  routing::Variables variables() const override { return request_.variables(); }
  const net::IpAddress& client_address() const override { return request_.origin.client; }
  bool is_preflight() const override { return request_.plan.is_preflight; }
  bool has_exact_paths() const override { return policy().exact_paths; }
  bool is_proxied_answer() const override { return is_proxied_answer_; }
  upstream::Affinity affinity() const override { return request_.affinity(); }
  std::any& state() override { return visits_[current_].state; }
  void set_consumer(std::string_view name) override { request_.consumer = name; }
  void add_claims(std::shared_ptr<const routing::Claims> claims) override;
  void add_response_field(std::string_view name, std::string_view value) override;
  plugin::Next refuse(int status, std::string_view detail) override;
  plugin::Next answer(int status, std::string_view body) override;
  plugin::Next answer(const config::Respond& respond) override;
  plugin::Next answer_with_stream(int status, std::unique_ptr<plugin::BodySource> source) override;
  plugin::Resume suspend() override;
  plugin::Next read_body(plugin::BodyStep step) override;
  void set_body(std::string text) override;
  void filter_request(std::unique_ptr<plugin::BodyFilter> filter) override;
  void filter_response(std::unique_ptr<plugin::BodyFilter> filter) override;
  size_t spare_memory() const override { return Reservation::available(allowance_); }
  void hold_memory(size_t size) override { reservation_.add(allowance_, size); }
  void retarget(std::string_view path, std::string_view query) override {
    request_.retarget(path, query);
  }
  std::string_view current_path() const override { return request_.current_path(); }
  bool has_upstream(const config::Remote& remote) const override;
  void choose_upstream(const config::Remote& remote) override;
  bool may_wait() const override { return may_wait_; }
  void log(std::string_view line) override;
  void note_failure(std::string_view reason) override;
  std::span<const std::shared_ptr<const routing::Claims>> claims() const override {
    return request_.claims;
  }
  const config::RouteSettings& route() const override { return *request_.plan.route; }
  std::pair<int, std::string_view> settle_version() override;
  const config::Operation& operation() const override { return *request_.plan.route->operation; }
  uint64_t inspected_body() const override { return policy().inspected_body; }
  void watch_body(std::unique_ptr<plugin::BodyFilter> filter) override;
  void note_invalid(telemetry::Side side, std::string_view reason) override;
  void set_objections(std::span<const config::Objection> objections) override {
    request_.objections = objections;
  }
  plugin::Next decide(const Verdict& verdict);
  void add_filter(std::unique_ptr<plugin::BodyFilter> filter);

  const Policy& policy() const { return *request_.route->policy; }
  const plugin::Chain& plugins() const { return request_.route->plugins; }
  // Of the direction in hand.
  http::Head& head();
  // What follows a 101 is not a body.
  bool is_tunnel() const { return phase_ == Phase::kResponse && response_->upgrades; }
  BodyFlow& body() const { return phase_ == Phase::kRequest ? bodies_.request : bodies_.response; }

  Verdict run_request_hooks();
  void withhold_credentials();
  void choose_cache();
  Verdict run_response_hooks();
  // Each is true if the chain goes on, and otherwise has set the verdict.
  bool enter(plugin::Instance& instance, bool is_inquiry);
  bool pass_security();
  template <typename Hook>
  bool take_step(Hook hook);
  template <typename Hook>
  void take_request_step(Hook hook);
  template <typename Hook>
  void take_response_step(Hook hook);
  Verdict go_on_after(bool has_passed);
  void check_result(plugin::Next next) const;

  // By its place in the route's list.
  bool is_on_branch(size_t place);
  bool is_selected(const plugin::Instance& instance);
  bool is_permitted(const plugin::Instance& instance);
  bool is_dodged(const plugin::Instance& instance);
  void add_unreached_witness();
  std::optional<size_t> passed_witness() const;
  bool run_response_hook(size_t visit);
  void end_inquiry();
  bool asks_every_inquirer() const;
  void keep_response_head();
  void on_resumed(const plugin::Step& step);
  void on_timeout();
  void stop_waiting();

  upstream::WorkerContext& worker_;
  Request& request_;
  Bodies bodies_;
  Callback<const Verdict&> on_verdict_;
  StateMachine<Phase, kTransitions> phase_;
  Allowance* allowance_ = nullptr;
  std::shared_ptr<plugin::Instance> borrowed_;

  // The place in the route's list.
  size_t next_ = 0;
  // The plugins that have been entered, and which of them is running. The first `entered_` have had
  // their request hook, and the first `unanswered_` have yet to have their response hook.
  std::vector<Visit> visits_;
  size_t current_ = 0;
  size_t entered_ = 0;
  size_t unanswered_ = 0;

  // Of the hook or step that is running.
  Verdict verdict_;
  std::optional<plugin::Shape> shape_;
  std::unique_ptr<plugin::BodySource> stream_;

  plugin::Instance* holder_ = nullptr;
  plugin::Instance* awaited_ = nullptr;
  std::shared_ptr<plugin::Suspension> suspension_;
  plugin::BodyStep body_step_;
  net::Timer wait_timer_;
  bool may_wait_ = true;
  bool is_proxied_answer_ = false;
  // Whether the body of the direction in hand has been read whole.
  bool has_read_body_ = false;
  bool has_failed_inquiry_ = false;

  SecurityCheck security_{request_};
  WithheldFields withheld_;
  // From request hooks, for whichever answer goes.
  http::Headers response_fields_;
  http::ResponseHead* response_ = nullptr;
  http::ResponseHead kept_response_;
  Reservation reservation_;
};

}  // namespace waypost::pipeline
