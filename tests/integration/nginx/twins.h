#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "tests/support/fixture.h"
#include "tests/support/process.h"
#include "tests/support/temp_dir.h"

namespace waypost::test {

// Runs nginx and the gateway on one configuration, before the same backends. A configuration may
// use @listen@, @a@ and @b@ for their addresses, and @dir@ for the folder that has `files`.
class NginxTwins : public testing::Test {
 protected:
  struct Ask {
    std::string target;
    Lines fields;
    std::string method = "GET";

    Ask(const char* path) : target(path) {}
    Ask(std::string path, Lines more = {}, std::string verb = "GET")
        : target(std::move(path)), fields(std::move(more)), method(std::move(verb)) {}
  };

  // `servers` is what stands inside `http`.
  void start(const std::string& servers);
  // Holds the two against each other: status, backend, path, headers both ways, and body.
  void expect_alike(const std::vector<Ask>& asks);

  TempDir files;
  Finished imported;
  Gateway gateway;

 private:
  std::string outcome_at(const std::string& address, const Ask& ask);

  EchoBackend a_;
  EchoBackend b_;
  std::string nginx_address_;
  std::unique_ptr<Process> nginx_;
};

}  // namespace waypost::test
