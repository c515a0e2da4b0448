#include <algorithm>

#include "dispatch/placements/fewest_racks.hpp"

namespace trainyard {
namespace {

std::optional<Allocation> place_packed(const Demand& demand, const FreeGpus& free) {
  if (demand.gpus <= free.cluster().gpus_per_worker)
    if (const std::optional<WorkerId> worker = free.tightest_worker(demand.gpus))
      return Allocation{{*worker, demand.gpus}};

  const FewestWorkers fewest = fewest_workers(demand, free);
  const std::vector<RackId> racks = fewest_racks(demand, free, fewest);
  std::vector<WorkerId> workers;
  for (const RackId rack : racks) {
    const std::vector<WorkerId> found = free.emptiest_workers(demand.group, rack, fewest.count - 1);
    workers.insert(workers.end(), found.begin(), found.end());
  }
  if (racks.size() > 1)
    std::ranges::stable_sort(workers, std::greater(), [&](WorkerId worker) { return free.on(worker); });
  workers.resize(fewest.count - 1);

  Allocation allocation;
  allocation.reserve(fewest.count);
  uint32_t missing = demand.gpus;
  for (const WorkerId worker : workers) {
    allocation.push_back({worker, free.on(worker) / demand.group * demand.group});
    missing -= allocation.back().gpus;
  }

  // The rest goes to the tightest other worker in these racks.
  std::ranges::sort(workers);
  for (uint32_t exactly = missing;; ++exactly)
    for (const RackId rack : racks)
      for (auto worker = free.worker_with(exactly, rack * free.cluster().workers_per_rack);
           worker && free.cluster().rack_of(*worker) == rack;
           worker = free.worker_with(exactly, *worker + 1)) {
        if (std::ranges::binary_search(workers, *worker)) continue;
        allocation.push_back({*worker, missing});
        return allocation;
      }
}

}  // namespace

PlacementEntry packed_placement() {
  return {.name = "packed",
          .help = "Fewest workers, then fewest racks; best fit.",
          .place = place_packed,
          .never_waits = true};
}

}  // namespace trainyard
