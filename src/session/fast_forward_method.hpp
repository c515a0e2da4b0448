#pragma once

#include "session/prepare.hpp"

namespace trainyard {

/// Replaces `training.fast_forward_method: auto` in the run's scenario, by counts alone. Refuses to predict
/// what cannot be predicted, and warns of what a prediction leaves out.
void choose_fast_forward_method(PreparedRun& run, const JobKinds& kinds);

}  // namespace trainyard
