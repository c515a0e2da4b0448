#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "sweep/plan.hpp"

namespace trainyard {

enum class RunStatus : uint8_t { completed, failed, skipped, missing };

std::string_view status_name(RunStatus status);

/// What a sweep's folder holds of one run.
struct StoredRun {
  RunStatus status = RunStatus::missing;
  std::filesystem::path folder;
  FigureRow figures;  ///< If it completed.
  std::string error;  ///< If it failed or is skipped.
};

/// Reads the runs under a sweep's points/. Each is in a folder called ID-BUILD, so none is ever mistaken for
/// that of another experiment or executable, and none has to make room for one.
class PointStore {
 public:
  static constexpr const char* error_file = "error.txt";

  /// With `any_build`, a run that `build` has not completed is taken from the build that did so last.
  PointStore(const std::filesystem::path& sweep_folder, const SweepPlan& plan, std::string build,
             bool any_build);

  StoredRun find(uint64_t run) const;

  /// Whether another build had completed `run` when the store was opened.
  bool other_build_has(uint64_t run) const { return folder_of_other_build(run).has_value(); }

  /// What this build calls the folder of `run`.
  std::string folder_name(uint64_t run) const { return plan_.runs[run].id.text() + "-" + build_; }

 private:
  std::optional<std::string> folder_of_other_build(uint64_t run) const;

  std::filesystem::path points_;
  const SweepPlan& plan_;
  std::string build_;
  bool any_build_;
  std::map<std::string, std::pair<std::filesystem::file_time_type, std::string>> other_builds_;  ///< By ID.
};

}  // namespace trainyard
