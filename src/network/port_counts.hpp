#pragma once

#include "core/ids.hpp"
#include "core/time.hpp"

namespace trainyard {

/// What one port of the packet network has done since the run began. It goes from island to island with
/// the link.
struct PortCounts {
  LinkId link = 0;
  uint64_t packets = 0;
  uint64_t drops = 0;
  uint64_t repeats = 0;
  uint64_t peak_queue = 0;
  uint64_t next_loss = 0;  ///< The count of packets at which the link next loses one; 0 until it is drawn.
  Time busy_until;
};

}  // namespace trainyard
