#pragma once

#include <chrono>
#include <stdexcept>
#include <string>
#include <utility>

#include "tests/support/fixture.h"

namespace waypost::test {

// Runs a program that may take minutes, and returns its output. Throws if it fails.
inline std::string output_of(const Arguments& arguments, ProcessOptions options = {}) {
  Process process(arguments, std::move(options));
  if (process.wait(std::chrono::minutes(12)) != 0)
    throw std::runtime_error(arguments.front() + " failed:\n" + process.out() + process.err());
  return process.out();
}

struct InstallationTest : GatewayTest {
  // Runs an installed binary on the table that came with it, and one more route in routes.d.
  void expect_to_proxy(const std::string& binary, const std::string& table_file) {
    std::string table = read_file(table_file);
    table = replaced(table, "127.0.0.1:8080", kAnyPort);
    table = replaced(table, "127.0.0.1:9901", kAnyPort);
    table = replaced(table, "/var/log/waypost/", "");
    gateway.files().write("waypost.toml", table);
    gateway.files().write("routes.d/app.toml",
                          "[upstream.app]\nservers = '" + echo.address() +
                              "'\n[[route]]\nprefix = '/app'\nupstream = 'app'\n");
    gateway.set_command({binary});
    gateway.start_with_arguments({"run", "-c", gateway.table_path()});

    EXPECT_THAT(get("/").body, StartsWith("Waypost is running."));
    EXPECT_EQ(get("/app/7", {"X-Probe: installed"}).status, 200);
    EXPECT_EQ(echo.last_request().headers["X-Probe"], "installed");
    gateway.stop();
    EXPECT_THAT(read_file(gateway.files().path("access.log")), HasSubstr("/app/7"));
  }

  // systemd only warns of a key that it does not know, so it must say nothing at all.
  static void expect_valid_unit(const std::string& unit, const std::string& man_folder) {
    Process verify({"systemd-analyze", "verify", "--recursive-errors=no", unit},
                   {.environment = {"MANPATH=" + man_folder}});
    EXPECT_EQ(verify.wait(10 * kPatience), 0);
    EXPECT_EQ(verify.out() + verify.err(), "");
  }

  TempDir folder;
};

}  // namespace waypost::test
