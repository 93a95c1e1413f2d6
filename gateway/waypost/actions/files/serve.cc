#include "waypost/actions/files/serve.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "waypost/actions/files/navigation.h"
#include "waypost/actions/files/variants.h"
#include "waypost/actions/preconditions.h"
#include "waypost/actions/url_template.h"
#include "waypost/base/text.h"

namespace waypost::actions {
namespace {

constexpr answers::Problem kNoSuchFile{404, "There is no such file."};

// A file, or the reason for its absence, with its name under the root.
struct Found {
  FileEntry entry;
  std::string_view name;
  bool is_index = false;

  bool is_absent() const {
    return entry.error == ENOENT || entry.error == ENOTDIR || entry.is_folder();
  }
};

// The decoded path, starting with "."; or nothing if it could not be that of a file that we serve.
std::optional<std::string_view> relative_name(const Files& settings, std::string_view encoded,
                                              Arena& arena) {
  if (encoded.empty()) return ".";
  const auto path = routing::RequestPath::parse(encoded, arena);
  if (path.error() != routing::PathError::kNone) return std::nullopt;
  for (size_t i = 0; i < path.size(); ++i) {
    const std::string_view segment = path.segment(i);
    const bool is_hidden =
        segment.starts_with('.') && std::ranges::count(settings.dot_files, segment) == 0;
    if (is_hidden || segment.find('/') != std::string_view::npos) return std::nullopt;
  }
  return arena.join({".", path.decoded()});
}

Found look_up_allowed(const FileSource& source, std::string_view name, Arena& arena) {
  FileEntry entry = source.look_up(name, arena);
  const std::vector<std::string>& allowed = source.settings.extensions;
  const auto is_its = [name](const std::string& extension) {
    return has_extension(name, extension);
  };
  if (!entry.is_folder() && !allowed.empty() && std::ranges::none_of(allowed, is_its))
    entry = {.error = ENOENT};
  return {std::move(entry), name};
}

Found find_file_or_index(const FileSource& source, std::string_view name, Arena& arena) {
  Found found = look_up_allowed(source, name, arena);
  if (!found.entry.is_folder()) return found;
  for (const std::string& index : source.settings.index) {
    found = look_up_allowed(source, arena.join({name, "/", index}), arena);
    found.is_index = true;
    if (!found.is_absent()) break;
  }
  return found;
}

// Nothing if the request names no path that may be served.
std::optional<Found> find_file(const FileSource& source, pipeline::Request& request) {
  Arena& arena = request.arena;
  std::optional<Found> found;
  const auto look_for = [&](std::optional<std::string_view> path) {
    const auto name = path ? relative_name(source.settings, *path, arena) : std::nullopt;
    if (name) found = find_file_or_index(source, *name, arena);
    return found && !found->is_absent();
  };
  if (source.settings.tries.empty()) look_for(request.plan.match.rest);
  for (const routing::Template& path : source.settings.tries) {
    if (look_for(expand_url(path, request.variables(), arena))) break;
  }
  return found;
}

answers::Problem problem_with(const FileEntry& entry) {
  if (entry.error == EACCES) return {403, "The file may not be read."};
  if (entry.error == EMFILE || entry.error == ENFILE || entry.error == ENOMEM)
    return {503, "The gateway cannot open another file."};
  return entry.error == EIO ? answers::Problem{500, "The file cannot be read."} : kNoSuchFile;
}

std::optional<answers::Problem> send_entry(const FileSource& source, Found& found,
                                           const http::RequestHead& request, Arena& arena,
                                           FileAnswer& answer) {
  FileEntry& entry = found.entry;
  const std::string_view coding = choose_variant(source, found.name, request.headers, arena, entry);
  const Representation& file = entry.facts.representation;
  const Selection part = select_part(request, file);
  if (part.status == 412)
    return answers::Problem{412, "The file is not as the request's conditions demand."};
  if (part.status == 416) {
    return answers::Problem{.status = 416,
                            .detail = "The range is outside the file.",
                            .content_range = arena.join({"bytes */", Digits(file.size).view()})};
  }

  http::Headers& headers = answer.head.headers;
  answer.head.status = part.status;
  headers.add("ETag", file.etag);
  headers.add("Last-Modified", entry.facts.last_modified);
  if (source.settings.precompressed) headers.add(http::FieldId::kVary, "Accept-Encoding");
  if (part.status == 304) return std::nullopt;
  if (!coding.empty()) headers.add("Content-Encoding", coding);
  headers.add(http::FieldId::kContentType, entry.facts.content_type);
  headers.add("Accept-Ranges", "bytes");
  if (part.status == 206) {
    headers.add("Content-Range", arena.join({"bytes ", Digits(part.offset).view(), "-",
                                             Digits(part.offset + part.size - 1).view(), "/",
                                             Digits(file.size).view()}));
  }
  answer.part = {std::move(entry.content), part.offset, part.size};
  return std::nullopt;
}

// A fallback may be something else, such as the picture that stands in for all that are missing.
bool is_page(const FileEntry& entry) {
  const std::string_view type = entry.facts.content_type;
  return type.starts_with("text/html") || type == "application/xhtml+xml";
}

// A browser would take the page for the script or the picture that is missing, and caches keep it.
std::optional<answers::Problem> send_fallback(const FileSource& source, std::string_view missing,
                                              const http::RequestHead& request, Arena& arena,
                                              FileAnswer& answer) {
  const std::string& name = source.settings.fallback;
  Found found{source.look_up(name, arena), name};
  if (!found.entry.is_file()) return problem_with(found.entry);
  if (!is_page(found.entry)) return send_entry(source, found, request, arena, answer);

  std::optional<answers::Problem> problem = kNoSuchFile;
  if (wants_page(request.headers, missing))
    problem = send_entry(source, found, request, arena, answer);
  if (problem) {
    problem->vary = kNavigationFields;
  } else {
    answer.head.headers.add(http::FieldId::kVary, kNavigationFields);
  }
  return problem;
}

// An index's relative links work only under a path that ends in a slash.
void redirect_to_folder(pipeline::Request& request, FileAnswer& answer) {
  const std::string_view query = request.head.target.substr(request.head.path().size());
  answer.head.status = 301;
  answer.head.headers.add(http::FieldId::kLocation,
                          request.arena.join({request.plan.request.path.forward(), "/", query}));
}

}  // namespace

std::optional<answers::Problem> serve_file(const FileSource& source, pipeline::Request& request,
                                           FileAnswer& answer) {
  std::optional<Found> found = find_file(source, request);
  if (!found) return kNoSuchFile;
  const std::string_view path = request.plan.request.path.decoded();
  if (found->is_absent() && !source.settings.fallback.empty())
    return send_fallback(source, path, request.head, request.arena, answer);
  if (!found->entry.is_file()) return problem_with(found->entry);
  if (!found->is_index || path.ends_with('/'))
    return send_entry(source, *found, request.head, request.arena, answer);
  redirect_to_folder(request, answer);
  return std::nullopt;
}

}  // namespace waypost::actions
