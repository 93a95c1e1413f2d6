// usage: waypost_generator [--check] ROOT
//
// Rewrites what is made from the descriptions of keys in the source tree at ROOT. With --check it
// writes nothing, and fails if a file is out of date.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/built_in.h"
#include "scripts/generator/json_schema.h"
#include "scripts/generator/key_tables.h"
#include "waypost/actions/built_in.h"
#include "waypost/cache/settings.h"
#include "waypost/config/keys/whole_table.h"
#include "waypost/script/types.h"

namespace waypost::generator {
namespace {

namespace fs = std::filesystem;

// Empty if there is no such file.
std::string contents_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::map<fs::path, std::string> generated_files(const fs::path& root) {
  config::LoadOptions types{actions::built_in_types(), plugins::built_in_types()};
  types.plugin_types.push_back(cache::cache_type());
  script::add_types(types);
  const config::TableDescription top =
      config::describe_whole_table(types.action_types, types.plugin_types);
  std::map<fs::path, std::string> files = {{root / "deploy/waypost.schema.json", json_schema(top)}};
  for (const fs::path& page : fs::directory_iterator(root / "docs/reference")) {
    if (page.extension() != ".md") continue;
    try {
      files.emplace(page, with_key_tables(contents_of(page), top));
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(page.string() + ": " + error.what());
    }
  }
  return files;
}

int generate(const fs::path& root, bool only_checks) {
  int status = 0;
  for (const auto& [path, text] : generated_files(root)) {
    if (contents_of(path) == text) continue;
    if (only_checks) {
      std::cerr << path.string() << " is out of date; run scripts/generate\n";
      status = 1;
    } else if (std::ofstream(path) << text << std::flush) {
      std::cout << "wrote " << path.string() << '\n';
    } else {
      throw std::runtime_error("cannot write " + path.string());
    }
  }
  return status;
}

}  // namespace
}  // namespace waypost::generator

int main(int argc, char** argv) {
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  const bool only_checks = !arguments.empty() && arguments.front() == "--check";
  if (arguments.size() != (only_checks ? 2 : 1)) {
    std::cerr << "usage: waypost_generator [--check] ROOT\n";
    return 2;
  }
  try {
    return waypost::generator::generate(arguments.back(), only_checks);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
