#pragma once

#include <atomic>

#include "actors/simulate.hpp"
#include "prediction/pace_table.hpp"

// Simulations of one job, on the calling thread. They throw Interrupted once `stop`, which may be null, is
// true.

namespace trainyard {

/// How long the iterations in `record` take on an empty cluster: on the job's last GPUs, with its own draws,
/// and with the algorithm and the compression that it got. It must have finished some.
Time simulate_solo(ActorRuntime& runtime, const Scenario& scenario, JobId job, const JobRecord& record,
                   const std::atomic<bool>* stop);

/// All must outlive it.
Probe make_probe(ActorRuntime& runtime, const Scenario& scenario, const std::atomic<bool>* stop);

}  // namespace trainyard
