#include "dispatch/placements/random_draw.hpp"

namespace trainyard {
namespace {

std::optional<Allocation> place_random_multi_rack(const Demand& demand, const FreeGpus& free) {
  return draw_across(demand, free, {0, free.cluster().workers()}, free.cluster().workers_per_rack);
}

std::optional<std::string> random_multi_rack_lacks(const Demand& demand, const ClusterSettings& cluster) {
  if (demand.groups() > 1 && cluster.racks < 2) return "two racks";
  return std::nullopt;
}

}  // namespace

PlacementEntry random_multi_rack_placement() {
  return {.name = "random_multi_rack",
          .help = "Drawn so as to use at least two racks.",
          .place = place_random_multi_rack,
          .lacks = random_multi_rack_lacks,
          .fallback = "random_single_rack"};
}

}  // namespace trainyard
