#include <fmt/core.h>

#include "dispatch/placements/random_draw.hpp"

namespace trainyard {
namespace {

bool has_room(const Demand& demand, const FreeGpus& free, RackId rack) {
  uint64_t groups = 0;
  for (uint32_t least = demand.group; least <= free.cluster().gpus_per_worker; least += demand.group)
    groups += free.count_workers(least, rack);
  return groups >= demand.groups() && free.count_workers(demand.group, rack) >= 2;
}

/// Uniform among the racks with room. A few blind draws usually save listing them.
std::optional<RackId> draw_rack(const Demand& demand, const FreeGpus& free) {
  constexpr uint64_t blind_draws = 4;
  for (uint64_t draw = 0; draw < blind_draws; ++draw) {
    const auto rack =
        static_cast<RackId>(demand.draws.below(free.cluster().racks, {demand.job, draw_of_rack, draw}));
    if (has_room(demand, free, rack)) return rack;
  }
  const auto workers =
      static_cast<uint32_t>(std::max<uint64_t>(2, divide_up(demand.gpus, free.cluster().gpus_per_worker)));
  std::vector<RackId> racks;
  for (auto rack = free.tightest_rack(demand.group, workers); rack;
       rack = free.next_tightest_rack(demand.group, *rack))
    if (has_room(demand, free, *rack)) racks.push_back(*rack);
  if (racks.empty()) return std::nullopt;
  return racks[demand.draws.below(racks.size(), {demand.job, draw_of_rack, blind_draws})];
}

std::optional<Allocation> place_random_single_rack(const Demand& demand, const FreeGpus& free) {
  if (demand.groups() == 1) return draw_from(demand, free, {0, free.cluster().workers()});
  const std::optional<RackId> rack = draw_rack(demand, free);
  if (!rack) return std::nullopt;
  const uint32_t workers = free.cluster().workers_per_rack;
  return draw_across(demand, free, {*rack * workers, (*rack + 1) * workers}, 1);
}

std::optional<std::string> random_single_rack_lacks(const Demand& demand, const ClusterSettings& cluster) {
  if (demand.groups() == 1) return std::nullopt;
  if (cluster.workers_per_rack < 2) return "two workers in a rack";
  if (demand.groups() > uint64_t{cluster.gpus_per_worker / demand.group} * cluster.workers_per_rack)
    return fmt::format("room for {} GPUs in one rack", demand.gpus);
  return std::nullopt;
}

}  // namespace

PlacementEntry random_single_rack_placement() {
  return {.name = "random_single_rack",
          .help = "Drawn so as to use at least two workers, all in one rack.",
          .place = place_random_single_rack,
          .lacks = random_single_rack_lacks,
          .fallback = "random_distributed"};
}

}  // namespace trainyard
