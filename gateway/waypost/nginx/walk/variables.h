#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "waypost/nginx/model/translation.h"
#include "waypost/nginx/walk/request.h"
#include "waypost/nginx/walk/text.h"

namespace waypost::nginx {

const MapRows& rows_of(const Directive& map, Translation& translation);

// The name in an argument that is one variable and no more, or else empty.
std::string_view lone_variable(std::string_view argument);

// nginx's variables, as one run has left them. Its functions throw Unsupported for one that nothing
// in a table can stand for.
class Variables {
 public:
  Variables(Translation& translation, const Scope& server, Request& request)
      : translation_(&translation), server_(&server), request_(&request) {}

  // The same, for another request.
  Variables of(Request& request) const;

  Text evaluate(std::string_view argument);
  // A value that cannot be worked out is no fault until it is used.
  void set(const Directive& directive);
  void set(std::string_view name, Text value);
  void spoil(const Directive& directive);
  // Tests the text, and keeps what the expression's groups take.
  bool matches(const Text& text, const Expression& expression);

  // `$uri` and `$args`.
  Target target{Text::path()};

 private:
  struct Setting {
    std::optional<Text> value;
    // Why there is none.
    std::string lack;
  };

  Text value_of(const std::string& name);
  std::optional<Text> built_in(std::string_view name);
  Text look_up(const Directive& map);

  Translation* translation_;
  const Scope* server_;
  Request* request_;
  std::map<std::string, Setting> settings_;
  Captures captures_;
  size_t open_maps_ = 0;
};

}  // namespace waypost::nginx
