#include "waypost/kubernetes/gateway/filters.h"

#include <algorithm>
#include <array>
#include <utility>

#include "waypost/actions/redirect/redirect.h"
#include "waypost/base/text.h"
#include "waypost/config/loader.h"
#include "waypost/config/source/document.h"

#include "waypost/kubernetes/gateway/matches.h"

namespace waypost::kubernetes {
namespace {

using config::Node;

Node list_of_texts(const Json& texts) {
  Node list = Node::list();
  for (const Json& each : texts) list.append(Node::string(text_of(each)));
  return list;
}

// Of several with one name, the first counts.
Node table_of_fields(const Json& fields) {
  Node table = Node::table();
  for (const Json& field : fields) {
    const std::string name = text_at(field, "name");
    const auto is_same = [&name](const Node& each) {
      return equals_ignoring_case(each.key(), name);
    };
    if (std::ranges::none_of(table.members(), is_same))
      table.add(name, Node::string(text_at(field, "value")));
  }
  return table;
}

Node header_keys(std::string_view side, const Json& modifier) {
  const Node edits = Node::table({{"set", table_of_fields(at(modifier, "set"))},
                                  {"add", table_of_fields(at(modifier, "add"))},
                                  {"remove", list_of_texts(at(modifier, "remove"))}});
  return Node::table({{"type", Node::string("headers")}, {side, edits}});
}

Node cors_keys(const Json& cors) {
  return Node::table(
      {{"type", Node::string("cors")},
       {"origins", list_of_texts(at(cors, "allowOrigins"))},
       {"allow_methods", list_of_texts(at(cors, "allowMethods"))},
       {"allow_headers", list_of_texts(at(cors, "allowHeaders"))},
       {"expose_headers", list_of_texts(at(cors, "exposeHeaders"))},
       {"credentials", Node::boolean(at(cors, "allowCredentials") == true)},
       {"max_age", Node::string(std::to_string(number_at(cors, "maxAge", 5)) + 's')}});
}

std::string redirect_origin(const Json& redirect, const GatewayListener& listener) {
  const std::string scheme = text_at(redirect, "scheme");
  const std::string host = text_at(redirect, "hostname");
  if (!scheme.empty() && scheme != "http" && scheme != "https")
    throw Unsupported("the scheme " + scheme + " is not known");
  if (!std::ranges::all_of(host, [](char c) { return is_alnum(c) || is_one_of(c, "-."); }))
    throw Unsupported("the hostname " + host + " is not valid");
  const bool is_https = scheme.empty() ? listener.is_https : scheme == "https";
  const int64_t usual = is_https ? 443 : 80;
  const int64_t port = number_at(redirect, "port", scheme.empty() ? listener.port : usual);
  return (scheme.empty() ? "${scheme}" : scheme) + "://" + (host.empty() ? "${host}" : host) +
         (port == usual ? "" : ':' + std::to_string(port));
}

}  // namespace

std::shared_ptr<const config::PluginSettings> plugin_for(const Json& filter,
                                                         const std::string& name,
                                                         const config::PluginTypes& types) {
  const std::string type = text_at(filter, "type");
  std::optional<Node> keys;
  if (type == "RequestHeaderModifier")
    keys = header_keys("request", at(filter, "requestHeaderModifier"));
  if (type == "ResponseHeaderModifier")
    keys = header_keys("response", at(filter, "responseHeaderModifier"));
  if (type == "CORS") keys = cors_keys(at(filter, "cors"));
  if (!keys) return nullptr;
  auto plugin = config::load_filter(name + '/' + type, std::move(*keys).literal(), types);
  if (!plugin) throw Unsupported(type + ": " + plugin.error().message);
  return *plugin;
}

std::shared_ptr<const config::Action> redirect_for(const Json& redirect,
                                                   const GatewayListener& listener) {
  std::string text = redirect_origin(redirect, listener);
  const Json& path = at(redirect, "path");
  // An encoded path has no brace, and so no variable; but it must not end in a dollar before one.
  if (path.is_null()) {
    text += "${path}";
  } else if (text_at(path, "type") == "ReplaceFullPath") {
    text += encoded_path(text_at(path, "replaceFullPath", "/"));
  } else {
    std::string prefix = encoded_path(text_at(path, "replacePrefixMatch"));
    prefix.erase(prefix.find_last_not_of('/') + 1);
    if (prefix.ends_with('$')) prefix.replace(prefix.size() - 1, 1, "%24");
    text += prefix + "${rest}";
  }
  Result<routing::Template> location = routing::Template::parse(text);
  if (!location) throw Unsupported("RequestRedirect: " + location.error().message);
  auto action = std::make_shared<actions::Redirect>();
  action->to = std::move(*location);
  action->status = static_cast<uint16_t>(number_at(redirect, "statusCode", 302));
  action->keep_query = true;
  return action;
}

Duration timeout_in(const std::string& text) {
  using namespace std::chrono_literals;
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, Duration>>(
      {{"ms", 1ms}, {"h", 1h}, {"m", 1min}, {"s", 1s}});
  constexpr size_t kMostDigits = 5;
  Duration total{};
  for (std::string_view rest = text; !rest.empty();) {
    const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
    const std::optional<uint64_t> count = parse_decimal(rest.substr(0, digits));
    rest.remove_prefix(digits);
    const auto* unit = std::ranges::find_if(
        kUnits, [rest](const auto& each) { return rest.starts_with(each.first); });
    if (!count || digits > kMostDigits || unit == kUnits.end())
      throw Unsupported("the timeout " + text + " is not valid");
    total += unit->second * static_cast<int64_t>(*count);
    rest.remove_prefix(unit->first.size());
  }
  return total == Duration::zero() ? kForever : total;
}

}  // namespace waypost::kubernetes
