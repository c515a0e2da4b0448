#include "network/packet/timer.hpp"

#include "network/packet/region.hpp"

namespace trainyard::packet {

void start_timer(const Parameters& parameters, const Step& timer, Tick now, Packet packet, uint32_t tries) {
  Tick wait = parameters.timeout;
  if (tries > 1) {
    for (uint32_t doubling = 1; doubling < tries && wait < parameters.longest_wait; ++doubling) wait *= 2;
    wait = std::min(wait, parameters.longest_wait);
    // Timers that ran in step would let the same repeats fill a small buffer every time.
    const uint64_t which = uint64_t{packet.sequence()} << 32 | tries;
    wait += static_cast<Tick>(parameters.draws.below(wait / 4 + 1, {1, timer.port->link_id(), which}));
  }
  // The count wraps to a value whose wait is still the longest.
  packet = packet.with_priority(tries < Packet::max_priority ? tries : 64).as_repeat(false);
  timer.port->region().calendar(Phase::card).schedule(now + wait, &timer, packet);
}

}  // namespace trainyard::packet
