#pragma once

#include <atomic>
#include <filesystem>
#include <memory>
#include <vector>

#include "experiment/field.hpp"
#include "monitors/logging/loggers.hpp"
#include "results/summary.hpp"
#include "workload/scenario.hpp"

namespace trainyard {

/// Which run is watched.
struct MonitoredRun {
  std::filesystem::path folder;  ///< Of its results.
  std::string experiment;        ///< Its name.
  std::string point;             ///< For a run of a sweep: a name of its own that a folder can have.
  /// On a node: logs and metrics go to files in `folder`, for `deliver_relayed` on the client.
  bool relay = false;
};

/// Throws InputError for what would stop a monitor, such as a missing SDK. Call it once, before anything
/// runs.
void preflight_monitors(const MonitorSettings& settings, bool is_sweep);

/// Throws InputError if the settings name a job that the scenario lacks. `written` is the experiment.
void check_monitors(const MonitorSettings& settings, const Scenario& scenario, const Field& written);

/// Everything that watches one run. Any number may exist at once.
class RunMonitors {
 public:
  /// `scenario` must outlive it. Makes the monitors' folders, so a path that cannot be written is found now.
  RunMonitors(const MonitorSettings& settings, const Scenario& scenario, const MonitoredRun& run);
  ~RunMonitors();

  /// None if everything is off.
  const std::vector<Observer*>& observers() const;

  Loggers& loggers();

  /// Completes every file. Call it after the solo runs, and before summary.json is written.
  void finish(const Outcome& outcome, const Summary& figures);

  /// Waits for the trackers. Call it once the results are safe; it does not fail.
  void close(const std::atomic<bool>* stop);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// Passes on what a relayed run has left in its folder, which is now on the client, and removes those files.
void deliver_relayed(const MonitorSettings& settings, const MonitoredRun& run, const std::atomic<bool>* stop);

}  // namespace trainyard
