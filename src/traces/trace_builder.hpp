#pragma once

#include <map>
#include <set>
#include <string>

#include "traces/read_trace.hpp"

namespace trainyard {

/// Which of a trace's times were bare numbers, so that `time_unit` could be what is wrong with them.
struct BareTimes {
  bool submissions = false;
  bool lengths = false;
};

/// Gathers the jobs that a reader finds, and does what is the same for every format.
class TraceBuilder {
 public:
  TraceBuilder(const std::string& file, const TraceOptions& options) : file_(file), options_(options) {}

  TraceReport& report() { return trace_.report; }

  /// Settles what gives jobs their length, from what the file has.
  TraceLength choose_length(bool has_model, bool has_iterations);

  /// Whether `filter` keeps a job that has `value` under its key `key`.
  bool filter_keeps(const std::string& key, const std::string& value);

  void skip(const std::string& reason) { ++trace_.report.skipped[reason]; }

  /// `row.submit` is on the file's own clock.
  void add(TraceRow row, const std::string& partition, const std::string& gpu_type);

  /// `partition_column` is the name to suggest for a filter.
  Trace finish(const std::string& partition_column, BareTimes bare = {}) &&;

 private:
  void refuse_empty() const;
  void check_time_scale(BareTimes bare);
  void warn_of_mixture(const std::map<std::string, uint64_t>& jobs_by_kind, const char* kinds,
                       const std::string& key);
  void warn_of_repeats();

  const std::string& file_;
  const TraceOptions& options_;
  Trace trace_;
  std::map<std::string, uint64_t> partitions_;
  std::map<std::string, uint64_t> gpu_types_;
  std::set<const std::string*> matched_filter_values_;
};

}  // namespace trainyard
