#include "waypost/analysis/routes/json.h"

#include <array>
#include "waypost/analysis/phrases.h"
#include "waypost/analysis/standing.h"
#include "waypost/base/json_writer.h"

namespace waypost::analysis {
namespace {

class RouteJson {
 public:
  RouteJson(JsonWriter& json, const config::RouteSettings& route) : json_(json), route_(route) {}

  void write() {
    json_.begin_object();
    text("name", route_.name);
    rule(route_.rule);
    if (route_.lifecycle) lifecycle(*route_.lifecycle);
    if (route_.operation) operation(*route_.operation);
    route_.action->write_json(json_, route_.redactor);
    json_.key("plugins").begin_array();
    for (const auto& plugin : route_.common_plugins()) json_.value(route_.written.of(plugin->name));
    json_.end_array();
    if (route_.is_public) json_.member("public", true);
    json_.member("source", route_.position.to_string());
    json_.end_object();
  }

 private:
  void text(JsonKey key, std::string_view value) { json_.member(key, route_.written.of(value)); }

  void texts(JsonKey key, const std::vector<std::string>& values) {
    json_.key(key).begin_array();
    for (const std::string& value : values) json_.value(route_.written.of(value));
    json_.end_array();
  }

  void rule(const routing::Rule& rule) {
    const bool is_prefix = rule.pattern.kind() == routing::PatternKind::kPrefix;
    text(is_prefix ? JsonKey("prefix") : JsonKey("path"), rule.pattern.text());
    if (!rule.pattern.regexes().empty()) {
      json_.key("path_regex").begin_array();
      for (const routing::PathRegex& regex : rule.pattern.regexes()) json_.value(regex.text());
      json_.end_array();
    }
    texts("methods", rule.conditions.listed_methods());
    texts("hosts", rule.conditions.hosts);
    texts("listeners", rule.conditions.listed_listeners());
    conditions("headers", rule.conditions.headers);
    conditions("query", rule.conditions.query);
    if (rule.version) {
      text("version", rule.version->text());
    } else {
      json_.key("version").null();
    }
    json_.member("priority", rule.priority);
  }

  // A list, since a group and its route may each test one field.
  void conditions(JsonKey key, const std::vector<routing::FieldCondition>& all) {
    json_.key(key).begin_array();
    for (const routing::FieldCondition& one : all) condition(one);
    json_.end_array();
  }

  void condition(const routing::FieldCondition& condition) {
    using Kind = routing::FieldCondition::Kind;
    json_.begin_object();
    json_.member("name", condition.name);
    if (condition.kind == Kind::kOneOf) {
      texts("value", condition.values);
    } else if (condition.kind == Kind::kRegex) {
      json_.key("value").begin_object();
      text("regex", condition.regex->text());
      json_.end_object();
    } else {
      json_.member("value", condition.kind == Kind::kPresent);
    }
    json_.end_object();
  }

  void lifecycle(const config::Lifecycle& lifecycle) {
    if (lifecycle.deprecated) json_.member("deprecated", date_spelling(*lifecycle.deprecated));
    if (lifecycle.sunset) json_.member("sunset", date_spelling(*lifecycle.sunset));
    if (!lifecycle.migration.empty()) text("migration", lifecycle.migration);
  }

  void operation(const config::Operation& operation) {
    json_.member("operation", operation.id);
    if (operation.is_deprecated && !(route_.lifecycle && route_.lifecycle->deprecated))
      json_.member("deprecated", true);
    json_.member("security", or_null(operation.security.text));
    validation("validate", operation.requests);
    validation("validate_responses", operation.responses);
  }

  void validation(JsonKey key, config::Validation mode) {
    if (mode == config::Validation::kOff) {
      json_.member(key, false);
    } else {
      json_.member(key, mode == config::Validation::kEnforce ? "enforce" : "report");
    }
  }

  JsonWriter& json_;
  const config::RouteSettings& route_;
};

}  // namespace

std::string routes_json(const config::Settings& settings) {
  std::string text;
  JsonWriter json(text, JsonLayout::kIndented);
  json.begin_array();
  for (const config::RouteSettings* route : routes_by_precedence(settings))
    RouteJson(json, *route).write();
  json.end_array();
  text += '\n';
  return text;
}

}  // namespace waypost::analysis
