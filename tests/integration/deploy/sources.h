#pragma once

#include <yaml-cpp/yaml.h>

#include <regex>
#include <string>
#include <vector>

#include "tests/support/fixture.h"

namespace waypost::test {

inline std::string source_path(const std::string& name) { return WAYPOST_SOURCE_DIR "/" + name; }
inline std::string source_text(const std::string& name) { return read_file(source_path(name)); }

// The copy that scripts/test installed, or else the one on the PATH. Empty if there is neither.
inline std::string find_tool(const std::string& name) {
  for (const std::string& program : {source_path("build/compose/bin/" + name),
                                     source_path("build/kubernetes/bin/" + name), name}) {
    if (installed(program)) return program;
  }
  return "";
}

// The first group of each match.
inline std::vector<std::string> captures(const std::string& text, const std::string& pattern) {
  const std::regex regex(pattern);
  std::vector<std::string> found;
  for (std::sregex_iterator it(text.begin(), text.end(), regex), end; it != end; ++it)
    found.push_back((*it)[1]);
  return found;
}

// Empty for a key that is absent.
inline std::string text_of(const YAML::Node& node) { return node.as<std::string>(""); }

inline void expect_passes_check(const std::string& table) {
  const TempDir folder;
  folder.write("waypost.toml", table);
  const Finished result =
      run({waypost_binary(), "check", "--no-secrets", "-c", folder.path("waypost.toml")});
  EXPECT_EQ(result.status, 0) << table;
  EXPECT_EQ(result.err, "");
}

// A certificate for 127.0.0.1, as tls.crt and tls.key.
inline void make_certificate(const TempDir& folder) {
  const Finished result =
      run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
           "-nodes", "-subj", "/CN=site", "-addext", "subjectAltName=IP:127.0.0.1", "-out",
           folder.path("tls.crt"), "-keyout", folder.path("tls.key")});
  ASSERT_EQ(result.status, 0) << result.err;
}

}  // namespace waypost::test
