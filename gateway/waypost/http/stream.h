#pragma once

#include <cstddef>
#include <string_view>

#include "waypost/base/arena.h"
#include "waypost/base/time.h"
#include "waypost/http/failure.h"
#include "waypost/http/message.h"

namespace waypost {
class Allowance;
}  // namespace waypost

namespace waypost::net {
class Pipe;
}  // namespace waypost::net

// A stream is one request and its answer, on either side of the gateway and in any protocol
// version. Each direction is a head, then data, then an end; a 1xx is a head that another follows.
// A 101 comes only once the request has ended. After it, both directions carry opaque data until
// each ends again.
//
// A stream and its handler live on one thread. A stream never calls its handler from inside a
// function that the handler called, and views are valid only during the call that passes them.
namespace waypost::http {

// A fast reader of a large body must not starve other connections, so whoever has all of one at
// hand sends this many pieces and then waits for the loop's next pass.
inline constexpr int kSlicesPerPass = 4;

class StreamHandler {
 public:
  virtual void on_data(std::string_view data) = 0;
  // How much of the data that is to come it could pass on without seeing it; and such data.
  virtual size_t onward_pipe_room() const { return 0; }
  virtual void on_piped(net::Pipe& /*data*/) {}
  virtual void on_end(const Headers& trailers) = 0;
  // The stream is no longer congested.
  virtual void on_writable() = 0;
  // Nothing more will arrive. The handler calls close() before it returns; on a server stream it
  // may send an answer first.
  virtual void on_failure(const Failure& failure) = 0;

 protected:
  ~StreamHandler() = default;
};

class Stream {
 public:
  virtual void send_data(std::string_view data) = 0;
  // How much data it can take from a pipe just now; and such data.
  virtual size_t pipe_room() const { return 0; }
  virtual void send_piped(net::Pipe& /*data*/) {}
  virtual void send_end(const Headers& trailers) = 0;
  // Whether the message whose head has been sent has room for them. If not, they are dropped.
  virtual bool carries_trailers() const { return true; }

  // Sending always succeeds, but while this holds the sender should wait for on_writable.
  virtual bool is_congested() const = 0;
  // When the peer last took data that was sent earlier. Ask only when a timeout is due.
  virtual Instant last_progress() = 0;

  // Stops and restarts what arrives. Failures are reported all the same.
  virtual void set_paused(bool paused) = 0;

  // The handler is done with the stream, and neither touches the other again. A message that had
  // not ended is broken off, in a way that the peer can tell.
  virtual void close() = 0;

 protected:
  ~Stream() = default;
};

// A request from a client.
class ServerStream : public Stream {
 public:
  virtual void send_head(const ResponseHead& head) = 0;
  // Of a connection that has many requests at once; otherwise null. Good until close().
  virtual Allowance* allowance() { return nullptr; }

 protected:
  ~ServerStream() = default;
};

// Handles a ServerStream. It lends the codec its memory, so the request outlives the codec's input.
class RequestHandler : public StreamHandler {
 public:
  virtual Arena& arena() = 0;
  virtual RequestHead& request() = 0;
  // request() is complete and valid. If it is not, on_failure comes instead.
  virtual void on_request() = 0;

 protected:
  ~RequestHandler() = default;
};

// A request to an upstream. It is congested until it has connected.
class ClientStream : public Stream {
 public:
  virtual void send_head(const RequestHead& head) = 0;
  virtual bool is_connecting() const = 0;
  // Whether the server has yet to be dialled, for want of a file descriptor.
  virtual bool awaits_descriptor() const = 0;
  // The client that the request was made for is leaving, and its allowance goes with it.
  virtual void forget_client() {}

 protected:
  ~ClientStream() = default;
};

// Handles a ClientStream.
class ResponseHandler : public StreamHandler {
 public:
  virtual void on_connected() = 0;
  // The handler may change the head before it passes it on.
  virtual void on_response(ResponseHead& head) = 0;
  // Of the client that the request is made for, if it has one. Good until the stream is closed, or
  // has forgotten the client.
  virtual Allowance* client_allowance() { return nullptr; }

 protected:
  ~ResponseHandler() = default;
};

// The same fields, with their text in the arena.
Headers copy_of(const Headers& fields, Arena& arena);

// The same for a whole head.
RequestHead copy_of(const RequestHead& head, Arena& arena);

// For send_end.
const Headers& no_trailers();

}  // namespace waypost::http
