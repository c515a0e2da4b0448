#pragma once

#include <memory>

#include "training/program.hpp"
#include "transformer/gpu.hpp"
#include "transformer/layout.hpp"

namespace trainyard {

/// Training `model` in a layout that `check_layout` accepts.
std::shared_ptr<const Recipe> transformer_recipe(const Architecture& model, const Layout& layout,
                                                 const GpuFigures& gpu, const Settings& settings);

}  // namespace trainyard
