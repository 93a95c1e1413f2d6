#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/eventually.h"
#include "tests/support/system.h"

namespace waypost::test {

using Arguments = std::vector<std::string>;

struct ProcessOptions {
  std::vector<std::string> environment;  // NAME=value, on top of the test's own
  std::string input;
  int stdout_fd = -1;           // where standard output goes, if it is not to be captured
  std::vector<int> passed_fds;  // they become descriptors 3, 4, ...
};

// A child process with its output captured. It is killed with this object, or when the thread that
// started it dies.
class Process {
 public:
  explicit Process(Arguments arguments, ProcessOptions options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // All that it has written so far.
  std::string out() const;
  std::string err() const;

  // Waits for a line that starts with `prefix`, past the first `offset` bytes of standard error.
  std::string wait_for_line(const std::string& prefix, size_t offset = 0,
                            std::chrono::milliseconds patience = kPatience);

  pid_t pid() const { return pid_; }
  void signal(int number);
  // Returns once it has stopped. SIGCONT lets it go on.
  void freeze();
  bool running();

  // The exit status, or 128 plus the number of the signal that ended it.
  int wait(std::chrono::milliseconds patience = kPatience);

  size_t peak_memory_bytes() const;
  size_t resident_memory_bytes() const;
  size_t open_descriptors() const;

  // A sanitizer holds on to freed memory, so the figures above say little.
  bool has_sanitizer() const;

 private:
  std::string proc_path(const std::string& entry) const;
  size_t status_bytes(const std::string& key) const;

  std::string name_;
  UniqueFd out_;
  UniqueFd err_;
  pid_t pid_ = -1;
  std::optional<int> status_;
};

// The child's status in the form of Process::wait, if it has ended.
std::optional<int> reap(pid_t child);

struct Finished {
  int status = 0;
  std::string out;
  std::string err;
};

// Runs a program to its end.
Finished run(Arguments arguments, ProcessOptions options = {});

// Runs curl quietly, with no proxy and no settings from the user's files.
Finished curl(const Arguments& arguments);

bool installed(const std::string& program);

}  // namespace waypost::test
