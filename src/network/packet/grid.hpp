#pragma once

#include "network/packet/packet.hpp"

namespace trainyard::packet {

/// Cuts time into numbered buckets of equal width.
struct Grid {
  static constexpr int width_bits = 22;
  static constexpr Tick most_width = Tick{1} << width_bits;

  Tick start_of(Tick bucket) const { return offset + bucket * width; }

  /// `tick` may be a little before 0.
  Tick bucket_of(Tick tick) const { return (tick - offset + 2 * width) / width - 2; }

  Tick width = 2;   ///< At least 2.
  Tick offset = 0;  ///< Less than the width.
};

}  // namespace trainyard::packet
