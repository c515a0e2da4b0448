#pragma once

#include "workload/scenario.hpp"

namespace trainyard {

/// The size of a run, counted beforehand from one iteration of each kind of job on a typical placement.
struct WorkEstimate {
  double packet_hops = 0;
  /// A rough wall time on one core without fast-forward, from fixed costs per hop and message.
  double seconds = 0;
};

WorkEstimate estimate_work(const Scenario& scenario);

}  // namespace trainyard
