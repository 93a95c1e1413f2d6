// The input is an nginx configuration. Whatever it is, the import ends, and prints valid TOML.
#include <toml++/toml.h>

#include <algorithm>
#include <string>

#include "require.h"
#include "scratch_folder.h"
#include "targets.h"

#include "waypost/nginx/import.h"

namespace waypost::fuzz {

void fuzz_nginx(std::string_view input) {
  static const ScratchFolder folder;
  // It would read whatever file the input names.
  if (input.find("include") != std::string_view::npos) return;
  const nginx::Imported imported = nginx::import_table(input, folder.path() + "/nginx.conf");
  const auto lines =
      static_cast<size_t>(std::ranges::count(input, '\n') + std::ranges::count(input, '\r')) + 1;
  const auto is_in_file = [lines](const nginx::Place& place) {
    return place.line >= 1 && place.line <= lines;
  };
  if (imported.error) {
    require(is_in_file(imported.error->place) && imported.toml.empty(),
            "an error has a line, and no table", imported.error->what());
    return;
  }
  for (const nginx::Remark& remark : imported.remarks) {
    require(is_in_file(remark.place) && remark.text == nginx::printable(remark.text),
            "a remark has a line, and is one", remark.text);
  }
  try {
    require(toml::parse(imported.toml).contains("group"), "a table has routes", imported.toml);
  } catch (const toml::parse_error& error) {
    require(false, error.description(), imported.toml);
  }
}

}  // namespace waypost::fuzz
