#include "waypost/config/loader.h"

#include <utility>

#include "waypost/base/hash.h"
#include "waypost/config/check/check.h"
#include "waypost/config/model.h"
#include "waypost/config/reader/load_context.h"
#include "waypost/config/sections/plugins.h"
#include "waypost/config/source/document.h"
#include "waypost/config/source/includes.h"
#include "waypost/config/source/limits.h"
#include "waypost/config/source/read_file.h"
#include "waypost/config/toml/parser.h"
#include "waypost/config/written/transcribe.h"

namespace waypost::config {
namespace {

Value include_key_of(const Value& top) {
  Table table = top.table();
  table.ignore_other_keys();
  return table["include"];
}

// One load, in its stages: parse, read, check.
class Load {
 public:
  // `path` is the table's own, which leads the files to watch.
  explicit Load(const LoadOptions& options, std::optional<std::string> path = std::nullopt)
      : options_(options),
        context_(options.secrets, options.runs_tests, options.keeps_text),
        path_(std::move(path)) {}

  LoadResult from_toml(std::string name, std::string text) {
    Document document(std::move(name), std::move(text));
    if (!parse_toml(document, context_)) return failure(document);
    return from_document(document, stable_hash(document.source().text()));
  }

  // `hash` is that of what the document was made from.
  LoadResult from_document(const Document& document, uint64_t hash) {
    const Value top = Value::root_of(document, context_);
    const Includes includes(include_key_of(top), context_);
    Model model = read_model(top, includes, options_, context_);
    check_model(model, context_);
    if (context_.error_count() > 0) return failure(document);
    if (options_.keeps_text) {
      model.settings.written =
          std::make_shared<const WrittenTable>(transcribe(top, includes, model, options_));
    }
    return success(document, std::move(model.settings), hash);
  }

 private:
  std::vector<std::string> files() const {
    std::vector<std::string> paths = context_.files();
    if (!path_) return paths;
    std::erase(paths, *path_);
    paths.insert(paths.begin(), *path_);
    return paths;
  }

  LoadResult failure(const Document& document) {
    return {.diagnostics = context_.take_diagnostics(document), .files = files()};
  }

  LoadResult success(const Document& document, Settings settings, uint64_t hash) {
    LoadResult result{.diagnostics = context_.take_diagnostics(document), .files = files()};
    settings.files = result.files;
    settings.hash = context_.hash(hash);
    settings.lacks_routes = context_.has_left_out();
    settings.redactor = std::move(context_.redactor());
    if (!context_.path_mask().empty())
      settings.path_mask = std::make_shared<const PathMask>(std::move(context_.path_mask()));
    result.settings = std::make_shared<const Settings>(std::move(settings));
    return result;
  }

  const LoadOptions& options_;
  LoadContext context_;
  std::optional<std::string> path_;
};

LoadResult refuse_file(const std::string& name, const std::string& message) {
  return {.diagnostics = {
              {.position = {std::make_shared<const std::string>(name)}, .message = message}}};
}

}  // namespace

LoadResult load_file(const std::string& path, const LoadOptions& options) {
  Result<std::string> text = read_file(path);
  if (text) return Load(options, path).from_toml(path, std::move(*text));
  LoadResult result = refuse_file(path, "cannot read the table: " + text.error().message);
  result.files = {path};
  return result;
}

LoadResult load_text(std::string text, const std::string& name, const LoadOptions& options) {
  if (text.size() > kMaxFileSize) return refuse_file(name, file_too_large().message);
  return Load(options).from_toml(name, std::move(text));
}

LoadResult load_document(const Document& document, const LoadOptions& options) {
  return Load(options).from_document(document, document.root().digest());
}

Result<std::shared_ptr<const PluginSettings>> load_filter(const std::string& name, Node keys,
                                                          PluginTypes types) {
  for (PluginType& type : types) {
    if (type.read_filter) type.read = type.read_filter;
  }
  Document document(name);
  document.set_root(Node::table({{"filter", std::move(keys)}}));
  LoadContext context(true);
  ListenerCatalog listeners("listener", "", context);
  UpstreamCatalog upstreams("upstream", "", context);
  Table root = Value::root_of(document, context).table();
  auto plugin = std::make_shared<PluginSettings>(
      *read_plugin(root["filter"], types, listeners, upstreams).settings);
  for (const Diagnostic& diagnostic : context.take_diagnostics(document)) {
    if (diagnostic.severity == Severity::kError) return Error{diagnostic.message};
  }
  plugin->name = name;
  return std::shared_ptr<const PluginSettings>(std::move(plugin));
}

}  // namespace waypost::config
