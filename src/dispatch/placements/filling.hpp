#pragma once

#include <cstdint>
#include <vector>

// Ways to share items among bins, such as GPUs among workers or workers among racks.

namespace trainyard {

/// Deals up to `items` one by one, round after round, to bins that have room for `room[i]` each.
std::vector<uint32_t> deal(uint32_t items, const std::vector<uint32_t>& room);

/// Whether the smallest share would hold back the others, since it comes with so few network cards.
inline bool is_lopsided(uint32_t smallest, uint32_t largest) {
  return uint64_t{smallest} * 2 < largest;
}

struct Filling {
  uint32_t gpus = 0;
  uint32_t unit = 1;   ///< Bins are filled in whole units; one gets less, if that is all that is left.
  bool evens = false;  ///< Lopsided shares are dealt evenly instead.
};

/// The GPUs to take from each bin, which has `free[i]`: from as few as possible, the last of them the
/// tightest that suffices. Empty if there is no room.
std::vector<uint32_t> fill_fewest(const std::vector<uint32_t>& free, Filling filling);

}  // namespace trainyard
