#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <variant>

#include "waypost/answers/answer.h"
#include "waypost/answers/problem.h"
#include "waypost/base/random.h"
#include "waypost/config/action.h"
#include "waypost/config/routes/error_pages.h"
#include "waypost/http/failure.h"
#include "waypost/pipeline/plan/request.h"

// What a plan comes to once the plugins have let the request pass. It is a step apart because
// templates may use what the plugins found out, and it does no I/O either.
namespace waypost::pipeline {

class Action;
class Responder;
class Responders;

// The answer is complete.
struct Answered {
  // For `explain`, where the answer is not the one that the route's action would give.
  std::string_view reason;
};

// The answer takes I/O, which a Responder does.
struct Delegated {
  Responder& (*responder)(Responders&) = nullptr;
  // Whether that is sent the request's body. If not, the body is read and thrown away.
  bool takes_body = false;
  // What it answers if all goes well. Nothing where that is another server's choice.
  std::optional<int> status;
  // Takes the request if the Responder finds that it has no answer. May be null.
  const Action* otherwise = nullptr;
};

using Outcome = std::variant<Answered, Delegated, answers::Problem, http::Failure>;

// For a template that cannot be filled in.
inline constexpr answers::Problem kUnsafeValue{
    400, "A value in the request cannot be put into a header or a URL."};

// What every action type's settings derive from.
class Action : public config::Action {
 public:
  // Does no I/O. For Answered it fills `answer`, which is empty. It may change the head of a
  // request whose body it takes; for any other it may be called twice.
  virtual Outcome settle(Request& request, answers::Answer& answer) const = 0;
  // A place in branch_plugins(). It is asked once the route's own plugins have run.
  virtual size_t choose_branch(Request& /*request*/, Random& /*random*/) const { return 0; }
  // The one that the tools follow.
  virtual size_t main_branch() const { return 0; }
};

// For an action whose answer is complete, or else cannot safely be made.
inline Outcome answered_if(bool is_safe) { return is_safe ? Outcome(Answered{}) : kUnsafeValue; }

inline const Action& action_of(const config::RouteSettings& route) {
  return static_cast<const Action&>(*route.action);
}

// The action that has settled the request, which must be of this type.
template <typename Type>
const Type& action_of(const Request& request) {
  return static_cast<const Type&>(*request.action);
}

// The same each time for one request, which must have a route.
inline size_t branch_of(Request& request, Random& random) {
  if (!request.branch)
    request.branch = action_of(*request.plan.route).choose_branch(request, random);
  return *request.branch;
}

Outcome settle(Request& request, answers::Answer& answer);
// For Delegated::otherwise.
Outcome leave_to(const Action& action, Request& request, answers::Answer& answer);

answers::Problem problem_for(const http::Failure& failure);

// Those that belong to no route.
struct SharedErrorPages {
  const config::ErrorPages& of_table;
  // May be null.
  const config::GroupErrors* of_groups;
};

// Makes the answer to one of the gateway's own errors, in the form that the client can read.
void describe_refusal(answers::Problem problem, const SharedErrorPages& pages, Request& request,
                      answers::Answer& answer);

}  // namespace waypost::pipeline
