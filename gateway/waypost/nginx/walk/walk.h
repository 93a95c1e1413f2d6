#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "waypost/nginx/model/translation.h"
#include "waypost/nginx/walk/request.h"
#include "waypost/nginx/walk/variables.h"

namespace waypost::nginx {

// An answer that nginx gives ahead of its access checks.
struct Reply {
  static constexpr int kClosed = 403;
  static constexpr int kNotCarriedOver = 501;

  int status = 0;
  // At most one of them.
  std::optional<Text> body;
  std::optional<Target> location;
  // Null for one that no directive spells out.
  const Directive* directive = nullptr;
};

// One run's way through a server, as far as the block that is to answer.
class Walk {
 public:
  Walk(Translation& shared, const Scope& server, Request& own)
      : translation(shared),
        request(own),
        variables(shared, server, own),
        server_(&server),
        scope_(&server) {}

  // Follows the request from its arrival.
  void start();
  // Each gives a copy that has gone on by an internal redirect, with `other` as its request. The
  // argument is a path or `@name`. They throw Unsupported.
  Walk redirected(std::string_view argument, Request& other) const;
  Walk redirected(Target target, Request& other) const;

  const Scope& server() const { return *server_; }
  // The server, if no location takes the request.
  const Scope& scope() const { return *scope_; }
  const std::optional<Reply>& reply() const { return reply_; }
  // False after `rewrite ... break`, when the path need no longer start with the location.
  bool is_in_location() const { return is_in_location_; }
  // Whether it has been redirected as often as nginx allows.
  bool is_going_round() const { return redirects_ > kMostRedirects; }

  Translation& translation;
  Request& request;
  Variables variables;

 private:
  static constexpr size_t kMostRedirects = 10;

  Walk(const Walk& from, Request& other);

  // In locations.cc. The first is true if regular expressions further out are not to be tried.
  bool find_location(const Scope& level);
  const Scope* find_exact(const Scope& level);
  const Scope* find_prefix(const Scope& level);
  bool redirect_to_slash(const Scope& level);
  bool takes_by_regex(const Scope& location);
  void settle(const Scope* named);
  bool is_barred();

  // In script.cc. Those that give a bool are false if the script ends there.
  bool run(const Scope& block);
  bool run(const Directive& directive, const Scope& block);
  bool run_if(const Directive& directive, const Scope& body);
  Effect run_rewrite(const Directive& directive);
  void run_return(const Directive& directive);
  bool holds(const Directive& condition, bool is_guard);

  const Scope* server_;
  const Scope* scope_;
  std::optional<Reply> reply_;
  bool is_internal_ = false;
  bool has_new_path_ = false;
  bool is_in_location_ = true;
  size_t redirects_ = 0;
};

}  // namespace waypost::nginx
