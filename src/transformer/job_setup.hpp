#pragma once

#include <memory>
#include <string_view>

#include "experiment/transformer_settings.hpp"
#include "training/program.hpp"
#include "transformer/gpu.hpp"
#include "transformer/layout.hpp"

namespace trainyard {

/// The figures of a built-in GPU, overlaid with the user's. `written` is `cluster.gpu`, for errors.
GpuFigures gpu_figures(const GpuSettings& gpu, const Field& written);

/// The layout that `settings` describe, with defaults filled in. It may not work.
Layout layout_of(uint64_t gpus, const LayoutSettings& settings);

/// How a job of `gpus` trains `model`, or a LayoutError that names `job`, the place where it is written.
std::shared_ptr<const Recipe> set_up_transformer_job(const Architecture& model, const GpuFigures& gpu,
                                                     uint32_t gpus, const LayoutSettings& layout,
                                                     const Settings& settings, const Field& job);

}  // namespace trainyard
