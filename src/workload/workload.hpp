#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "traces/read_trace.hpp"
#include "workload/models.hpp"
#include "workload/scenario.hpp"

namespace trainyard {

/// What became of an experiment's trace.
struct TraceAccount {
  TraceReport report;
  TraceLength length = TraceLength::fixed;
  uint64_t jobs_read = 0;
  uint64_t jobs_used = 0;  ///< Within `max_jobs`, the rejected ones included.

  uint64_t jobs_skipped() const;
};

/// An experiment's jobs, spelt out.
struct Workload {
  std::vector<Job> jobs;  ///< By job number.
  std::optional<TraceAccount> trace;
  std::vector<std::string> warnings;
};

/// What only higher folders can answer.
struct WorkloadOracles {
  /// Why a job can never be placed, with the fix.
  std::function<std::optional<std::string>(const Job&)> why_never_placed;
  /// The pace of a model on so many GPUs of the `calibrate_on` cluster; nothing if it does not fit there.
  std::function<std::optional<IterationPace>(const std::string& model, uint32_t gpus,
                                             const LayoutSettings* layout)>
      calibrated_pace;
};

/// Throws InputError. At one instant, listed jobs come before generated ones, and those before a trace's.
Workload build_workload(const Experiment& experiment, InputFiles& files, const WorkloadOracles& oracles);

}  // namespace trainyard
