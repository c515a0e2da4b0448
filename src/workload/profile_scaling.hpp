#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "experiment/settings.hpp"
#include "training/data_parallel.hpp"

namespace trainyard {

/// A built-in profile on one GPU.
struct ProfileOnGpu {
  std::vector<Layer> layers;
  std::string_view scaled_from;  ///< The GPU that it was measured on, if that is another. Never dangles.
  double time_factor = 1;        ///< What the measured times were multiplied by.
};

/// The built-in `model` as measured on a GPU of this name, or else scaled from the measured GPU that is
/// nearest in speed. Nothing if that takes figures which `gpu` lacks.
std::optional<ProfileOnGpu> profile_on_gpu(const std::string& model, const GpuSettings& gpu);

}  // namespace trainyard
