#include "waypost/nginx/model/real_ip.h"

#include "waypost/base/text.h"

namespace waypost::nginx {
namespace {

template <typename Find>
RealIp read_real_ip(Find find) {
  RealIp source;
  for (const Directive* proxy : find("set_real_ip_from"))
    source.proxies.emplace(proxy->argument(0));
  if (source.proxies.empty()) return source;
  const auto headers = find("real_ip_header");
  source.header = headers.empty() ? "x-real-ip" : lowercase(headers.front()->argument(0));
  const auto recursion = find("real_ip_recursive");
  source.is_recursive = !recursion.empty() && recursion.front()->argument(0) == "on";
  return source;
}

}  // namespace

RealIp RealIp::in(const Scope& scope) {
  return read_real_ip([&scope](std::string_view name) { return scope.find_all(name); });
}

RealIp RealIp::for_all_of(const Scope& http) {
  return read_real_ip([&http](std::string_view name) { return all_named(http, name); });
}

}  // namespace waypost::nginx
