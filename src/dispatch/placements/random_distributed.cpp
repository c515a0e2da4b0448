#include "dispatch/placements/random_draw.hpp"

namespace trainyard {
namespace {

std::optional<Allocation> place_random_distributed(const Demand& demand, const FreeGpus& free) {
  return draw_across(demand, free, {0, free.cluster().workers()}, 1);
}

std::optional<std::string> random_distributed_lacks(const Demand& demand, const ClusterSettings& cluster) {
  if (demand.groups() > 1 && cluster.workers() < 2) return "two workers";
  return std::nullopt;
}

}  // namespace

PlacementEntry random_distributed_placement() {
  return {.name = "random_distributed",
          .help = "Drawn so as to use at least two workers.",
          .place = place_random_distributed,
          .lacks = random_distributed_lacks,
          .fallback = "random"};
}

}  // namespace trainyard
