#include "waypost/pipeline/plan/outcome.h"

#include "waypost/answers/respond.h"

namespace waypost::pipeline {

namespace {

const config::Respond* page_in(const config::ErrorPages* pages, int status) {
  if (pages == nullptr) return nullptr;
  const auto found = pages->find(status);
  return found == pages->end() ? nullptr : &found->second;
}

const config::Respond* page_for(int status, const SharedErrorPages& pages, Request& request) {
  const Plan& plan = request.plan;
  const config::Respond* page = nullptr;
  if (const config::RouteSettings* route = plan.route != nullptr ? plan.route : plan.retired) {
    page = page_in(route->errors.get(), status);
  } else if (pages.of_groups != nullptr) {
    page = pages.of_groups->page_for(status, plan.request, request.arena);
  }
  return page != nullptr ? page : page_in(&pages.of_table, status);
}

}  // namespace

Outcome settle(Request& request, answers::Answer& answer) {
  const Plan& plan = request.plan;
  answer.clear();
  if (plan.failure) return http::Failure{*plan.failure};
  if (plan.is_preflight) {
    answer.head.status = 204;
    return Answered{};
  }
  if (plan.route == nullptr) return plan.refusal;
  if (plan.is_too_large) return http::Failure{http::Cause::kBodyTooLarge};
  if (plan.last_hop) {
    plan.last_hop->describe(answer);
    return Answered{"Max-Forwards is 0, so the gateway answers."};
  }
  return leave_to(action_of(*plan.route), request, answer);
}

Outcome leave_to(const Action& action, Request& request, answers::Answer& answer) {
  request.action = &action;
  return action.settle(request, answer);
}

answers::Problem problem_for(const http::Failure& failure) {
  const http::CauseTraits traits = http::traits_of(failure.cause);
  return {.status = traits.status,
          .detail = failure.detail.empty() ? traits.detail : failure.detail,
          .proxy_status = traits.proxy_status,
          .retry_after = failure.cause == http::Cause::kOverloaded ? "1" : ""};
}

void describe_refusal(answers::Problem problem, const SharedErrorPages& pages, Request& request,
                      answers::Answer& answer) {
  Arena& arena = request.arena;
  problem.request_id = request.origin.request_id;
  answer.clear();
  if (request.is_grpc) return answers::describe_for_grpc(problem, arena, answer);
  if (const config::Respond* page = page_for(problem.status, pages, request)) {
    if (answers::respond(*page, request.variables(), arena, answer))
      return answers::add_problem_fields(problem, arena, answer.head.headers);
    answer.clear();
  }
  answers::describe(problem, arena, answer);
}

}  // namespace waypost::pipeline
