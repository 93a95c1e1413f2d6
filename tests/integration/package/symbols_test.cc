#include <filesystem>
#include <regex>
#include <set>

#include "tests/support/fixture.h"

namespace waypost::test {
namespace {

// The names of the functions that a file defines outright, as opposed to inline.
std::set<std::string> functions_in(const std::string& file, const std::string& table) {
  const Finished listed = run({"nm", "--demangle", "--defined-only", table, file});
  EXPECT_EQ(listed.status, 0) << listed.err;
  std::set<std::string> names;
  for (const std::string& line : lines_of(listed.out)) {
    if (const size_t mark = line.find(" T waypost::"); mark != std::string::npos)
      names.insert(line.substr(mark + 3));
  }
  return names;
}

// "Headers" for waypost::http::Headers::find(), and "quote" for waypost::config::quote().
std::string outermost_name(const std::string& function) {
  std::smatch found;
  std::regex_search(function, found, std::regex(R"(^([a-z0-9_]+::)+(\w+))"));
  return found[2];
}

bool declares(const Lines& headers, const std::string& name) {
  for (const std::string& line : headers) {
    if (line.starts_with(" ") || line.starts_with("//")) continue;
    if (line.starts_with("class " + name + " ") || line.starts_with("struct " + name + " ") ||
        line.find(" " + name + "(") != std::string::npos) {
      return true;
    }
  }
  return false;
}

TEST(Symbols, TheGatewayExportsWhatThePublicHeadersDeclareAndNoMore) {
  const std::set<std::string> exported = functions_in(waypost_binary(), "--dynamic");
  for (const std::string layer : {"base", "net", "http", "routing", "config", "plugin"}) {
    std::string text;
    for (const auto& header :
         std::filesystem::directory_iterator(WAYPOST_BINARY_DIR "/include/public/waypost/" + layer))
      text += read_file(header.path());
    const Lines headers = lines_of(text);
    const std::set<std::string> defined = functions_in(
        replaced(WAYPOST_BINARY_DIR "/gateway/@/libwaypost_@.a", "@", layer), "--extern-only");
    EXPECT_THAT(defined, Not(IsEmpty())) << layer;
    for (const std::string& function : defined) {
      EXPECT_EQ(exported.contains(function), declares(headers, outermost_name(function)))
          << function;
    }
  }
}

TEST(PublicHeaders, AreAllThatTheyAndTheBuiltInPluginsInclude) {
  const std::filesystem::path published = WAYPOST_BINARY_DIR "/include/public";
  const std::string directive = "#include \"";
  size_t includes = 0;
  for (const std::filesystem::path& folder :
       {published, std::filesystem::path(WAYPOST_SOURCE_DIR "/plugins")}) {
    for (const auto& file : std::filesystem::recursive_directory_iterator(folder)) {
      if (!file.is_regular_file()) continue;
      for (const std::string& line : lines_of(read_file(file.path()))) {
        if (!line.starts_with(directive + "waypost/")) continue;
        const std::string header =
            line.substr(directive.size(), line.rfind('"') - directive.size());
        EXPECT_TRUE(std::filesystem::exists(published / header)) << file << ": " << line;
        ++includes;
      }
    }
  }
  EXPECT_GT(includes, 100);
}

}  // namespace
}  // namespace waypost::test
