#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "waypost/base/arena.h"
#include "waypost/config/plugin_type.h"
#include "waypost/config/reader.h"
#include "waypost/config/respond.h"
#include "waypost/http/message.h"
#include "waypost/net/address.h"
#include "waypost/plugin/body.h"
#include "waypost/plugin/services.h"
#include "waypost/routing/claims.h"
#include "waypost/routing/template.h"

// All that a plugin needs. A plugin type is a config::PluginType whose `read` returns a Factory.
// No hook may block. An exception from one fails that request alone.
namespace waypost::plugin {

class Context;

// What the chain does after a request hook or a step.
enum class Next : uint8_t { kContinue, kAnswered, kSuspended };

// The rest of a hook that was suspended, or that waits for a body.
using Step = std::function<Next(Context&)>;
using BodyStep = std::function<Next(Context&, std::string_view body)>;

// Has the request's worker run `step`, soon but never inside this call. Any thread may call it.
// Only the first call counts, and none does once the request is over. If every copy is dropped
// without a call, the request fails.
using Resume = std::function<void(Step step)>;

// One request, as a plugin sees it. Good only during the hook or step that it is passed to. Text
// that it is given must last as long as the request: take it from arena(), or from the Factory.
class Context {
 public:
  // Its header fields may be changed. The route has been chosen already.
  virtual http::RequestHead& request() = 0;
  // The final head, in on_response and its steps. Its text is good only during the one in hand.
  virtual http::ResponseHead& response() = 0;
  virtual Arena& arena() = 0;
  // The path as it was matched, its parameters, the scheme, the request id and the like.
  virtual routing::Variables variables() const = 0;
  // The peer, or the client that trusted proxies speak for.
  virtual const net::IpAddress& client_address() const = 0;
  // Whether this is a CORS preflight, which only a plugin with Traits::handles_cors sees.
  virtual bool is_preflight() const = 0;
  // Whether the table says that backends tell letter cases and last slashes apart.
  virtual bool has_exact_paths() const = 0;
  // Whether the answer in hand has come from an upstream.
  virtual bool is_proxied_answer() const = 0;
  // This plugin's own, for this request. It is destroyed when the request is over.
  virtual std::any& state() = 0;

  // Nothing if a value from the request cannot safely stand there.
  std::optional<std::string_view> expand(const routing::Template& text, routing::Escaping escaping);

  // For `${consumer}`, `${claim.NAME}` and the conditions of later plugins, and the first for the
  // access log. A claim hides any earlier one of its name.
  virtual void set_consumer(std::string_view name) = 0;
  void set_claim(std::string_view name, std::string_view value);
  virtual void add_claims(std::shared_ptr<const routing::Claims> claims) = 0;
  // Adds a field to the final answer, whoever makes it. Throws if HTTP does not allow the field.
  virtual void add_response_field(std::string_view name, std::string_view value) = 0;

  // Each of these answers the request: return its result from the request hook or the step. In
  // on_response the answer takes the place of the one in hand, and the remaining hooks see it.
  // One of the gateway's own errors, in its usual form.
  virtual Next refuse(int status, std::string_view detail) = 0;
  virtual Next answer(int status, std::string_view body) = 0;
  virtual Next answer(const config::Respond& respond) = 0;
  virtual Next answer_with_stream(int status, std::unique_ptr<BodySource> source) = 0;

  // Holds the request or the answer, and its body, until the result is called. Return
  // Next::kSuspended. The answer to a failure does not wait, and its step never runs.
  [[nodiscard]] virtual Resume suspend() = 0;

  // Runs `step` once all of the body has come: the request's in a request hook, and the answer's in
  // on_response. Return the result. The body is as the plugins before this one left it, still in
  // any Content-Encoding. Its text is good only during the step, and until set_body(); a later step
  // can read it again at no cost. Past `limits.inspected_body` the step does not run, and the
  // client gets 413 for a request or 502 for an answer.
  virtual Next read_body(BodyStep step) = 0;
  // Replaces a body that has been read, and sets the length.
  virtual void set_body(std::string body) = 0;

  // The first is for a request hook, and the second for on_response. The message loses its length.
  // A filter sees only a body that goes somewhere: to an upstream, the client or a later plugin.
  // Where the head has no `has_body`, the filter is destroyed at once, and is never called.
  virtual void filter_request(std::unique_ptr<BodyFilter> filter) = 0;
  virtual void filter_response(std::unique_ptr<BodyFilter> filter) = 0;

  // How many bytes the request may take for something that it could do without, such as a
  // compressor. Requests share this with others on their connection, and in the process.
  virtual size_t spare_memory() const = 0;
  // Counts bytes against that, until the request is over.
  virtual void hold_memory(size_t size) = 0;

 protected:
  ~Context() = default;
};

// One [plugin.NAME] on one worker, so it needs no lock. All routes that name the plugin use it, and
// it outlasts any reload that leaves its settings alone.
class Plugin {
 public:
  virtual ~Plugin();

  // In the order of the route's list, before its action.
  virtual Next on_request(Context& /*context*/) { return Next::kContinue; }
  // In reverse order, on the final head, whoever made it. Only if on_request ran. It may change the
  // fields, the reason and the status; 204 and 304 drop the body, and fail if the request has one
  // too.
  virtual void on_response(Context& /*context*/, http::ResponseHead& /*response*/) {}
  // When the request is over, however it ended. Only if on_request ran.
  virtual void on_done(Context& /*context*/) {}
};

// A plugin's checked settings, and whatever its workers share. Every load of the table makes one,
// `waypost check` too, so it should put off anything costly until create(). While the settings stay
// the same, the first one stays in use.
class Factory : public config::PluginOptions {
 public:
  // Called by each worker, perhaps at the same time. Both `*this` and `services` outlive the
  // result.
  virtual std::unique_ptr<Plugin> create(Services& services) const = 0;

  // When an edit or an upgrade brings a new Factory of the same name, type and own servers, the
  // new one is given what the old one saves, unless that is empty. The old one's workers are still
  // running then, and the new one's have not begun. The text may be from an earlier version of the
  // plugin, or from other settings: ignore what no longer fits.
  virtual std::string save_state() const { return {}; }
  virtual void restore_state(std::string_view /*saved*/) const {}
};

}  // namespace waypost::plugin
