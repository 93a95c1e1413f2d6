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
        line.starts_with(name + "(") || line.find(" " + name + "(") != std::string::npos) {
      return true;
    }
  }
  return false;
}

Lines public_headers() { return lines_of(replaced(WAYPOST_PUBLIC_HEADERS " ", " ", "\n")); }

std::string text_of(const std::string& header) {
  return read_file(WAYPOST_SOURCE_DIR "/gateway/waypost/" + header);
}

TEST(Symbols, TheGatewayExportsWhatThePublicHeadersDeclareAndNoMore) {
  const std::set<std::string> exported = functions_in(waypost_binary(), "--dynamic");
  for (const std::string layer : {"base", "net", "http", "routing", "config", "plugin"}) {
    std::string text;
    for (const std::string& header : public_headers()) {
      if (header.starts_with(layer + "/")) text += text_of(header);
    }
    const Lines headers = lines_of(text);
    const std::set<std::string> defined =
        functions_in(replaced(WAYPOST_BINARY_DIR "/gateway/waypost/@/libwaypost_@.a", "@", layer),
                     "--extern-only");
    EXPECT_THAT(defined, Not(IsEmpty())) << layer;
    for (const std::string& function : defined) {
      EXPECT_EQ(exported.contains(function), declares(headers, outermost_name(function)))
          << function;
    }
  }
}

TEST(PublicHeaders, IncludeOnlyEachOther) {
  const Lines published = public_headers();
  const std::string directive = "#include \"waypost/";
  size_t includes = 0;
  for (const std::string& header : published) {
    for (const std::string& line : lines_of(text_of(header))) {
      if (!line.starts_with(directive)) continue;
      EXPECT_THAT(published, testing::Contains(
                                 line.substr(directive.size(), line.rfind('"') - directive.size())))
          << header;
      ++includes;
    }
  }
  EXPECT_GT(includes, 20);
}

// What the build runs on each layer and each built-in plugin.
Finished check_include(const std::string& header, const std::string& allowed) {
  const TempDir folder;
  const std::string file = folder.path("file.cc");
  folder.write("file.cc", "#include \"waypost/" + header + "\"\n");
  const std::string source = WAYPOST_SOURCE_DIR;
  return run({WAYPOST_CMAKE, "-DROOT=" + source + "/gateway/waypost", "-DALLOWED=" + allowed,
              "-DFILES=" + file, "-P", source + "/cmake/CheckIncludes.cmake"});
}

TEST(Layers, AnIncludeAgainstTheOrderFailsTheBuild) {
  EXPECT_EQ(check_include("net/tls/context.h", "base;net").status, 0);
  EXPECT_EQ(check_include("net/address.h", "net/address.h").status, 0);
  EXPECT_NE(check_include("net/socket.h", "net/address.h").status, 0);
  const Finished inner = check_include("http/h1/fields.h", "base;http");
  EXPECT_NE(inner.status, 0);
  EXPECT_THAT(inner.err, HasSubstr("waypost/http/h1/fields.h"));
}

}  // namespace
}  // namespace waypost::test
