#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "waypost/actions/files/file_cache.h"
#include "waypost/actions/files/files.h"
#include "waypost/answers/problem.h"
#include "waypost/base/arena.h"
#include "waypost/base/time.h"
#include "waypost/http/message.h"
#include "waypost/routing/router.h"

namespace waypost::actions {

// What is left to send of a part of a file.
struct FilePart {
  FileContent content;
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct FileAnswer {
  http::ResponseHead head;
  FilePart part;
};

// Where one request looks for its file.
struct FileSource {
  const Files& settings;
  FileCache& cache;
  Instant now;

  FileEntry look_up(std::string_view name, Arena& arena) const {
    return cache.look_up(settings.root, name, now, arena);
  }
};

// Fills an empty answer with the file that the request names, or says why there is none.
std::optional<answers::Problem> serve_file(const FileSource& source, pipeline::Request& request,
                                           FileAnswer& answer);

}  // namespace waypost::actions
