#pragma once

#include <vector>

#include "network/flow/communicator.hpp"
#include "workload/scenario.hpp"

namespace trainyard {

/// The jobs that have one recipe, size, algorithm and pins, and what each does in an iteration on a typical
/// placement.
struct JobKind {
  /// Of each job. A background job is taken to run for as long as the others would without waiting.
  std::vector<double> iterations;
  double seconds = 0;  ///< The simulated time of an iteration on the ideal network.

  // Summed over its processes.
  double processes = 0;
  double layers = 0;
  double requests = 0;
  double chunks = 0;  ///< The requests, as the scheduler cuts them.

  double channels = 0;
  double packet_hops = 0;
  double sending_seconds = 0;  ///< The simulated time for which its busiest link sends.
  flow::Effort effort;
  flow::Effort rehearsals;  ///< Of the collectives that the flow model tries out once for each job.
};

using JobKinds = std::vector<JobKind>;

/// Throws PlanTooLarge, naming a job.
JobKinds count_job_kinds(const Scenario& scenario);

}  // namespace trainyard
