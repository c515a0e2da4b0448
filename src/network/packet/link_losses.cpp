#include "network/packet/link_losses.hpp"

#include <algorithm>
#include <cmath>

namespace trainyard::packet {

LinkLosses::LinkLosses(const Parameters& parameters, const PortCounts& counts)
    : next_loss_(counts.next_loss),
      repeats_(counts.repeats),
      drops_(counts.drops),
      link_(counts.link),
      parameters_(parameters) {
  if (parameters.buffer_packets > 0)
    longest_backlog_ = parameters.buffer_packets * parameters.wire_time(parameters.topology.links()[link_]);
  if (parameters.loss_probability > 0 && next_loss_ == 0) draw_next_loss(counts.packets);
}

// One draw per loss, not per packet: the gaps between independent losses are geometric.
void LinkLosses::draw_next_loss(uint64_t count) {
  const double gap =
      std::log(parameters_.draws.uniform({0, link_, count})) / std::log1p(-parameters_.loss_probability);
  next_loss_ = count + 1 + static_cast<uint64_t>(std::min(gap, 1e18));
}

}  // namespace trainyard::packet
