#include <numeric>

#include "dispatch/placement.hpp"

namespace trainyard {
namespace {

/// Deals up to `items` one by one, round after round, to takers that have room for `room[i]` each.
std::vector<uint32_t> deal(uint32_t items, const std::vector<uint32_t>& room) {
  std::vector<uint32_t> dealt(room.size());
  std::vector<size_t> takers(room.size());
  std::iota(takers.begin(), takers.end(), 0);
  while (items > 0 && !takers.empty()) {
    for (size_t i = 0; i < takers.size() && items > 0; ++i, --items) ++dealt[takers[i]];
    std::erase_if(takers, [&](size_t taker) { return dealt[taker] == room[taker]; });
  }
  return dealt;
}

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
