#pragma once

#include <string>

#include "core/registry.hpp"
#include "experiment/settings.hpp"
#include "trainyard/scheduler.hpp"

namespace trainyard {

/// The built-in ones.
const Registry<SchedulerEntry>& schedulers();

/// Null for `none`.
std::unique_ptr<Scheduler> make_scheduler(const SchedulerEntry& entry, const CollectiveSettings& settings);

/// One of Sincronia's ways to weigh a job, given the layer that it offers.
struct WeightingEntry {
  std::string name;
  std::string help;
  double (*weight)(const ScheduledJob&, const AvailableLayer&, SchedulerControls&);
  bool uses_idle_time = false;
};

const Registry<WeightingEntry>& weightings();

/// Starts chunks of the job's lowest layers until `settings.credit` are in flight.
void fill_credit(SchedulerControls& controls, const ScheduledJob& job, const SchedulerSettings& settings);

}  // namespace trainyard
