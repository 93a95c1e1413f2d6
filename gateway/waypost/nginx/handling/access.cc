#include "waypost/nginx/handling/access.h"

#include <algorithm>

#include <utility>

#include "waypost/base/text.h"
#include "waypost/config/wording.h"
#include "waypost/http/syntax.h"
#include "waypost/nginx/handling/addresses.h"
#include "waypost/nginx/handling/headers.h"
#include "waypost/nginx/handling/proxying.h"
#include "waypost/nginx/syntax/units.h"

namespace waypost::nginx {
namespace {

const Directive& zone_of(const Directive& limit, const Scope& http) {
  for (const Directive* zone : http.all_own("limit_req_zone")) {
    std::string_view name = zone->option("zone");
    if (take_until(name, ':') == limit.option("zone")) return *zone;
  }
  throw Unsupported(R"(no "limit_req_zone" has the name )" + config::quote(limit.option("zone")));
}

void add_rate_limit(const Directive& limit, Walk& walk, Handling& handling) {
  constexpr uint64_t kMost = 1'000'000'000;
  if (walk.scope().is_on("limit_req_dry_run")) throw Unsupported("Waypost has no dry run");
  const Directive& zone = zone_of(limit, walk.translation.http);
  const Text key = walk.variables.evaluate(zone.argument(0));
  if (key.empty()) return;
  std::string_view rate = zone.option("rate");
  const uint64_t count = number_in(take_until(rate, 'r'), 1, kMost);
  const uint64_t burst =
      limit.option("burst").empty() ? 0 : number_in(limit.option("burst"), 0, kMost);
  toml::Fields keys{{"type", toml::string("rate_limit")},
                    {"limit", std::to_string(count)},
                    {"per", toml::string(rate == "/m" ? "1m" : "1s")},
                    {"burst", std::to_string(burst + 1)}};
  if (!key.is("client_ip")) keys.set("key", walk.request.spelling(key));
  // nginx does not count a request whose key is empty.
  std::string_view field = key.pieces().front().variable;
  if (const std::string_view family = take_until(field, '.');
      key.pieces().size() == 1 && !field.empty() && field != "host" &&
      (family == "header" || family == "query")) {
    const toml::Fields test{{std::string(field), R"({ regex = ".+" })"}};
    keys.set("if", toml::table({{family == "header" ? "headers" : "query", toml::table(test)}}));
  }
  handling.guards.push_back(
      walk.translation.plugins.add(limit.option("zone"), keys, limit.option("zone")));

  Report& report = walk.translation.report;
  if (burst > 0 && std::ranges::count(limit.arguments, "nodelay") == 0)
    report.warn(limit, "is carried over without its delay: a burst passes at once");
  if (walk.scope().value("limit_req_status") != "429")
    report.warn(limit, "is carried over, but refuses with 429");
}

class Guards {
 public:
  Guards(Walk& walk, Handling& handling) : walk_(walk), scope_(walk.scope()), handling_(handling) {}

  bool add_all() {
    const Directive* basic = if_on("auth_basic");
    const Directive* service = if_on("auth_request");
    const Scope* ruled = scope_.nearest_with({"allow", "deny"});
    bool is_open = true;
    if (ruled != nullptr) {
      const Directive* first =
          ruled->own("deny") != nullptr ? ruled->all_own("deny").front() : ruled->own("allow");
      is_open = attempt(
          *first, [&] { return add_addresses(*ruled, basic != nullptr || service != nullptr); });
    }
    if (basic != nullptr && service != nullptr && is_any_enough()) warn_that_all_apply();
    return is_open && (basic == nullptr || attempt(*basic, [&] { return add_basic(*basic); })) &&
           (service == nullptr || attempt(*service, [&] { return add_service(*service); }));
  }

 private:
  const Directive* if_on(std::string_view name) const {
    return scope_.value(name) == "off" ? nullptr : scope_.find(name);
  }
  bool is_any_enough() const { return scope_.value("satisfy") == "any"; }

  void warn_that_all_apply() const {
    walk_.translation.report.warn(*scope_.find("satisfy"),
                                  "is not carried over here: a request must pass every check");
  }

  template <typename Work>
  bool attempt(const Directive& directive, Work work) {
    try {
      return work();
    } catch (const Unsupported& reason) {
      walk_.translation.report.close(directive, reason.what());
      return false;
    }
  }

  void add(std::string_view name, toml::Fields keys) {
    if (!exempt_.empty())
      keys.set("unless", toml::table({{"clients", toml::list(toml::strings(exempt_))}}));
    handling_.guards.push_back(walk_.translation.plugins.add(name, keys));
  }

  bool add_addresses(const Scope& ruled, bool has_other_check) {
    const AddressRules rules = address_rules(ruled.directives);
    const bool is_either = has_other_check && is_any_enough();
    if (rules.admits_others && rules.denied.empty() && !is_either) return true;
    if (!rules.admits_others && rules.allowed.empty()) return is_either;
    if (const Directive* doubt = walk_.translation.address_doubt)
      throw Unsupported("Waypost would not find a client's address as " + doubt->place.to_string() +
                        " has nginx do");
    if (RealIp::in(scope_) != walk_.translation.real_ip)
      throw Unsupported(
          R"(a table trusts the same proxies everywhere, and another block has its own "set_real_ip_from" or "real_ip_header")");
    if (is_either && rules.denied.empty()) {
      exempt_ = rules.allowed;
      return true;
    }
    if (is_either) warn_that_all_apply();
    toml::Fields keys{{"type", toml::string("ip_filter")}};
    if (!rules.admits_others) keys.set("allow", toml::list(toml::strings(rules.allowed)));
    if (!rules.denied.empty()) keys.set("deny", toml::list(toml::strings(rules.denied)));
    add("addresses", keys);
    return true;
  }

  bool add_basic(const Directive& basic) {
    const Text realm = walk_.variables.evaluate(basic.argument(0));
    if (realm == Text("off")) return true;
    const Directive* file = scope_.find("auth_basic_user_file");
    if (file == nullptr) throw Unsupported(R"(it has no "auth_basic_user_file")");
    if (!realm.is_constant() || !http::is_field_value(realm.start()))
      throw Unsupported("its realm is not plain text");
    toml::Fields keys{{"type", toml::string("basic_auth")},
                      {"users_file", toml::string(walk_.translation.path_of(file->argument(0)))},
                      {"realm", toml::string(realm.start())},
                      {"forward", "true"}};
    add("login", keys);
    return true;
  }

  bool add_service(const Directive& service) {
    Walk asking = walk_.redirected(service.argument(0), walk_.request);
    const Directive* pass = asking.scope().handler();
    if (asking.reply() || pass == nullptr || pass->name != "proxy_pass")
      throw Unsupported(R"(its location does not simply have a "proxy_pass")");
    const Backend backend = Backend::of(*pass, asking);
    const Text path = forwarded_target(backend, asking).text();
    if (!path.is_constant() || !path.start().starts_with('/') ||
        !http::kTargetBytes.contains_all(path.start()))
      throw Unsupported("the path that it asks for is not fixed");
    toml::Fields more;
    if (const auto host = forwarded_host(backend, asking); host && host->is_constant())
      more.set("host", toml::string(host->start()));
    const std::string upstream = define_upstream(backend, asking, more);
    handling_.upstreams.insert(upstream);

    toml::Fields keys{{"type", toml::string("forward_auth")},
                      {"upstream", toml::string(upstream)},
                      {"path", toml::string(path.start())}};
    if (const toml::Fields fields = question_fields(asking); !fields.empty())
      keys.set("headers", toml::table(fields));
    if (const Names copied = copied_fields(); !copied.empty())
      keys.set("copy_headers", toml::list(toml::strings(copied)));
    keys.set("intercept_errors", "[401, 403]");
    add("auth-service", keys);
    return true;
  }

  // The service may decide by any of them, so none can be left out.
  static toml::Fields question_fields(Walk& asking) {
    RequestFields fields = request_fields(asking);
    for (const Directive* header : asking.scope().find_all("proxy_set_header")) {
      if (std::ranges::count(fields.removed, toml::string(header->argument(0))) == 0) continue;
      if (!asking.variables.evaluate(header->argument(1)).empty())
        throw Unsupported("a header of its request cannot be set");
      fields.set.set(header->argument(0), R"("")");
    }
    return fields.set;
  }

  Names copied_fields() {
    Names copied;
    for (const Directive* set : scope_.find_all("auth_request_set")) {
      constexpr std::string_view kOfTheAnswer = "upstream_http_";
      const std::string_view source = lone_variable(set->argument(1));
      walk_.variables.spoil(*set);
      if (!source.starts_with(kOfTheAnswer) || source == "upstream_http_set_cookie") {
        walk_.translation.report.warn(
            *set, "is not carried over: only a header of the service's answer can be passed on");
        continue;
      }
      std::string& name = copied.emplace_back(source.substr(kOfTheAnswer.size()));
      std::ranges::replace(name, '_', '-');
      if (!http::is_token(name) || http::belongs_to_codec(http::field_id(name)))
        throw Unsupported("it copies a header that cannot be");
      walk_.variables.set(lone_variable(set->argument(0)), Text::variable("header." + name));
    }
    return copied;
  }

  Walk& walk_;
  const Scope& scope_;
  Handling& handling_;
  // With `satisfy any`, the clients whose address is enough.
  Names exempt_;
};

}  // namespace

bool add_guards(Walk& walk, Handling& handling) {
  for (const Directive* limit : walk.scope().find_all("limit_req"))
    walk.translation.report.attempt(*limit, [&] { add_rate_limit(*limit, walk, handling); });
  if (Guards(walk, handling).add_all()) return true;
  handling = {};
  handling.answer(Reply::kClosed);
  return false;
}

}  // namespace waypost::nginx
