#include "waypost/nginx/syntax/includes.h"

#include <glob.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <utility>

#include "waypost/config/source/limits.h"
#include "waypost/config/source/read_file.h"
#include "waypost/config/wording.h"
#include "waypost/nginx/syntax/parser.h"

namespace waypost::nginx {
namespace {

namespace fs = std::filesystem;

// A file counts each time that it is included.
constexpr size_t kMostBytes = config::kMaxFileSize;
constexpr size_t kLeastCostOfAFile = 256;

std::vector<std::string> files_matching(const std::string& pattern) {
  if (pattern.find_first_of("*?[") == std::string::npos) return {pattern};
  glob_t found{};
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&found, globfree);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only for `~`, which is not expanded.
  if (glob(pattern.c_str(), 0, nullptr, &found) != 0) return {};
  const std::span<char*> paths(found.gl_pathv, found.gl_pathc);
  return {paths.begin(), paths.end()};
}

class Includer {
 public:
  explicit Includer(const std::string& file)
      : folder_(configuration_folder(file)), own_folder_(fs::path(file).parent_path()) {}

  std::vector<Directive> read(std::string_view text, const std::string& file, size_t depth) {
    std::error_code ignored;
    open_.push_back(fs::weakly_canonical(file, ignored));
    std::vector<Directive> block = parse_directives(text, std::make_shared<std::string>(file));
    expand(block, depth);
    open_.pop_back();
    return block;
  }

 private:
  void expand(std::vector<Directive>& block, size_t depth) {
    for (Directive& directive : std::exchange(block, {})) {
      if (depth > kMaxNesting)
        throw Fault(directive.place, "blocks and includes are nested too deeply");
      if (directive.name != "include" || directive.is_block) {
        expand(directive.block, depth + 1);
        block.push_back(std::move(directive));
      } else if (directive.arguments.size() != 1) {
        throw Fault(directive.place, R"("include" takes one file or pattern; is a ";" missing?)");
      } else if (fs::path(directive.arguments[0]).filename() != "mime.types") {
        // The gateway knows those types itself.
        for (const std::string& file : files_named(directive.arguments[0]))
          include(directive, file, depth, block);
      }
    }
  }

  // A site's file may have been written with either folder in mind.
  std::vector<std::string> files_named(const std::string& name) const {
    std::error_code ignored;
    const bool is_beside =
        !fs::exists(folder_ / name, ignored) && fs::exists(own_folder_ / name, ignored);
    return files_matching(((is_beside ? own_folder_ : folder_) / name).lexically_normal());
  }

  void include(const Directive& directive, const std::string& file, size_t depth,
               std::vector<Directive>& block) {
    std::error_code ignored;
    if (std::ranges::count(open_, fs::weakly_canonical(file, ignored)) > 0)
      throw Fault(directive.place, config::quote(file) + " includes itself");
    // A pipe or a device may never end.
    const Result<std::string> text =
        fs::is_other(file, ignored) ? Error{"it is not a file"} : config::read_file(file);
    bytes_ += kLeastCostOfAFile + (text ? text->size() : 0);
    if (bytes_ > kMostBytes) {
      throw Fault(directive.place, "the included files may come to " +
                                       std::to_string(kMostBytes >> 20U) + " MiB at most");
    }
    if (text) {
      std::ranges::move(read(*text, file, depth + 1), std::back_inserter(block));
    } else {
      block.push_back({"include", {file, text.error().message}, directive.place});
    }
  }

  fs::path folder_;
  fs::path own_folder_;
  std::vector<fs::path> open_;
  size_t bytes_ = 0;
};

}  // namespace

fs::path configuration_folder(const std::string& file) {
  static constexpr auto kSiteFolders =
      std::to_array<std::string_view>({"sites-available", "sites-enabled", "conf.d", "http.d"});
  std::error_code ignored;
  const fs::path folder = fs::path(file).parent_path();
  const std::string name = fs::absolute(file, ignored).lexically_normal().parent_path().filename();
  return std::ranges::count(kSiteFolders, name) > 0 ? (folder / "..").lexically_normal() : folder;
}

std::vector<Directive> read_configuration(std::string_view text, const std::string& file) {
  return Includer(file).read(text, file, 0);
}

}  // namespace waypost::nginx
