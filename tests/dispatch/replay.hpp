#pragma once

#include <string>
#include <vector>

#include "dispatch/dispatcher.hpp"

namespace trainyard {

ClusterSettings cluster_of(size_t racks, size_t workers_per_rack, uint32_t gpus_per_worker);

// Times are whole seconds.
Job fixed_job(uint32_t gpus, int64_t length, int64_t submit = 0);
Job pinned_job(const std::vector<WorkerId>& workers, int64_t length, int64_t submit = 0);

/// A job with a model, whose iterations take a second each on the ideal network.
Job modelled_job(uint32_t gpus, int64_t iterations, int64_t submit = 0, uint32_t group = 1,
                 uint32_t block = 1);

struct Outcome {
  std::vector<double> first_starts;
  std::vector<double> finishes;  ///< -1 for a job that never finished.
  std::vector<Allocation> last_allocations;
  int preemptions = 0;
};

/// Runs the jobs through a dispatcher, and checks each decision against its own count of GPUs. An iteration
/// really takes `slowdown` seconds.
Outcome replay(const Scenario& scenario, int slowdown = 1);

}  // namespace trainyard
