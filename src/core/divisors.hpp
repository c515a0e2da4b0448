#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace trainyard {

/// In rising order; none for 0.
inline std::vector<uint64_t> divisors_of(uint64_t whole) {
  std::vector<uint64_t> found;
  for (uint64_t divisor = 1; divisor * divisor <= whole; ++divisor) {
    if (whole % divisor != 0) continue;
    found.push_back(divisor);
    if (divisor * divisor != whole) found.push_back(whole / divisor);
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace trainyard
