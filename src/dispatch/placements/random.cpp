#include "dispatch/placements/random_draw.hpp"

namespace trainyard {
namespace {

std::optional<Allocation> place_random(const Demand& demand, const FreeGpus& free) {
  return draw_from(demand, free, {0, free.cluster().workers()});
}

}  // namespace

PlacementEntry random_placement() {
  return {.name = "random", .help = "Free GPUs drawn uniformly.", .place = place_random, .never_waits = true};
}

}  // namespace trainyard
