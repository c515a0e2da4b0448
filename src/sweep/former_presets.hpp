#pragma once

#include <optional>

#include "experiment/experiment.hpp"

namespace trainyard {

/// `experiment` with what its preset said in release 0.1.0, if that differs. A run's ID covers a preset's
/// values, so this finds the runs that were stored before they were corrected.
std::optional<Experiment> with_former_preset(const Experiment& experiment);

}  // namespace trainyard
