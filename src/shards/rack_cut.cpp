#include "shards/rack_cut.hpp"

#include <algorithm>

namespace trainyard {

RackCut::RackCut(const RackLoads& loads, uint32_t shards) {
  uint64_t rest = 0;
  for (const auto& [rack, load] : loads) rest += load;
  size_t racks_left = loads.size();
  size_t shards_left = std::min<size_t>(shards, racks_left);  // The present one included.
  uint64_t taken = 0;
  for (const auto& [rack, load] : loads) {
    // A rack goes to the next shard if most of it lies beyond the present one's share.
    const bool is_full = (2 * taken + load) * shards_left > 2 * rest;
    if (racks_left < loads.size() && shards_left > 1 && (is_full || racks_left < shards_left)) {
      borders_.push_back(rack);
      rest -= taken;
      taken = 0;
      --shards_left;
    }
    taken += load;
    --racks_left;
  }
}

uint32_t RackCut::shard_of(RackId rack) const {
  return static_cast<uint32_t>(std::ranges::upper_bound(borders_, rack) - borders_.begin());
}

uint64_t RackCut::heaviest(const RackLoads& loads) const {
  std::vector<uint64_t> sums(shards());
  for (const auto& [rack, load] : loads) sums[shard_of(rack)] += load;
  return std::ranges::max(sums);
}

}  // namespace trainyard
