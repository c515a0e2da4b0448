#pragma once

#include "session/prepare.hpp"

namespace trainyard {

/// Gives each job that has run its time alone, as `output.solo` asks: by running it again, or from the
/// remembered pace of its kind.
void add_solo_times(Outcome& outcome, const PreparedRun& run, ActorRuntime& runtime,
                    const RunOptions& options);

}  // namespace trainyard
