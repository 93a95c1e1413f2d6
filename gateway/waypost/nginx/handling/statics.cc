#include "waypost/nginx/handling/statics.h"

#include <algorithm>
#include <array>
#include <list>
#include <set>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/config/wording.h"
#include "waypost/http/syntax.h"
#include "waypost/nginx/handling/access.h"
#include "waypost/nginx/handling/headers.h"
#include "waypost/nginx/handling/proxying.h"
#include "waypost/nginx/model/catalog.h"
#include "waypost/nginx/syntax/units.h"

namespace waypost::nginx {
namespace {

Text without_double_slashes(const Text& path) {
  Text plain;
  for (const Text::Piece& piece : path.pieces()) {
    for (const char c : piece.literal) {
      if (c != '/' || !plain.end().ends_with('/')) plain.append(std::string_view(&c, 1));
    }
    if (piece.variable == "path" && plain.end().ends_with('/')) plain = plain.trimmed(0, 1);
    if (!piece.variable.empty()) plain.append(Text::variable(piece.variable, piece.follows));
  }
  return plain;
}

// Whether a file that is served from under `from` would be served as freely from under `to`.
bool serves_alike(const Scope& from, const Scope& to) {
  const auto has_the_same = [&](std::string_view name) {
    return from.nearest_with({name}) == to.nearest_with({name});
  };
  return to.handler() == nullptr && to.barriers.empty() && to.own("return") == nullptr &&
         to.own("if") == nullptr && to.own("internal") == nullptr &&
         std::ranges::all_of(std::array{"allow", "deny", "auth_basic", "auth_request"},
                             has_the_same);
}

class FileRoute {
 public:
  FileRoute(Walk& walk, Handling& handling)
      : walk_(walk), report_(walk.translation.report), handling_(handling) {}

  void make() {
    add_leg(walk_);
    if (tries_.empty()) {
      if (handling_.is_proxy) return add_response_headers(*last_, Source::kEither, handling_);
      if (handling_.keys.empty()) handling_.answer(missing_status_);
      return;
    }
    if (handling_.is_blocking) return;
    const bool has_two_sources = handling_.is_proxy && last_ != &walk_;
    add_response_headers(walk_, has_two_sources ? Source::kFile : Source::kEither, handling_);
    if (has_two_sources) add_response_headers(*last_, Source::kUpstream, handling_);
    write();
  }

 private:
  // Each leg is a block that the request comes to, once those before it have had no file.
  void add_leg(Walk& leg) {
    last_ = &leg;
    const Directive* handler = leg.scope().handler();
    const Directive* list = leg.scope().own("try_files");
    if (handler != nullptr && !is_proxy_pass(*handler))
      return set_missing({.status = Reply::kNotCarriedOver}, leg);
    if (handler != nullptr) {
      if (list != nullptr)
        report_.warn(*list,
                     R"(is not carried over beside a "proxy_pass", which gets every request)");
      add_proxy(leg, handling_);
      return add_request_headers(leg, handling_);
    }
    if (list == nullptr) {
      add_try(leg.variables.target.path, true, leg);
      return go_on_by_error_page(leg);
    }
    for (size_t i = 0; i + 1 < list->arguments.size(); ++i) {
      report_.attempt(*list, [&] {
        const Text path = leg.variables.evaluate(list->arguments[i]);
        const bool is_folder = list->arguments[i].ends_with('/');
        add_try(is_folder && path != Text("/") ? path.trimmed(0, 1) : path, is_folder, leg);
      });
    }
    const std::string_view last = list->arguments.back();
    if (last == "=404") return go_on_by_error_page(leg);
    if (!last.starts_with('=')) return go_on(*list, last, leg);
    report_.attempt(*list, [&] {
      set_missing({.status = static_cast<int>(number_in(last.substr(1), 200, 599))}, leg);
    });
  }

  // As in `error_page 404 = @app`.
  void go_on_by_error_page(Walk& leg) {
    for (const Directive* page : leg.scope().find_all("error_page")) {
      const Names& words = page->arguments;
      if (std::ranges::count(words, "404") > 0 && words[words.size() - 2] == "=" && &leg == &walk_)
        return go_on(*page, words.back(), leg);
    }
  }

  void go_on(const Directive& cause, std::string_view argument, Walk& from) {
    report_.attempt(cause, [&] {
      Walk& next = later_legs_.emplace_back(from.redirected(argument, from.request));
      const auto is_its_twin = [&next](const Walk& earlier) {
        return &earlier != &next && &earlier.scope() == &next.scope() &&
               earlier.variables.target.path == next.variables.target.path;
      };
      if (next.reply()) return set_missing(next.reply().value_or(Reply()), next);
      if (is_its_twin(walk_) || std::ranges::any_of(later_legs_, is_its_twin)) return;

      const size_t count = handling_.plugins().size();
      if (!add_guards(next, handling_)) return;
      if (handling_.plugins().size() > count)
        report_.warn(cause,
                     "leads to a location with more checks, which now apply to its files too");
      if (next.scope().handler() == nullptr &&
          next.scope().nearest_with({"add_header", "expires"}) !=
              walk_.scope().nearest_with({"add_header", "expires"}))
        report_.warn(cause, "leads to a location with other headers, which its files do not get");
      add_leg(next);
    });
  }

  void set_missing(const Reply& reply, Walk& leg) {
    missing_status_ = reply.status;
    if (reply.status == 404 && !reply.body) return;
    handling_.missing_file = {{"status", std::to_string(reply.status)}};
    handling_.missing_file.set_all(respond_keys_for(reply, leg));
  }

  void add_try(const Text& path, bool may_be_folder, Walk& leg) {
    const std::optional<FilePath> file = file_for(path, leg);
    if (!file) return;
    if (!root_.empty() && file->root != root_)
      throw Unsupported("it leads to files under another root");
    root_ = file->root;
    const std::string spelling = path_spelling({file->path}, leg.request);
    if (std::ranges::count(tries_, spelling) == 0) tries_.push_back(spelling);
    if (may_be_folder && indexes_.empty()) add_indexes(path, leg);
    note_dot_files(std::string(file->path.start()));
  }

  void add_indexes(const Text& folder, Walk& leg) {
    const auto lists = leg.scope().find_all("index");
    if (lists.empty()) add_index("index.html", leg.scope().location().directive, folder, leg);
    for (const Directive* list : lists) {
      for (const std::string& name : list->arguments) add_index(name, *list, folder, leg);
    }
  }

  void add_index(const std::string& name, const Directive& cause, const Text& folder, Walk& leg) {
    const bool is_plain =
        !name.empty() && !name.starts_with('.') && name.find_first_of("/$") == std::string::npos;
    if (!is_plain || !is_index_served(name, folder, leg)) {
      return report_.warn(cause,
                          "loses " + config::quote(name) +
                              " as the index of folders where nginx would not simply serve it");
    }
    indexes_.push_back(name);
    Request probe = leg.request.for_probing();
    const std::string& start = leg.request.region().text;
    if (!start.ends_with('/')) return;
    const Walk next = leg.redirected(Target{Text(start + name)}, probe);
    if (next.scope().nearest_with({"add_header", "expires"}) !=
        leg.scope().nearest_with({"add_header", "expires"}))
      report_.warn(next.scope().directive,
                   "does not give its headers to a folder's " + config::quote(name));
  }

  // nginx looks for a location again, with the index's name added. It may be a script's, or closed.
  static bool is_index_served(const std::string& name, const Text& folder, Walk& leg) {
    if (folder.is_constant() || leg.request.region().is_exact) {
      Request probe = leg.request.for_probing();
      const Walk next = leg.redirected(
          Target{without_double_slashes(Text(probe.resolved(folder)).append('/' + name))}, probe);
      return !next.reply() && serves_alike(leg.scope(), next.scope());
    }
    for (const Scope* level = &leg.scope().location(); level->kind != Scope::Kind::kHttp;
         level = level->parent) {
      for (const Scope* rival : level->regexes) {
        if (serves_alike(leg.scope(), *rival)) continue;
        const Expression& regex =
            leg.translation.regex(rival->text, rival->match == Scope::Match::kCaselessRegex);
        if (!regex.can_be_split()) return false;
        const Expression& folders = regex.before('/' + name);
        if (folders != regex && may_be_folder_of(folders, folder, leg)) return false;
      }
      if (level->match == Scope::Match::kFinalPrefix && level->parent->kind == Scope::Kind::kServer)
        break;
    }
    return true;
  }

  static bool may_be_folder_of(const Expression& folders, const Text& folder, Walk& leg) {
    if (folders.is_nothing() || folders.is_everything()) return folders.is_everything();
    return leg.request.matches(folder, folders.then_slash());
  }

  void note_dot_files(const std::string& path) {
    for (std::string_view rest = path; !rest.empty();) {
      const std::string_view name = take_until(rest, '/');
      if (name.size() > 1 && name.starts_with('.') && name != "..") dot_files_.emplace(name);
    }
  }

  toml::Fields media_types() const {
    toml::Fields types;
    for (const Directive* block : walk_.scope().find_all("types")) {
      for (const Directive& row : block->block) {
        const bool is_type = http::is_exact_field_value(row.name) && is_one_of('/', row.name);
        for (const std::string& extension : row.arguments) {
          if (is_type && plain_name(extension) == extension && !extension.empty())
            types.set(lowercase(extension), toml::string(row.name));
        }
      }
      if (block->block.empty())
        report_.warn(*block, "is not carried over: files keep their usual types");
    }
    return types;
  }

  void write() {
    const Region& region = walk_.request.region();
    note_dot_files(region.text);
    if (!region.is_exact && region.text == "/") dot_files_.emplace(".well-known");
    toml::Fields files{{"root", toml::string(root_)}, {"try", toml::one_or_list(tries_)}};
    if (indexes_ != Names{"index.html"})
      files.set("index", indexes_.empty() ? "false" : toml::one_or_list(toml::strings(indexes_)));
    if (!dot_files_.empty())
      files.set("dot_files",
                toml::list(toml::strings(Names(dot_files_.begin(), dot_files_.end()))));
    if (const toml::Fields types = media_types(); !types.empty())
      files.set("types", toml::table(types));
    if (walk_.scope().find("gzip_static") != nullptr && walk_.scope().value("gzip_static") != "off")
      files.set("precompressed", "true");
    if (const std::string* upstream = handling_.keys.find("upstream"))
      files.set("otherwise", *upstream);
    handling_.keys.remove("upstream");
    toml::Fields keys{{"files", toml::table(files)}};
    keys.set_all(handling_.keys);
    handling_.keys = keys;
    // The tries may name the wildcard, which a prefix lacks.
    handling_.replace_prefix.clear();
  }

  Walk& walk_;
  Report& report_;
  Handling& handling_;
  std::list<Walk> later_legs_;
  Walk* last_ = nullptr;
  std::string root_;
  Names tries_;
  Names indexes_;
  std::set<std::string> dot_files_;
  int missing_status_ = 404;
};

}  // namespace

std::optional<FilePath> file_for(const Text& path, Walk& walk) {
  const Scope* rooted = walk.scope().nearest_with({"root", "alias"});
  if (rooted == nullptr) return std::nullopt;
  const Directive* alias = rooted->own("alias");
  const Text start =
      walk.variables.evaluate((alias != nullptr ? alias : rooted->own("root"))->argument(0));
  Text whole = start;
  if (alias == nullptr) {
    whole.append(path.start().starts_with('/') || path.start().empty() ? "" : "/").append(path);
  } else if (!rooted->is_regex()) {
    const bool has_prefix = path.start().starts_with(rooted->text) ||
                            (!path.empty() && path.pieces().front().variable == "path");
    whole.append(has_prefix ? walk.request.without_start(path, rooted->text.size()) : path);
  } else if (path != walk.variables.target.path) {
    whole.append(path);
  }

  // An alias may end in the middle of a name, and either may end in a variable.
  const bool is_folder =
      start.is_constant() &&
      (alias == nullptr || whole.start().substr(start.start().size()).starts_with('/'));
  const size_t size = is_folder ? start.start().size() : start.start().rfind('/');
  if (size == std::string_view::npos || (size == 0 && !start.is_constant()) || start.empty())
    throw Unsupported("its folder comes from a variable");
  FilePath file{walk.translation.path_of(size == 0 ? "/" : start.start().substr(0, size)),
                whole.trimmed(size)};
  file.path = without_double_slashes(file.path.empty() ? Text("/") : file.path);
  if (file.path.has("uri")) throw Unsupported("a file's name cannot hold the query");
  return file;
}

void add_files(Walk& walk, Handling& handling) {
  const Scope& scope = walk.scope();
  if (scope.handler() == nullptr && scope.nearest_with({"root", "alias"}) == nullptr &&
      scope.kind != Scope::Kind::kServer)
    walk.translation.report.warn(
        scope.location().directive,
        R"(has no "root", so it has no files, where nginx has a built-in folder)");
  FileRoute(walk, handling).make();
}

}  // namespace waypost::nginx
