#include "dispatch/placements/random_draw.hpp"

#include <algorithm>

#include "core/sorted.hpp"

namespace trainyard {
namespace {

/// `count` different numbers below `bound`, in rising order.
std::vector<uint64_t> draw_distinct(const Demand& demand, uint64_t count, uint64_t bound) {
  // Repeats are drawn again, which is quick as long as most numbers stay undrawn.
  const bool drawing_the_rest = count > bound / 2;
  const uint64_t wanted = drawing_the_rest ? bound - count : count;
  std::vector<uint64_t> drawn;
  drawn.reserve(wanted);
  for (uint64_t draw = 0; drawn.size() < wanted;) {
    while (drawn.size() < wanted)
      drawn.push_back(demand.draws.below(bound, {demand.job, draw_of_group, draw++}));
    sort_uniquely(drawn);
  }
  if (!drawing_the_rest) return drawn;
  std::vector<uint64_t> kept;
  for (uint64_t number = 0; number < bound; ++number)
    if (!std::ranges::binary_search(drawn, number)) kept.push_back(number);
  return kept;
}

}  // namespace

Allocation draw_from(const Demand& demand, const FreeGpus& free, WorkerRange range) {
  const RunningTotals& groups = free.groups_by_worker(demand.group);
  const uint64_t first = groups.before(range.begin);
  Allocation allocation;
  for (const uint64_t drawn : draw_distinct(demand, demand.groups(), groups.before(range.end) - first)) {
    const auto worker = static_cast<WorkerId>(groups.position_of(first + drawn));
    if (allocation.empty() || allocation.back().worker != worker) allocation.push_back({worker});
    allocation.back().gpus += demand.group;
  }
  return allocation;
}

std::optional<Allocation> draw_across(const Demand& demand, const FreeGpus& free, WorkerRange range,
                                      uint32_t block) {
  Allocation allocation = draw_from(demand, free, range);
  const WorkerId block_begin = allocation.front().worker / block * block;
  if (demand.groups() == 1 || allocation.back().worker >= block_begin + block) return allocation;

  const RunningTotals& groups = free.groups_by_worker(demand.group);
  const uint64_t first = groups.before(range.begin);
  const uint64_t inside = groups.before(block_begin + block) - groups.before(block_begin);
  const uint64_t outside = groups.before(range.end) - first - inside;
  if (outside == 0) return std::nullopt;
  uint64_t drawn = first + demand.draws.below(outside, {demand.job, draw_of_outsider, 0});
  if (drawn >= groups.before(block_begin)) drawn += inside;

  allocation[demand.draws.below(allocation.size(), {demand.job, draw_of_outsider, 1})].gpus -= demand.group;
  std::erase_if(allocation, [](const Holding& holding) { return holding.gpus == 0; });
  allocation.push_back({static_cast<WorkerId>(groups.position_of(drawn)), demand.group});
  return allocation;
}

}  // namespace trainyard
