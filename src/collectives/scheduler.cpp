#include "collectives/scheduler.hpp"

#include <algorithm>

#include "core/built_in.hpp"

namespace trainyard {

// Each is one file in schedulers/.
const Registry<SchedulerEntry>& schedulers() {
  static const Registry<SchedulerEntry> all = {
      {.name = "none",
       .help = "Each worker sends a gradient as soon as its own copy is ready.",
       .couples_all_jobs = false,
       .keeps_history = false},
      TRAINYARD_BUILT_IN(SchedulerEntry, ready_and_go_scheduler),
      TRAINYARD_BUILT_IN(SchedulerEntry, fifo_exclusive_scheduler),
      TRAINYARD_BUILT_IN(SchedulerEntry, bytescheduler_scheduler),
      TRAINYARD_BUILT_IN(SchedulerEntry, sincronia_scheduler),
      TRAINYARD_BUILT_IN(SchedulerEntry, deficit_round_robin_scheduler),
  };
  return all;
}

std::unique_ptr<Scheduler> make_scheduler(const SchedulerEntry& entry, const CollectiveSettings& settings) {
  if (!entry.make) return nullptr;
  return entry.make({settings.chunk_elements, settings.credit, settings.weighting, settings.exclusive});
}

// Both move the shorter side.
AvailableLayers::iterator AvailableLayers::insert(const_iterator place, const AvailableLayer& layer) {
  const std::ptrdiff_t before = place - cbegin();
  if (before >= cend() - place) return places_.insert(place, layer);
  if (first_ == 0) {
    first_ = std::ssize(places_);
    places_.insert(places_.begin(), places_.size(), {});
  }
  --first_;
  return std::copy_n(&layer, 1, std::move(begin() + 1, begin() + 1 + before, begin())) - 1;
}

void AvailableLayers::erase(const_iterator place) {
  const std::ptrdiff_t before = place - cbegin();
  if (before + 1 >= cend() - place) {
    places_.erase(place);
  } else {
    std::move_backward(begin(), begin() + before, begin() + before + 1);
    ++first_;
  }
  if (!empty()) return;
  places_.clear();
  first_ = 0;
}

const AvailableLayer* ScheduledJob::lowest_unstarted() const {
  for (const AvailableLayer& layer : available)
    if (layer.unstarted > 0) return &layer;
  return nullptr;
}

const AvailableLayer& ScheduledJob::layer_of(uint64_t request) const {
  // Schedulers take the lowest layers, or the oldest, which are the highest.
  for (size_t low = 0, high = available.size(); low < high; ++low, --high) {
    if (available[low].request == request) return available[low];
    if (available[high - 1].request == request) return available[high - 1];
  }
  throw std::logic_error("the scheduler named a layer that its job does not have available");
}

void fill_credit(SchedulerControls& controls, const ScheduledJob& job, const SchedulerSettings& settings) {
  while (job.in_flight.size() < settings.credit) {
    const AvailableLayer* layer = job.lowest_unstarted();
    if (layer == nullptr) return;
    controls.start_chunk(job, *layer, settings.chunk_elements);
  }
}

}  // namespace trainyard
