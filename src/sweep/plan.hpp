#pragma once

#include <atomic>
#include <functional>
#include <map>

#include "experiment/monitor_settings.hpp"
#include "sweep/columns.hpp"
#include "sweep/design.hpp"
#include "sweep/point_runner.hpp"
#include "sweep/run_id.hpp"

namespace trainyard {

/// All that is kept of a run between its validation and its turn: little, so that memory stays flat.
struct PlannedRun {
  RunId id;
  std::optional<RunId> former_id;  ///< Before its preset was corrected.
  uint64_t seed = 0;
  float seconds = 0;  ///< A rough estimate, for one core.
  std::shared_ptr<const InputFiles::Contents> files;
};

/// A sweep whose every run has passed every check.
struct SweepPlan {
  Design design;
  std::string name;
  std::vector<PlannedRun> runs;
  std::map<uint64_t, std::string> skipped;  ///< Why, for each run whose layout does not divide or fit.
  std::vector<FigureColumn> columns;
  size_t best = 0;  ///< The column that ranks the points.
  std::vector<std::string> warnings;
  std::map<std::string, MonitorSettings> monitors;  ///< One for each way that the runs set up trackers.

  PointTask task(uint64_t run) const;

  /// Such as "run 7 (network.slots=128, seed 2)".
  std::string describe(uint64_t run) const;
};

/// Hears how many of how many runs are done. Calls come one at a time.
using SweepProgress = std::function<void(uint64_t done, uint64_t all)>;

/// Validates every run on `threads` threads, and writes nothing. Throws the InputError of the first bad run.
SweepPlan plan_sweep(Design design, const Extensions& extensions, uint32_t threads,
                     const std::atomic<bool>& stop, const SweepProgress& progress);

}  // namespace trainyard
