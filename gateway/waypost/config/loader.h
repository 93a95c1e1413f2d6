#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "waypost/config/diagnostics.h"
#include "waypost/config/older/migration_type.h"
#include "waypost/config/plugin_type.h"
#include "waypost/config/routes/action_type.h"
#include "waypost/config/routes/operations.h"
#include "waypost/config/settings.h"

// Loading reads files, but binds nothing and asks no resolver. Any thread may do it.
namespace waypost::config {

class Document;
class Node;

struct LoadOptions {
  ActionTypes action_types;
  PluginTypes plugin_types;
  ApiReader api_reader;
  MigrationType migration_type;
  // If false, a missing `${env.*}` or `${file.*}` is no error, and nothing that depends on its
  // value is checked. Such settings are for inspection, never for serving.
  bool secrets = true;
  // If false, a test that has to be skipped is not worth a warning.
  bool runs_tests = true;
  // Whether the settings are to know how their keys were written, for a comparison.
  bool keeps_text = false;
};

struct LoadResult {
  // Null if any diagnostic is an error.
  std::shared_ptr<const Settings> settings;
  // By source, the main one first, and then by line.
  std::vector<Diagnostic> diagnostics;
  // Every path that was read or looked for, even by a load that failed: those to watch.
  std::vector<std::string> files;
};

LoadResult load_file(const std::string& path, const LoadOptions& options);

// `name` stands for the file in diagnostics, and relative paths start from its folder.
LoadResult load_text(std::string text, const std::string& name, const LoadOptions& options);

// For a table that code has built. Its keys and its checks are those of a file.
LoadResult load_document(const Document& document, const LoadOptions& options);

// A plugin by itself, for a filter of the Gateway API. `keys` are those of a [plugin.NAME].
Result<std::shared_ptr<const PluginSettings>> load_filter(const std::string& name, Node keys,
                                                          PluginTypes types);

// The values of `waypost run` with no file.
struct RunFlags {
  std::string listen;
  std::string to;
  std::optional<std::string> admin;
  // With any, `listen` speaks HTTPS, and the rest apply.
  std::vector<std::string> domains;
  std::string listen_http = ":80";
  std::optional<std::string> email;
  std::optional<std::string> directory;
};

// One route, which sends everything to one server. An error's position is the flag's name.
LoadResult load_flags(const RunFlags& flags, const LoadOptions& options);

}  // namespace waypost::config
