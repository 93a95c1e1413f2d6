#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "waypost/telemetry/access_log/record.h"

// A record and its time in one run of bytes, which is far cheaper to make than a line.
namespace waypost::telemetry {

// No record takes more.
inline constexpr size_t kLongestPackedRecord = size_t{30} * 1024;

// Returns the end of what it has written.
char* pack(const AccessRecord& record, LogTime time, char* out);

// It holds views of the bytes that it was read from.
class UnpackedRecord {
 public:
  // Takes the first record off `bytes`, and returns the part that it took.
  std::string_view take_from(std::string_view& bytes);

  const AccessRecord& record() const { return record_; }
  LogTime time() const { return time_; }

 private:
  AccessRecord record_;
  LogTime time_;
  std::vector<NamedValue> named_;
};

}  // namespace waypost::telemetry
