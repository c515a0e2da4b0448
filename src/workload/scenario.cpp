#include "workload/scenario.hpp"

#include "collectives/scheduler.hpp"
#include "trainyard/main.hpp"

namespace trainyard {

const SchedulerEntry& Scenario::scheduler() const {
  if (extensions != nullptr)
    for (const SchedulerEntry& own : extensions->schedulers)
      if (own.name == settings.collective.scheduler) return own;
  return lookup(schedulers(), settings.collective.scheduler);
}

}  // namespace trainyard
