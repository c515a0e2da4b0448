#pragma once

#include <atomic>

#include "actors/simulate.hpp"
#include "prediction/pace_table.hpp"

// Simulations of one job, on the calling thread. They throw Interrupted once `stop`, which may be null, is
// true.

namespace trainyard {

/// How long `iterations` of the job take on an empty cluster, with its own draws.
Time simulate_solo(ActorRuntime& runtime, const Scenario& scenario, const PlacedJob& placed,
                   uint64_t iterations, const std::atomic<bool>* stop);

/// All must outlive it.
Probe make_probe(ActorRuntime& runtime, const Scenario& scenario, const std::atomic<bool>* stop);

}  // namespace trainyard
