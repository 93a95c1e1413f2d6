#include "waypost/server/resources.h"

#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

#include "waypost/base/text.h"
#include "waypost/http/syntax.h"
#include "waypost/net/descriptor_budget.h"

namespace waypost::server {
namespace {

// For listeners, logs and the threads that serve no traffic.
constexpr size_t kStandingDescriptors = 40;
// Its loop's, and a pipe for splicing.
constexpr size_t kDescriptorsPerWorker = 6;

std::optional<size_t> quota_of_folder(const std::filesystem::path& folder) {
  int64_t quota = 0;
  int64_t period = 0;
  // No quota is "max" in v2, which reads as 0, and -1 in v1.
  if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<size_t>((quota + period - 1) / period);
}

}  // namespace

std::optional<size_t> cgroup_cpu_quota(const std::filesystem::path& mount,
                                       std::filesystem::path group) {
  std::optional<size_t> tightest;
  for (group = group.relative_path();; group = group.parent_path()) {
    const std::optional<size_t> quota = quota_of_folder(mount / group);
    if (quota && (!tightest || *quota < *tightest)) tightest = quota;
    if (group.empty()) return tightest;
  }
}

size_t usable_cpus() {
  cpu_set_t allowed;
  size_t cpus = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
                    ? static_cast<size_t>(CPU_COUNT(&allowed))
                    : 1;

  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    std::string_view group = line;
    take_until(group, ':');
    const std::string_view controllers = take_until(group, ':');
    if (!controllers.empty() && !http::list_contains(controllers, "cpu")) continue;
    cpus = std::min(cpus,
                    cgroup_cpu_quota(std::filesystem::path("/sys/fs/cgroup") / controllers, group)
                        .value_or(cpus));
  }
  return cpus;
}

void raise_file_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

size_t connections_that_fit(size_t file_limit, size_t workers) {
  const size_t taken = net::DescriptorBudget::reserve_for(file_limit) + kStandingDescriptors +
                       workers * kDescriptorsPerWorker;
  return (file_limit - std::min(taken, file_limit)) / 2;
}

}  // namespace waypost::server
