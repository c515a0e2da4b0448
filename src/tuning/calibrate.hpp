#pragma once

#include <optional>
#include <string>
#include <vector>

#include "session/calibration.hpp"
#include "tuning/lone_transformer.hpp"

namespace trainyard {

/// A job with `measured_iteration`. Times here are of one iteration, in seconds.
struct MeasuredRun {
  LoneTransformer job;
  LayoutSettings layout;
  double measured = 0;
};

/// Adds the measured jobs of `experiment` to those of earlier ones, and refuses any that cannot be used.
/// Returns warnings.
std::vector<std::string> add_measured_runs(std::vector<MeasuredRun>& runs, Experiment experiment,
                                           const Extensions& extensions, InputFiles& files);

struct CalibrationResult {
  /// The simulated times of one run.
  struct Times {
    double before = 0;
    double after = 0;
    std::optional<double> left_out;  ///< With constants fitted to the other runs, if there are any.
  };

  Calibration calibration;
  std::vector<Times> times;  ///< By run.
};

/// Fits the constants that `runs` depend on, starting from those of the first.
CalibrationResult calibrate(const std::vector<MeasuredRun>& runs, TaskPool& pool);

}  // namespace trainyard
