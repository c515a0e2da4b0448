#include <algorithm>

#include "dispatch/placements/fewest_racks.hpp"
#include "dispatch/placements/filling.hpp"
#include "dispatch/placements/nvlink_domains.hpp"

namespace trainyard {
namespace {

Allocation split_evenly(const Demand& demand, const FreeGpus& free, const std::vector<RackId>& racks) {
  std::vector<WorkerId> workers;
  std::vector<uint32_t> on_workers;
  for (const RackId rack : racks)
    for (const WorkerId worker : free.emptiest_workers(demand.group, rack, SIZE_MAX)) {
      workers.push_back(worker);
      on_workers.push_back(free.on(worker));
    }
  const std::vector<uint32_t> taken = fill_fewest(on_workers, {demand.gpus, demand.group, true});
  Allocation allocation;
  for (size_t place = 0; place < taken.size(); ++place)
    if (taken[place] > 0) allocation.push_back({workers[place], taken[place]});
  return allocation;
}

Allocation pack_into_racks(const Demand& demand, const FreeGpus& free) {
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
  if (demand.communicates && free.cluster().nics_per_worker > 1 && !allocation.empty() &&
      is_lopsided(missing, allocation.front().gpus))
    return split_evenly(demand, free, racks);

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

std::optional<Allocation> place_packed(const Demand& demand, const FreeGpus& free) {
  const ClusterSettings& cluster = free.cluster();
  const bool has_domains = cluster.scale_up_workers > 1;
  if (demand.gpus <= cluster.gpus_per_worker) {
    // Which of the wholly free workers is taken decides whether a domain stays whole.
    const std::optional<WorkerId> worker = free.tightest_worker(demand.gpus);
    if (worker && (!has_domains || free.on(*worker) < cluster.gpus_per_worker))
      return Allocation{{*worker, demand.gpus}};
  }
  return has_domains ? pack_into_domains(demand, free) : pack_into_racks(demand, free);
}

}  // namespace

PlacementEntry packed_placement() {
  return {.name = "packed",
          .help = "Fewest workers, then fewest racks, or fewest NVLink domains; best fit.",
          .place = place_packed,
          .never_waits = true};
}

}  // namespace trainyard
