#include "waypost/actions/files/variants.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

#include "waypost/base/text.h"
#include "waypost/http/syntax.h"

namespace waypost::actions {
namespace {

// A deployment may well write a copy a moment before its original.
constexpr auto kStaleAfter = std::chrono::seconds(5);

struct Coding {
  std::string_view name;
  std::string_view extension;
  int weight = 0;
};

// The longest extension counts, as `tar.gz` does before `gz`.
void set_type(const Files& settings, std::string_view name, FileEntry& entry) {
  size_t longest = 0;
  for (const auto& [extension, type] : settings.types) {
    if (extension.size() <= longest || !has_extension(name, extension)) continue;
    longest = extension.size();
    entry.facts.content_type = type;
  }
}

}  // namespace

bool has_extension(std::string_view name, std::string_view extension) {
  return name.size() > extension.size() &&
         equals_ignoring_case(name.substr(name.size() - extension.size()), extension);
}

std::string_view choose_variant(const FileSource& source, std::string_view name,
                                const http::Headers& request, Arena& arena, FileEntry& entry) {
  set_type(source.settings, name, entry);
  if (!source.settings.precompressed) return {};

  std::array<Coding, 3> codings = {{{"zstd", ".zst"}, {"br", ".br"}, {"gzip", ".gz"}}};
  for (Coding& coding : codings) coding.weight = http::coding_weight(coding.name, request);
  const int least_weight = std::max(1, http::coding_weight("identity", request));
  for (;;) {
    Coding& best = *std::ranges::max_element(codings, {}, &Coding::weight);
    if (std::exchange(best.weight, 0) < least_weight) return {};
    FileEntry copy = source.look_up(arena.join({name, best.extension}), arena);
    Representation& facts = copy.facts.representation;
    if (!copy.is_file() || facts.modified + kStaleAfter < entry.facts.representation.modified)
      continue;
    // Compressors give a copy the time of its original, and two may have the same size.
    facts.etag = arena.join({facts.etag.substr(0, facts.etag.size() - 1), "-", best.name, "\""});
    copy.facts.content_type = entry.facts.content_type;
    entry = std::move(copy);
    return best.name;
  }
}

}  // namespace waypost::actions
