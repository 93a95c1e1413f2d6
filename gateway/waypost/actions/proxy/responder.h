#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "waypost/actions/proxy/proxy.h"
#include "waypost/pipeline/responder.h"
#include "waypost/upstream/call.h"
#include "waypost/upstream/mirror.h"

namespace waypost::actions {

// Has an upstream answer a request, and copies the request to any mirrors.
class ProxyResponder : public pipeline::Responder, upstream::CallHandler {
 public:
  explicit ProxyResponder(const Context& context)
      : context_(context), request_(context.request), call_(context.worker, *this) {}

  void start(pipeline::ResponseSink& sink) override;
  void send_data(std::string_view data) override;
  size_t pipe_room() const override { return mirrors_.empty() ? call_.pipe_room() : 0; }
  void send_piped(net::Pipe& data) override { call_.send_piped(data); }
  void send_end(const http::Headers& trailers) override;
  bool carries_trailers() const override { return call_.carries_trailers(); }
  bool is_congested() const override { return call_.is_congested(); }
  void set_paused(bool paused) override { call_.set_paused(paused); }
  void close() override;

  bool is_proxy() const override { return true; }
  bool needs_whole_request() const override { return call_.needs_whole_request(); }
  bool watches_client() const override { return true; }
  std::string_view phase_name() const override { return call_.is_open() ? call_.phase_name() : ""; }
  void describe(telemetry::AccessRecord& record, Instant now) const override;

 protected:
  const Context& context() const { return context_; }
  void on_call_writable() override { sink_->on_responder_writable(); }

 private:
  void on_response(http::ResponseHead& head) override;
  void on_response_data(std::string_view data) override { sink_->on_response_data(data); }
  size_t response_pipe_room() const override { return sink_->response_pipe_room(); }
  void on_response_piped(net::Pipe& data) override { sink_->on_response_piped(data); }
  void on_response_end(const http::Headers& trailers) override { sink_->on_response_end(trailers); }
  void on_call_failed(const http::Failure& failure) override {
    sink_->on_responder_failed(failure);
  }
  Instant last_reader_progress() override { return sink_->last_reader_progress(); }
  bool is_holding_up() const override { return sink_->is_holding_up(); }
  Allowance* client_allowance() override { return sink_->client_allowance(); }

  Context context_;
  pipeline::Request& request_;
  pipeline::ResponseSink* sink_ = nullptr;
  // Kept, since by the time of the answer its route may have left the CPU's cache.
  const Proxy* settings_ = nullptr;
  std::string_view removed_prefix_;
  upstream::Call call_;
  // Until the request has ended.
  std::vector<upstream::Mirror*> mirrors_;
};

}  // namespace waypost::actions
