#pragma once

#include "session/job_kinds.hpp"

namespace trainyard {

/// The size of a run, counted beforehand.
struct WorkEstimate {
  double packet_hops = 0;  ///< Those of skipped iterations included.
  double seconds = 0;      ///< A rough wall time on one core, from fixed costs for each thing counted.
};

WorkEstimate estimate_work(const Scenario& scenario, const JobKinds& kinds);

}  // namespace trainyard
