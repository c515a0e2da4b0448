#include "dispatch/placement.hpp"
#include "dispatch/placements/filling.hpp"

namespace trainyard {
namespace {

std::optional<Allocation> place_spread(const Demand& demand, const FreeGpus& free) {
  std::vector<RackId> racks;
  std::vector<uint32_t> room;
  for (auto rack = free.emptiest_rack(demand.group); rack && racks.size() < demand.groups();
       rack = free.next_emptiest_rack(demand.group, *rack)) {
    racks.push_back(*rack);
    room.push_back(free.count_workers(demand.group, *rack));
  }
  const std::vector<uint32_t> workers = deal(demand.groups(), room);

  Allocation allocation;
  room.clear();
  for (size_t i = 0; i < racks.size(); ++i)
    for (const WorkerId worker : free.emptiest_workers(demand.group, racks[i], workers[i])) {
      allocation.push_back({worker});
      room.push_back(free.on(worker) / demand.group);
    }
  const std::vector<uint32_t> groups = deal(demand.groups(), room);
  for (size_t i = 0; i < allocation.size(); ++i) allocation[i].gpus = groups[i] * demand.group;
  return allocation;
}

}  // namespace

PlacementEntry spread_placement() {
  return {.name = "spread",
          .help = "As many racks, then workers, as possible.",
          .place = place_spread,
          .never_waits = true};
}

}  // namespace trainyard
