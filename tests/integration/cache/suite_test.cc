

#include "tests/support/fixture.h"
#include "tests/support/text.h"

namespace waypost::test {
namespace {

TEST(CacheSuite, PassesMoreThanAnyPublishedCacheAndTheManualNamesWhatIsLeft) {
  const std::string root = WAYPOST_SOURCE_DIR;
  Process suite({"node", root + "/tests/integration/cache/suite/run.js",
                 root + "/build/http-cache-tests", waypost_binary()});
  ASSERT_EQ(suite.wait(kPatienceForWork), 0) << suite.err();
  const std::string report = suite.out();
  const auto passed = [&report](const std::string& kind) {
    return std::stoi(report.substr(report.find('\n' + kind + ": ") + kind.size() + 3));
  };
  EXPECT_GT(passed("required"), 136) << report;
  EXPECT_GT(passed("optimal"), 70) << report;

  const std::string manual = read_file(root + "/docs/reference/cache.md");
  for (const std::string& line : lines_of(manual.substr(manual.find("| Tests that are left")))) {
    if (line.starts_with("| `")) {
      EXPECT_THAT(report, HasSubstr(") " + line.substr(3, line.find_first_of("`*", 3) - 3)))
          << "it passes now";
    }
  }
}

}  // namespace
}  // namespace waypost::test
