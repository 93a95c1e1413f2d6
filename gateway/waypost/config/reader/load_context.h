#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "waypost/base/pinned.h"
#include "waypost/base/result.h"
#include "waypost/config/diagnostics.h"
#include "waypost/config/reader.h"
#include "waypost/config/secrets/path_mask.h"
#include "waypost/config/secrets/redactor.h"
#include "waypost/config/secrets/written_forms.h"
#include "waypost/config/source/document.h"
#include "waypost/config/source/source.h"

namespace waypost::config {

struct PluginScope;

// A `${param.x}` in a template, or with no name a `${rest}`.
struct ParameterUse {
  std::string name;
  Value value;

  static std::string spelling_of(const std::string& name) {
    return name.empty() ? "${rest}" : "${param." + name + "}";
  }
  std::string spelling() const { return spelling_of(name); }
};

// What was read of one route or plugin.
struct Transcript {
  std::vector<ParameterUse> parameters;
  // Those of the values that have been asked for so far.
  std::set<std::string> unknowns;
  WrittenForms written;
  Redactor redactor;
  // Both are null unless it is a plugin that is being read.
  PluginScope* plugin = nullptr;
  Meaning* meaning = nullptr;
};

// What one load gathers beside the settings: its diagnostics, and the files that it looked at.
class LoadContext : Pinned {
 public:
  // Past this many of one severity, diagnostics are dropped.
  static constexpr size_t kMaxDiagnostics = 1000;

  explicit LoadContext(bool needs_secrets, bool runs_tests = true, bool keeps_text = false)
      : needs_secrets_(needs_secrets), runs_tests_(runs_tests), keeps_text_(keeps_text) {}

  // One that has been reported before is dropped.
  void report(const Source& source, Severity severity, const Position& position, size_t width,
              const std::string& message);
  size_t error_count() const { return error_count_; }
  // The errors, with their repeats and those that were let pass for want of a variable's value.
  size_t fault_count() const { return fault_count_; }
  void count_fault() { ++fault_count_; }
  // Whether further errors will be dropped, so that there is no use in working them out.
  bool is_full() const { return error_count_ > kMaxDiagnostics; }
  // Sorted: the sources of `document` in their order, and then included files by name.
  std::vector<Diagnostic> take_diagnostics(const Document& document);

  bool needs_secrets() const { return needs_secrets_; }
  bool runs_tests() const { return runs_tests_; }
  bool keeps_text() const { return keeps_text_; }
  // Warns that `what` is left out for want of these variables, if there are any.
  void leave_out(std::string_view what, const Value& where, const std::set<std::string>& missing);
  bool has_left_out() const { return has_left_out_; }
  Redactor& redactor() { return redactor_; }
  PathMask& path_mask() { return path_mask_; }

  // Each path is read once, so that all who name it see the same bytes.
  const Result<std::string>& read(const std::string& path);
  // For tables that are made while others are being read. It lasts as long as the load.
  Document& add_document(std::string name) { return documents_.emplace_back(std::move(name)); }
  // Lists a glob pattern among files().
  void watch(std::string pattern) { patterns_.insert(std::move(pattern)); }
  std::vector<std::string> files() const;
  // Of the files that read() gave.
  uint64_t hash(uint64_t seed) const;

 private:
  bool needs_secrets_;
  bool runs_tests_;
  bool keeps_text_;
  bool has_left_out_ = false;
  Redactor redactor_;
  PathMask path_mask_;
  std::vector<Diagnostic> diagnostics_;
  std::set<std::string> headlines_;
  size_t fault_count_ = 0;
  size_t error_count_ = 0;
  size_t warning_count_ = 0;
  std::map<std::string, Result<std::string>> files_;
  std::set<std::string> patterns_;
  std::deque<Document> documents_;
};

}  // namespace waypost::config
