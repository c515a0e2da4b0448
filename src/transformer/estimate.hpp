#pragma once

#include "collectives/library.hpp"
#include "training/iteration.hpp"
#include "transformer/gpu.hpp"
#include "transformer/layout.hpp"

namespace trainyard {

/// One steady iteration of a job that is packed onto an empty cluster, as the mean over its GPUs. Collectives
/// take the library's time on idle links, so this costs a millisecond or so where a simulation takes seconds.
/// `layout` must divide.
IterationFigures estimate_iteration(const Architecture& model, const Layout& layout, const GpuFigures& gpu,
                                    const CollectiveLibrary& library);

}  // namespace trainyard
