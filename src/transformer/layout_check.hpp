#pragma once

#include <optional>
#include <string>

#include "core/errors.hpp"
#include "experiment/settings.hpp"
#include "transformer/gpu.hpp"
#include "transformer/layout.hpp"

namespace trainyard {

/// A layout that does not divide or does not fit. A sweep skips such a point.
class LayoutError : public InputError {
 public:
  using InputError::InputError;
};

/// What keeps `layout` from dividing or from fitting in memory, if anything.
std::optional<std::string> layout_fault(const Architecture& model, const Layout& layout,
                                        const GpuFigures& gpu, const ClusterSettings& cluster);

/// Throws a LayoutError that says what is wrong with the layout of `job`, and names the nearest that works.
void check_layout(const Architecture& model, const Layout& layout, const GpuFigures& gpu,
                  const ClusterSettings& cluster, const std::string& job, const Place& place);

}  // namespace trainyard
