// What is known of each of nginx's directives.
#pragma once

#include <string_view>

#include "waypost/nginx/model/scope.h"
#include "waypost/nginx/report.h"

namespace waypost::nginx {

// For a directive that is carried over: throws a Fault if nginx would refuse its place or its count
// of arguments, as where a `;` is missing.
void check_form(const Directive& directive, Scope::Kind place);

// Whether it belongs to the rewrite module, and runs in the order of the file.
bool is_script(std::string_view name);
// Whether it makes a location's answers.
bool is_handler(std::string_view name);
// Whether it is not carried over, and may restrict access. An `off` of it counts too.
bool is_barrier(const Directive& directive);
// Whether anything in the block may refuse a request.
bool may_restrict(const Scope& scope);

// Reports each directive, here and in the blocks within, that nothing carries over.
void report_strangers(const Scope& scope, Report& report);

}  // namespace waypost::nginx
