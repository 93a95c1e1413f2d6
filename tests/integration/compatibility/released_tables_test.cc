// releases/ holds the example tables that each release shipped, and the routes that it read in
// them. Those files never change: see docs/compatibility.md.

#include <filesystem>
#include <nlohmann/json.hpp>
#include <vector>

#include "tests/support/fixture.h"

namespace waypost::test {
namespace {

std::vector<std::filesystem::path> released_tables() {
  std::vector<std::filesystem::path> tables;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(
           WAYPOST_SOURCE_DIR "/tests/integration/compatibility/releases")) {
    if (entry.path().extension() == ".toml") tables.push_back(entry.path());
  }
  EXPECT_GE(tables.size(), 10);
  return tables;
}

TEST(ReleasedTables, StillLoadAndPassTheirOwnTests) {
  for (const std::filesystem::path& table : released_tables()) {
    const Finished checked = run({waypost_binary(), "check", "--no-secrets", "-c", table});
    EXPECT_EQ(checked.status, 0) << checked.err;
  }
}

TEST(ReleasedTables, StillHaveTheSameRoutesInTheSameOrder) {
  for (std::filesystem::path table : released_tables()) {
    const Finished listed = run({waypost_binary(), "routes", "--json", "-c", table});
    ASSERT_EQ(listed.status, 0) << listed.err;
    const auto now = nlohmann::json::parse(listed.out);
    const auto then = nlohmann::json::parse(read_file(table.replace_extension(".routes.json")));
    for (const nlohmann::json& change : nlohmann::json::diff(then, now)) {
      EXPECT_EQ(change["op"], "add") << table << ": " << change;
      // An object may gain a member, but a list no entry.
      EXPECT_THAT(change["path"].get<std::string>(), Not(testing::EndsWith("/-")))
          << table << ": " << change;
    }
  }
}

}  // namespace
}  // namespace waypost::test
