#pragma once

#include <vector>

#include "lifecycle/job_setup.hpp"

namespace trainyard {

/// What can change a running job's pace, as fast-forward must know it.
struct Exposure {
  /// What it may share with others: its links and, under some schedulers, one more that stands for the
  /// scheduler.
  std::vector<LinkId> links;
  /// The iterations that it takes to see enough of chance events, such as losses, to know their cost.
  uint64_t least_measured = 0;
  /// An iteration without the network, on the slowest worker. A job that takes much longer is waiting for it.
  Time computing;
  Time least_period;  ///< As in its JobSetup.
  /// Without jitter, contending jobs can keep out of each other's way for long, and then fall into step.
  bool has_jitter = false;
};

Exposure exposure_of(const Recipe& recipe, const JobSetup& setup, const Scenario& scenario);

}  // namespace trainyard
