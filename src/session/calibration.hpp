#pragma once

#include <string>
#include <vector>

#include "core/input_files.hpp"
#include "experiment/experiment.hpp"
#include "session/constants.hpp"

namespace trainyard {

/// What `trainyard calibrate` writes, and `cluster.calibration` names.
struct Calibration {
  std::string gpu;  ///< Its `gpu_label`.
  ConstantValues constants;
  uint64_t runs = 0;
};

/// Tells GPUs apart whose constants do not carry over.
std::string gpu_label(const GpuSettings& gpu);

/// The text of its file. `remark` is a line for its readers.
std::string calibration_yaml(const Calibration& calibration, std::string_view remark);

/// Whether `text` is, or once was, such a file.
bool looks_like_calibration(std::string_view text);

/// Replaces `cluster.calibration` by the constants in that file, so that the experiment no longer needs it.
/// Returns warnings.
std::vector<std::string> apply_calibration(Experiment& experiment, InputFiles& files);

}  // namespace trainyard
